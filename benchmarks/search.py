"""Time `search-docs` over stdio: cold, warm, and over a folder of 100,000 pages.

    python -m benchmarks.search CORPUS [PAGES]

The large folder is made of copies of the corpus's PDFs, each with other bytes. PAGES=0 skips it.
Folders are searched with OCR off, or their pictures would take most of the time.
"""

import itertools
import json
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
import pymupdf

from benchmarks.retrieval import NO_OCR, finished_search, questions, start_server
from benchmarks.stdio_client import Server

MANUAL = "pdf-long/gdb-manual.pdf"
MANUAL_QUERIES = (
    "How do I set a conditional breakpoint?",
    "reverse execution",
    "remote serial protocol packets",
    "pretty printing with Python",
    "watchpoint on a memory address",
    "debugging a forked child process",
    "generate a core file",
    "tracepoint actions",
    '"non-stop mode"',
    "disassembly flavor",
    "separate debug info files",
    "What do the TUI key bindings do?",
)


def timed(server: Server, path: Path, query: str) -> float:
    started = time.perf_counter()
    finished_search(server, path=str(path), query=query)
    return time.perf_counter() - started


def memory_bytes(root: psutil.Process) -> int:
    """Sum a process tree's memory, counting what forked workers share only once where possible."""
    total = 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            usage = process.memory_full_info()
            total += getattr(usage, "pss", usage.rss)
    return total


@contextmanager
def watching_memory(server: Server, pause_seconds: float = 0.5) -> Iterator[list[int]]:
    samples = [memory_bytes(psutil.Process(server.process.pid))]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(pause_seconds):
            samples.append(memory_bytes(psutil.Process(server.process.pid)))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def one_file(corpus: Path) -> dict[str, float]:
    manual = corpus / MANUAL
    started = time.perf_counter()
    with pymupdf.open(manual) as document:
        for page in document:
            page.get_text()
    dump = time.perf_counter() - started
    with tempfile.TemporaryDirectory() as cache, start_server(corpus, cache) as server:
        cold, *warm = (timed(server, manual, query) for query in MANUAL_QUERIES)
    return {
        "dump_s": dump,
        "cold_s": cold,
        "cold_over_dump": cold / dump,
        "warm_ms": 1000 * median(warm),
    }


def financebench(corpus: Path) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as cache,
        start_server(corpus, cache, NO_OCR) as server,
        watching_memory(server) as samples,
    ):
        cold = timed(server, corpus / "financebench", "capital expenditures")
    return {"cold_s": cold, "peak_mb": max(samples) / 1e6}


def fill_folder(corpus: Path, folder: Path, pages: int) -> None:
    sources = [corpus / MANUAL, *sorted(corpus.glob("*bench/*10K.pdf"))]
    for number, source in enumerate(itertools.cycle(sources)):
        if pages <= 0:
            return
        (folder / f"{number}.pdf").write_bytes(source.read_bytes() + b"\n%% copy %d\n" % number)
        with pymupdf.open(source) as document:
            pages -= document.page_count


def large_folder(corpus: Path, pages: int) -> dict[str, float]:
    asked = [*MANUAL_QUERIES, *(text for _, text, _ in itertools.islice(questions(corpus), 12))]
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as cache:
        folder = Path(name)
        fill_folder(corpus, folder, pages)
        with start_server(folder, cache, NO_OCR) as server:
            with watching_memory(server) as samples:
                cold = timed(server, folder, "capital expenditures")
            warm = [timed(server, folder, query) for query in asked]
        with start_server(folder, cache, NO_OCR) as server:
            restarted = timed(server, folder, "share repurchases")
    return {
        "cold_s": cold,
        "peak_mb": max(samples) / 1e6,
        "warm_ms": 1000 * median(warm),
        "slowest_warm_ms": 1000 * max(warm),
        "after_restart_s": restarted,
    }


def show(name: str, figures: dict[str, float]) -> None:
    print(name, json.dumps({key: round(value, 2) for key, value in figures.items()}), flush=True)


def main(corpus_dir: str, pages: str = "100000") -> None:
    corpus = Path(corpus_dir).resolve()
    show("gdb-manual", one_file(corpus))
    show("financebench", financebench(corpus))
    if int(pages):
        show(f"{pages} pages", large_folder(corpus, int(pages)))


if __name__ == "__main__":
    main(*sys.argv[1:])
