"""Start-up beside pdf-mcp, and the PDF tools on a long document.

python -m benchmarks.server CORPUS [--peer PATH_TO_PDF_MCP]
"""

import argparse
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

from benchmarks.stdio_client import Json, Server

QUIRE = Path(sys.executable).with_name("quire-mcp")
STARTS = 9
LONG_PAGES = 5000
MEGABYTE = 10**6


def start_up(peer: Path | None, cache: str) -> Json:
    commands = {"quire": [QUIRE, "--cache-directory", cache]} | ({"peer": [peer]} if peer else {})
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    idle = {}
    for _ in range(STARTS):
        for name, command in commands.items():
            with Server(command, {"PDF_MCP_CACHE_DIR": cache}) as server:
                seconds[name].append(server.startup_seconds)
                server.request("tools/list")
                idle[name] = psutil.Process(server.process.pid).memory_info().rss // MEGABYTE
    return {
        name: {"initialize_s": round(median(seconds[name]), 2), "idle_mb": idle[name]}
        for name in commands
    }


def tools_on(pdf: Path, cache: str, effort: str) -> Json:
    figures: Json = {}
    flags = ["--allow-root", pdf.parent, "--cache-directory", cache, "--effort", effort]
    with Server([QUIRE, *flags]) as server, peak_memory(server.process.pid, figures):

        def timed(label: str, tool: str, **arguments: object) -> Json:
            began = time.perf_counter()
            result = server.call(tool, 120, **arguments)
            figures[label] = round(figures.get(label, 0) + time.perf_counter() - began, 3)
            if result.get("isError"):
                sys.exit(result["content"][0]["text"])
            return result["structuredContent"]

        opened = timed("cold_open_s", "pdf_open", source=str(pdf))
        ref = {key: opened[key] for key in ("documentId", "extractionFingerprint")}
        source_id = opened["data"]["sourceId"]
        while cursor := opened["nextCursor"]:
            opened = timed("cold_open_s", "pdf_open", **ref, cursor=cursor, sourceId=source_id)
        figures["pages"] = opened["data"]["totalPages"]
        timed("close_s", "pdf_close", **ref)
        timed("warm_open_s", "pdf_open", source=str(pdf))
        timed("first_search_s", "pdf_search", **ref, query="conditional breakpoint")
        timed("next_search_s", "pdf_search", **ref, query="remote target")
        timed("get_pages_s", "pdf_get_pages", **ref, pages=[40, 41], outputFormat="markdown")
        timed("info_s", "pdf_document_info", **ref)
        timed("render_s", "pdf_render_page", **ref, page=40)
    return figures


@contextmanager
def peak_memory(pid: int, figures: Json) -> Iterator[None]:
    front, finished = psutil.Process(pid), threading.Event()

    def note(label: str, process: psutil.Process) -> None:
        with suppress(psutil.Error):
            figures[label] = max(figures.get(label, 0), process.memory_info().rss // MEGABYTE)

    def watch() -> None:
        while not finished.wait(0.2):
            note("front_peak_mb", front)
            with suppress(psutil.Error):
                for child in front.children(recursive=True):
                    note("worker_peak_mb", child)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def repeated(pdf: Path, folder: str) -> Path:
    """Write `pdf` over and over, up to the page limit."""
    target = Path(folder, "long.pdf")
    with pymupdf.open(pdf) as source, pymupdf.open() as long:
        while left := LONG_PAGES - long.page_count:
            long.insert_pdf(source, to_page=min(left, source.page_count) - 1, links=False)
        long.save(target)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", type=Path, help="the pdf-mcp program")
    arguments = parser.parse_args()
    manual = arguments.corpus.resolve() / "pdf-long/gdb-manual.pdf"
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as folder:
        print(json.dumps(start_up(arguments.peer, cache)), flush=True)
        print(json.dumps(tools_on(manual, cache, "auto")), flush=True)
        print(json.dumps(tools_on(repeated(manual, folder), cache, "fast")))


if __name__ == "__main__":
    main()
