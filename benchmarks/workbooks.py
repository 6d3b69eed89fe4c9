"""Time a 100,000-row workbook over stdio and, given a corpus, edit each workbook in it.

python -m benchmarks.workbooks [CORPUS]
"""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.stdio_client import Json, Server, text_of

ROWS = 100_000
NEW_DATA = [["Item", "Units", "Double"], ["Bolts", 4, {"formula": "B2*2"}]]
# An edit may touch these. Every other part must come out byte for byte the same.
EDITABLE = (
    "worksheets/",
    "tables/",
    "pivotTables/",
    "workbook.xml",
    "styles",
    "sharedStrings",
    "charts/",
    "calcChain",
    "Content_Types",
)


def main() -> None:
    # Apart, because reading a process's memory map stalls its page faults.
    for measured in (wall_time, peak_memory):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name).resolve()
            command = [Path(sys.executable).with_name("quire-mcp"), "--allow-root", folder]
            with Server(command, {"QUIRE_CACHE_MODE": "none"}) as server:
                server.request("tools/list")
                measure_large_workbook(server, measured)
                if len(sys.argv) > 1 and measured is peak_memory:
                    edit_corpus(server, Path(sys.argv[1]) / "xlsx", folder)
    if len(sys.argv) > 1:
        time_what_if(Path(sys.argv[1]) / "business-xlsx/damodaran-dcf-valuation.xlsx")


def time_what_if(path: Path) -> None:
    for start in ("auto", "spawn"):
        with tempfile.TemporaryDirectory() as folder:
            command = [Path(sys.executable).with_name("quire-mcp"), "--allow-root", folder]
            question = {"filePath": shutil.copy(path, folder), "show": ["Valuation output!B33"]}
            settings = {"QUIRE_CACHE_MODE": "none", "QUIRE_WORKER_START": start}
            with Server(command, settings) as server:
                for number, state in enumerate(
                    ("cold (target 5 s)", "second", "warm (target 1 s)")
                ):
                    cells = [{"range": "Input sheet!B26", "value": number / 10}]
                    with wall_time(server, f"what-if, {start}, {state}"):
                        call(
                            server,
                            "edit-excel",
                            action="set-cells",
                            cells=cells,
                            dryRun=True,
                            **question,
                        )


def measure_large_workbook(
    server: Server, measured: Callable[[Server, str], AbstractContextManager[None]]
) -> None:
    header = ["Order", "Date", "Customer", "Region", "Product", "Units", "Price", "Amount"]
    orders = {"name": "Orders", "data": [header, *map(order, range(2, ROWS + 2))]}
    summary = {"name": "Summary", "data": [["Revenue"], [{"formula": "SUM(Orders!H:H)"}]]}
    with measured(server, f"write {ROWS:,} rows of 8 cells, one a formula (target 10 s, 500 MB)"):
        path = call(server, "create-excel", sheets=[orders, summary])["filePath"]
    with measured(server, "set one cell, with two dependent formulas (target 3 s)"):
        cells = [{"range": f"Orders!F{ROWS // 2}", "value": 77}]
        edited = call(server, "edit-excel", filePath=path, action="set-cells", cells=cells)
    assert edited["formulasComputed"] == 2, edited


def order(row: int) -> list[object]:
    date = {"date": f"2026-{row % 12 + 1:02}-{row % 28 + 1:02}"}
    words = [f"Customer {row % 5000}", ("North", "South")[row % 2], f"SKU-{row % 700}"]
    return [row, date, *words, row % 40 + 1, row % 900 / 4, {"formula": f"F{row}*G{row}"}]


def edit_corpus(server: Server, corpus: Path, folder: Path) -> None:
    edited = []
    for source in sorted(corpus.glob("*.xlsx")):
        probe = shutil.copyfile(source, folder / "probe.xlsx")
        found = call(server, "edit-excel", filePath=str(probe), action="preview")["preview"]
        sheet = max(found["currentWorkbook"]["sizes"], key=lambda size: size["rows"])
        edits: dict[str, Json] = {
            "set-cells": {"cells": [{"range": f"AZ{sheet['rows'] + 1}", "value": 42}]},
            "append-rows": {"rows": [["Bolts", 4]]},
            "append-sheet": {"sheetData": {"name": "Added", "data": NEW_DATA, "table": True}},
            "replace-sheet": {"sheetData": {"data": NEW_DATA}},
        }
        for action, arguments in edits.items():
            path = shutil.copyfile(source, folder / f"{source.stem}-{action}.xlsx")
            arguments |= {"filePath": str(path), "action": action, "sheetName": sheet["name"]}
            call(server, "edit-excel", **arguments)
            if touched := [n for n in changed_parts(source, path) if not is_editable(n)]:
                print(f"{path.name} also changed {touched}")
            edited.append(path)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "ods", "--outdir", folder]
    subprocess.run([*convert, *edited], capture_output=True, check=True)
    opened = sum(path.with_suffix(".ods").exists() for path in edited)
    print(f"{opened} of {len(edited)} edited workbooks open in LibreOffice")


def is_editable(part: str) -> bool:
    return any(word in part for word in EDITABLE)


def changed_parts(before: Path, after: Path) -> list[str]:
    with zipfile.ZipFile(before) as old, zipfile.ZipFile(after) as new:
        parts = (name for name in old.namelist() if not name.endswith("/"))
        return [n for n in parts if n not in new.namelist() or old.read(n) != new.read(n)]


def call(server: Server, tool: str, **arguments: object) -> Json:
    result: Json = json.loads(text_of(server.call(tool, 120, **arguments)))
    assert result["success"], (arguments.get("filePath"), result)
    return result


@contextmanager
def wall_time(server: Server, label: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - started:.2f} s")


@contextmanager
def peak_memory(server: Server, label: str) -> Iterator[None]:
    """Print the peak of the memory of the server and its workers together."""
    front, done, peak = psutil.Process(server.process.pid), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(psutil.Error):
                sizes = [p.memory_full_info() for p in (front, *front.children(recursive=True))]
                peak.append(sum(getattr(size, "pss", size.rss) for size in sizes))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
    print(f"{label}: {max(peak) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
