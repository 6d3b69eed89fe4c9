"""Pings during heavy extraction, and memory and descriptors over many calls.

python -m benchmarks.load CORPUS
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.stdio_client import Json, Server, text_of

PING_TARGET_MS = 100
PING_PAUSE_SECONDS = 0.02
HEAVY_FILES = 3
SMALL_FILES = 12
SMALL_BYTES = 100_000
SAMPLES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("--seconds", type=float, default=20, help="how long to ping")
    arguments = parser.parse_args()
    corpus = arguments.corpus.resolve()
    pdfs = sorted(corpus.rglob("*.pdf"), key=lambda path: (path.stat().st_size, path))
    with tempfile.TemporaryDirectory() as cache, start(corpus, cache) as server:
        measure_pings(server, pdfs[-HEAVY_FILES:], arguments.seconds)
    with tempfile.TemporaryDirectory() as cache, start(corpus, cache) as server:
        measure_growth(server, readable(server, corpus), arguments.calls)


def start(corpus: Path, cache: str) -> Server:
    program = Path(sys.executable).with_name("quire-mcp")
    server = Server([program, "--allow-root", corpus, "--cache-directory", cache])
    server.request("tools/list")
    return server


def measure_pings(server: Server, heavy: list[Path], seconds: float) -> None:
    calls = [("pdf_open", {"source": str(path)}) for path in heavy]
    calls.append(("search-docs", {"query": "total revenue"}))
    pending = {server.begin("tools/call", {"name": name, "arguments": it}) for name, it in calls}
    delays, deadline = [], time.monotonic() + seconds
    while pending - server.answered and time.monotonic() < deadline:
        began = time.perf_counter()
        server.request("ping")
        delays.append(1000 * (time.perf_counter() - began))
        time.sleep(PING_PAUSE_SECONDS)
    late = sum(delay > PING_TARGET_MS for delay in delays)
    print(f"Opening {', '.join(path.name for path in heavy)} and searching the whole corpus:")
    print(
        f"{len(delays)} pings: median {statistics.median(delays):.1f} ms, 99th percentile "
        f"{statistics.quantiles(delays, n=100, method='inclusive')[-1]:.0f} ms, slowest "
        f"{max(delays):.0f} ms; {late} over {PING_TARGET_MS} ms"
    )


def readable(server: Server, corpus: Path) -> list[str]:
    chosen: list[str] = []
    for suffix in ("pdf", "docx", "xlsx"):
        paths = sorted(corpus.rglob(f"*.{suffix}"))
        small = (str(path) for path in paths if path.stat().st_size < SMALL_BYTES)
        sound = (it for it in small if not server.call("read-doc", filePath=it).get("isError"))
        chosen += itertools.islice(sound, SMALL_FILES // 3)
    return chosen


def measure_growth(server: Server, paths: list[str], call_count: int) -> None:
    front, failures = psutil.Process(server.process.pid), 0
    print("\n| Calls | Front, MB | Descriptors | Threads | Child processes |\n|-|-|-|-|-|")
    results = itertools.islice(mixed_calls(server, paths), call_count)
    for number, result in enumerate(results, 1):
        if result.get("isError"):
            failures += 1
            print(text_of(result)[:200], file=sys.stderr)
        if number % max(1, call_count // SAMPLES) == 0:
            descriptors = front.num_handles() if sys.platform == "win32" else front.num_fds()
            print(
                f"| {number} | {front.memory_info().rss / 1e6:.0f} | {descriptors} "
                f"| {front.num_threads()} | {len(front.children(recursive=True))} |"
            )
    print(f"{failures} of {call_count} calls failed")


def mixed_calls(server: Server, paths: list[str]) -> Iterator[Json]:
    """Go round the files. Each PDF is extracted anew, so that workers keep coming and going."""
    for turn, path in enumerate(itertools.cycle(paths)):
        yield server.call("read-doc", filePath=path, mode="indepth")
        yield server.call("search-docs", path=path, query=f"the total {turn}")
        if path.endswith(".pdf"):
            yield server.call("view-page", filePath=path, page=1)
            # An option of its own keeps this generation apart from the one that search holds.
            yield (opened := server.call("pdf_open", source=path, maxImageDimension=600))
            data = opened["structuredContent"]
            handle = {key: data[key] for key in ("documentId", "extractionFingerprint")}
            yield server.call("pdf_get_pages", **handle)
            yield server.call("pdf_search", **handle, query="the")
            yield server.call("pdf_close", **handle, deleteCache=True)


if __name__ == "__main__":
    main()
