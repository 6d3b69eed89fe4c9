"""Listing and creating in a project of 10,000 documents, as a client sees it over stdio.

python -m benchmarks.registry
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.stdio_client import Json, Server, text_of

ENTRIES = 10_000
RUNS = 7
TARGET_MS = 200


def write_registry(root: Path) -> None:
    def path(number: int) -> str:
        return str(root / "docs" / "business" / f"status-report-{number}.docx")

    moment = "2027-01-04T09:30:00.000Z"
    documents: list[Json] = [
        {
            "id": f"doc_1799055000000_{number:09d}",
            "title": f"Status Report {number}",
            "filePath": path(number),
            "category": "business",
            "tags": ["status", f"week-{number % 52}"],
            "description": f"Progress, risks and next steps in week {number}.",
            "createdAt": moment,
            "updatedAt": moment,
        }
        for number in range(ENTRIES)
    ]
    for number in range(4, ENTRIES, 4):
        source = {"filePath": path(number - 1), "readAt": moment, "tool": "get-doc-summary"}
        documents[number]["lineage"] = {"sources": [source], "derivatives": []}
    (root / "docs").mkdir()
    registry = {"documents": documents, "version": 1, "lastUpdated": moment}
    (root / "docs" / "registry.json").write_text(json.dumps(registry, indent=2), encoding="utf-8")


def measure(server: Server, label: str, tool: str, arguments: Callable[[], Json]) -> None:
    """Print the medians after one warm-up call. CPU time is the front's, without its workers."""
    front = psutil.Process(server.process.pid)
    wall, cpu = [], []
    for _ in range(RUNS + 1):
        given = arguments()
        started, used = time.perf_counter(), sum(front.cpu_times()[:2])
        result = server.call(tool, **given)
        wall.append(1000 * (time.perf_counter() - started))
        cpu.append(1000 * (sum(front.cpu_times()[:2]) - used))
        if result.get("isError"):
            raise SystemExit(text_of(result))
    print(
        f"{label:<24} {statistics.median(wall[1:]):5.0f} ms "
        f"(front CPU {statistics.median(cpu[1:]):.0f} ms; target {TARGET_MS} ms)"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "project"
        root.mkdir()
        write_registry(root)
        command = [sys.executable, "-m", "quire_front", "serve", "--allow-root", root]

        def document() -> Json:
            return {"title": f"Note {time.time_ns()}", "content": "One line."}

        def document_after_change() -> Json:
            with (root / "docs" / "registry.json").open("ab") as registry:
                registry.write(b"\n")  # As when another server has written: all is parsed again.
            return document()

        with Server(command, {"QUIRE_CACHE_DIR": f"{root}-cache"}) as server:
            measure(server, f"list all {ENTRIES:,}", "list-documents", dict)
            measure(server, "list by tag", "list-documents", lambda: {"tags": ["week-7"]})
            measure(server, "create-markdown", "create-markdown", document)
            measure(server, "create-doc", "create-doc", document)
            measure(server, "create-doc, reparsing", "create-doc", document_after_change)


if __name__ == "__main__":
    main()
