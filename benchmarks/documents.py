"""Time create-doc and edit-doc through a real server: `python -m benchmarks.documents [CORPUS]`.

The report is ten pages long. With a corpus, its largest DOCX file is edited too.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.stdio_client import Server, text_of

RUNS = 11
TARGET_MS = 150
PROSE = (
    "Demand held up in **every region**, and the new warehouse cut delivery times by a fifth. "
    "Costs rose more slowly than sales, so the margin widened for the *third* quarter running. "
)
TABLE = "| Region | Revenue | Change |\n|---|---|---|\n" + "| North | 1,200.5 | +3% |\n" * 5
REPORT = "\n\n".join(
    f"# Part {n}\n\n{PROSE * 4}[^{n}]\n\n## Detail\n\n{PROSE * 4}\n\n1. One\n2. Two\n   - Three\n\n"
    f"{TABLE}\n{PROSE * 3}\n\n[^{n}]: Unaudited."
    for n in range(10)
)


def timed(server: Server, tool: str, **arguments: object) -> tuple[float, str]:
    """Return a call's milliseconds, and the path of its file."""
    started = time.perf_counter()
    result = server.call(tool, **arguments)
    elapsed = (time.perf_counter() - started) * 1000
    if result.get("isError"):
        raise SystemExit(text_of(result))
    return elapsed, json.loads(text_of(result))["filePath"]


def report(label: str, runs: list[tuple[float, str]]) -> None:
    print(f"{label}: {statistics.median(elapsed for elapsed, _ in runs[1:]):.0f} ms warm")


def main() -> None:
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as cache:
        command = [Path(sys.executable).with_name("quire-mcp"), "--allow-root", root]
        with Server(command, {"QUIRE_CACHE_DIR": cache}) as server:
            for kind in ("pdf", "docx"):
                options = {"content": REPORT, "format": kind, "stylePreset": "business"}
                runs = [
                    timed(server, "create-doc", title=f"Review {kind} {n}", **options)
                    for n in range(RUNS)
                ]
                target = f" (target {TARGET_MS} ms)" if kind == "docx" else ""
                report(f"Ten-page report, {kind}{target}", runs)
            change = {"action": "replace-text", "find": "Part 7", "text": "Seven"}
            edits = [timed(server, "edit-doc", filePath=path, **change) for _, path in runs]
            report("Replace text in it", edits)
            if len(sys.argv) > 1:
                largest = max(Path(sys.argv[1]).rglob("*.docx"), key=lambda p: p.stat().st_size)
                copy = shutil.copyfile(largest, Path(root, largest.name))
                addition = {"filePath": str(copy), "action": "append", "content": PROSE}
                appends = [timed(server, "edit-doc", **addition) for _ in range(4)]
                report(f"Append to {largest.name}", appends)


if __name__ == "__main__":
    main()
