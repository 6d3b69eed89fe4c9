"""The first search of a folder of small files, with forked and with spawned workers.

    python -m benchmarks.small_files CORPUS [FILES]

The mixed folder takes its kinds in turn, from the corpus's files of under 100 kB, and gives each
copy other bytes. OCR is off: a scan costs the same however its worker was started.
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.retrieval import NO_OCR, finished_search, start_server
from benchmarks.search import show, watching_memory

MAX_BYTES = 100_000
KINDS = ("pdf", "docx", "xlsx", "md", "txt", "html", "eml", "csv", "pptx")
ONE_LINE_FILES = 1000
STARTS = ("auto", "spawn")


def copies(corpus: Path, kind: str) -> Iterator[bytes]:
    found = sorted(corpus.rglob("*.md" if kind == "txt" else f"*.{kind}"))
    small = [path.read_bytes() for path in found if path.stat().st_size < MAX_BYTES]
    for number, data in enumerate(itertools.cycle(small)):
        mark = b"copy %d" % number
        if data.startswith(b"PK") and data[-22:].startswith(b"PK\5\6"):  # The archive's comment.
            yield data[:-2] + len(mark).to_bytes(2, "little") + mark
        else:
            yield data + (b"\n%%%s\n" if kind == "pdf" else b"\n%s\n") % mark


def fill_mixed(corpus: Path, folder: Path, count: int) -> None:
    sources = {kind: copies(corpus, kind) for kind in KINDS}
    for number, kind in zip(range(count), itertools.cycle(KINDS)):
        path = folder / f"{number // 100:02}/{number}.{kind}"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(next(sources[kind]))


def fill_lines(folder: Path, count: int) -> None:
    for number in range(count):
        (folder / f"{number}.txt").write_text(f"Note {number} says that the payment is due.\n")


def busy_seconds() -> float:
    """The whole machine's processor time, since no count of one process's children is complete."""
    times = psutil.cpu_times()
    return float(times.user + times.system)


def first_search(folder: Path, start: str) -> dict[str, float]:
    environment = {"QUIRE_WORKER_START": start} | NO_OCR
    with (
        tempfile.TemporaryDirectory() as cache,
        start_server(folder, cache, environment) as server,
        watching_memory(server) as samples,
    ):
        began, busy = time.perf_counter(), busy_seconds()
        finished_search(server, path=str(folder), query="payment due")
        seconds, busy = time.perf_counter() - began, busy_seconds() - busy
    count = sum(path.is_file() for path in folder.rglob("*"))
    return {"cold_s": seconds, "cpu_ms_a_file": 1000 * busy / count, "peak_mb": max(samples) / 1e6}


def main(corpus_dir: str, files: str = "5000") -> None:
    with tempfile.TemporaryDirectory() as lines, tempfile.TemporaryDirectory() as mixed:
        fill_lines(Path(lines), min(ONE_LINE_FILES, int(files)))
        fill_mixed(Path(corpus_dir), Path(mixed), int(files))
        folders = {
            "one-line files": Path(lines),
            "mixed files": Path(mixed),
            "financebench": Path(corpus_dir, "financebench").resolve(),
        }
        for (name, folder), start in itertools.product(folders.items(), STARTS):
            show(f"{name}, {start}", first_search(folder, start))


if __name__ == "__main__":
    main(*sys.argv[1:])
