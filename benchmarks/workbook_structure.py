"""Insert a row and a column in every sheet of real workbooks, and delete them again.

python -m benchmarks.workbook_structure CORPUS

LibreOffice recomputes the workbook before and after, openpyxl reads its formulas, and the OOXML
schemas check its parts.
"""

import json
import re
import shutil
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from io import BytesIO
from pathlib import Path

import openpyxl
from lxml import etree
from openpyxl.utils import get_column_letter

from benchmarks.stdio_client import Server, text_of
from tests.support.libreoffice import recalculated

SCHEMAS = ("sml.xsd", "dml-chart.xsd", "dml-spreadsheetDrawing.xsd")
Cells = dict[tuple[str, int, int], object]
Inserted = dict[str, tuple[int, int]]  # A sheet's new row and new column.


def main(corpus: Path) -> None:
    warnings.simplefilter("ignore")
    trees = [etree.parse(corpus / "ooxml-schemas" / name) for name in SCHEMAS]
    schemas = {tree.getroot().get("targetNamespace"): etree.XMLSchema(tree) for tree in trees}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        command = [Path(sys.executable).with_name("quire-mcp"), "--allow-root", folder]
        with Server(command, {"QUIRE_CACHE_MODE": "none"}) as server:
            for source in sorted((corpus / "business-xlsx").glob("*.xlsx")):
                check(server, shutil.copyfile(source, folder / source.name), schemas)


def check(server: Server, path: Path, schemas: dict[str | None, etree.XMLSchema]) -> None:
    old = path.read_bytes()
    inserted: Inserted = {}
    for sheet in openpyxl.load_workbook(path).worksheets:
        rows, columns = min(sheet.max_row, 40) // 2 + 1, min(sheet.max_column, 12) // 2 + 1
        row = next(n for n in range(rows, 9999) if edit(server, path, "insert", sheet.title, n))
        letters = ((n, get_column_letter(n)) for n in range(columns, 999))
        column = next(n for n, it in letters if edit(server, path, "insert", sheet.title, it))
        inserted[sheet.title] = row, column
    grown = path.read_bytes()
    for title, (row, column) in inserted.items():
        assert edit(server, path, "delete", title, row)
        assert edit(server, path, "delete", title, get_column_letter(column))
    restored = path.read_bytes()
    computed = recalculated([old, old, grown], path.with_suffix(""))
    before, again, after = (cells(data, values=True) for data in computed)
    steady = {place: value for place, value in before.items() if again.get(place) == value}
    changed = [p for p, value in steady.items() if not same(value, after.get(moved(p, inserted)))]
    formulas, now = cells(old, values=False), cells(restored, values=False)
    lost = [place for place in formulas | now if formulas.get(place) != now.get(place)]
    errors = (faults(grown, schemas) | faults(restored, schemas)) - faults(old, schemas)
    print(
        f"{path.name}: {len(inserted)} sheets, {len(changed)} of {len(steady):,} values changed, "
        f"{len(lost)} cells not restored, {errors.total()} new schema errors",
        *changed[:5],
        *lost[:5],
        *list(errors)[:3],
    )


def edit(server: Server, path: Path, action: str, sheet: str, line: int | str) -> bool:
    """Return False where a pivot table or an array is in the way."""
    arguments = {"filePath": str(path), "action": action, "sheetName": sheet, "range": str(line)}
    reply = text_of(server.call("edit-excel", **arguments))
    assert json.loads(reply)["success"] or "ROWS_CANNOT_MOVE" in reply, (arguments, reply)
    return "ROWS_CANNOT_MOVE" not in reply


def cells(data: bytes, *, values: bool) -> Cells:
    return {
        (sheet.title, cell.row, cell.column): vars(v) if hasattr(v, "ref") else v
        for sheet in openpyxl.load_workbook(BytesIO(data), data_only=values).worksheets
        for row in sheet.iter_rows()
        for cell in row
        if (v := cell.value) is not None
    }


def moved(place: tuple[str, int, int], inserted: Inserted) -> tuple[str, int, int]:
    sheet, row, column = place
    new_row, new_column = inserted[sheet]
    return sheet, row + (row >= new_row), column + (column >= new_column)


def same(one: object, other: object) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return abs(one - other) <= 1e-9 * max(abs(one), 1)
    return one == other


def faults(data: bytes, schemas: dict[str | None, etree.XMLSchema]) -> Counter[str]:
    """Extensions fail the standard's schemas on every row, so each kind of fault counts once."""
    found = set()
    with zipfile.ZipFile(BytesIO(data)) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".xml")):
            root = etree.fromstring(archive.read(name))
            if (schema := schemas.get(etree.QName(root).namespace)) and not schema.validate(root):
                found |= {f"{name}: {re.sub('{.*?}', '', e.message)}" for e in schema.error_log}
    return Counter(found)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
