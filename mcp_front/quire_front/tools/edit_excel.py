"""edit-excel: change a workbook in place."""

from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from quire_front.arguments import given_names, parse_arguments, refuse_unused
from quire_front.tool import Arguments, Call, Reply, present
from quire_front.tools.shared.editing import (
    edit_reply,
    editing_tool,
    preview_reply,
    undo,
)
from quire_model.errors import invalid_arguments
from quire_model.places import SheetPlace, parse_area
from quire_model.requests import EditOptions
from quire_model.workbooks import (
    AddChart,
    AppendRows,
    AppendSheet,
    CellEdit,
    CellsEdit,
    ChartSpec,
    DeleteLines,
    DeleteSheet,
    InsertLines,
    Recalculate,
    RenameSheet,
    ReplaceSheet,
    Rows,
    SetCells,
    SheetSpec,
    SheetStyle,
    SortKey,
    SortRows,
    WorkbookEdit,
    WrittenWorkbook,
)

T = TypeVar("T")

DESCRIPTION = """\
Edit an .xlsx in place or as a copy (outputPath), keeping all else; dependent formulas are \
recomputed and references follow. set-cells takes `cells`: each a range ("B2", "Plan!A1:C2") with \
one `value` (null empties; a formula is copied as in Excel) or `values` rows. append-rows takes \
sheetName and rows; append-sheet sheetData; replace-sheet sheetName and sheetData; insert and \
delete a `range` of rows or columns ("Plan!5:7", "Plan!C:C"); sort range and `by` (letters or \
headers); rename-sheet sheetName and newName; delete-sheet sheetName; add-chart sheetName and \
chart. recalculate fills in missing results. preview lists the sheets. undo takes back the last \
change. `show` ranges gives their values before and after: with dryRun, a what-if. Cells, \
sheetData ({name,data,...}), chart and style are as in create-excel. New cells take the file's \
look unless stylePreset is given."""

MAX_LISTED_CHANGES = 20
# Declared in full by create-excel. Repeating that here would cost every client the tokens.
Undeclared = dict[str, Any]

Action = Literal[
    "set-cells", "append-rows", "append-sheet", "replace-sheet", "insert", "delete", "sort",
    "rename-sheet", "delete-sheet", "add-chart", "recalculate", "preview", "undo",
]  # fmt: skip
_TAKES = {
    "set-cells": ("cells", "sheetName"),
    "append-rows": ("sheetName", "rows"),
    "append-sheet": ("sheetName", "sheetData"),
    "replace-sheet": ("sheetName", "sheetData"),
    "insert": ("range", "sheetName"),
    "delete": ("range", "sheetName"),
    "sort": ("range", "by", "sheetName"),
    "rename-sheet": ("sheetName", "newName"),
    "delete-sheet": ("sheetName",),
    "add-chart": ("sheetName", "chart", "style"),
    "recalculate": (),
    "preview": ("sheetName",),
}
_ROWS_OR_SHEET = {"rows", "sheetData"}


class EditExcelArguments(EditOptions, Arguments, kw_only=True):
    action: Action
    sheet_name: str | None = None
    cells: Annotated[list[CellEdit], Meta(max_length=10_000)] | None = None
    rows: Rows | None = None
    sheet_data: Undeclared | None = None
    range: str | None = None
    by: Annotated[list[SortKey], Meta(max_length=64)] | None = None
    new_name: str | None = None
    chart: Undeclared | None = None
    show: Annotated[list[str], Meta(max_length=200)] | None = None
    style: Undeclared | None = None


async def run(call: Call, arguments: EditExcelArguments) -> Reply:
    from quire_services.editing.changing import edit_workbook

    if arguments.action == "undo":
        return await undo(call, arguments)
    change = _requested_edit(arguments)
    style = parse_arguments(arguments.style or {}, SheetStyle, "style.")
    arguments.dry_run |= arguments.action == "preview"
    edited = await edit_workbook(call.services, arguments, change, style, arguments.show or ())
    written, warnings = edited.result, _unheeded(arguments, change) + edited.warnings
    if edited.saved is None or change is None:
        details = _preview(change, written) | _differences(written)
        return preview_reply(edited.path, details | {"warnings": warnings})
    details = _details(change, written) | {"formulasComputed": written.formulas_computed}
    details |= _differences(written)
    message = _summary(written, "Wrote")
    return edit_reply(edited.path, edited.saved, arguments.action, details, message, warnings)


def _unheeded(arguments: EditExcelArguments, change: WorkbookEdit | None) -> list[str]:
    """Warn of what MCP Document Processor's actions accept and do not use."""
    warnings = []
    if arguments.rows and arguments.sheet_data:
        warnings.append("An action takes `rows` or `sheetData`: the other had no effect.")
    if isinstance(change, ReplaceSheet) and change.spec.name not in ("", change.sheet):
        warnings.append("replace-sheet keeps the sheet's name, so sheetData.name had no effect.")
    return warnings


def _requested_edit(arguments: EditExcelArguments) -> WorkbookEdit | None:
    action, sheet = _meant_action(arguments), arguments.sheet_name
    specific = {name for names in _TAKES.values() for name in names} - {"style"}
    given = given_names(arguments) & specific
    if _ROWS_OR_SHEET.intersection(_TAKES[action]):
        given -= _ROWS_OR_SHEET  # See `_unheeded`.
    refuse_unused(given, _TAKES[action], action)

    needed = partial(_needed, action)
    match action:
        case "preview":
            return None
        case "set-cells":
            return SetCells(sheet, needed("cells", arguments.cells))
        case "append-rows":
            return AppendRows(needed("sheetName", sheet), needed("rows", arguments.rows))
        case "insert":
            return InsertLines(sheet, needed("range", arguments.range))
        case "delete":
            return DeleteLines(sheet, needed("range", arguments.range))
        case "sort":
            return SortRows(sheet, needed("range", arguments.range), needed("by", arguments.by))
        case "rename-sheet":
            return RenameSheet(needed("sheetName", sheet), needed("newName", arguments.new_name))
        case "delete-sheet":
            return DeleteSheet(needed("sheetName", sheet))
        case "add-chart":
            chart = parse_arguments(needed("chart", arguments.chart), ChartSpec, "chart.")
            return AddChart(needed("sheetName", sheet), chart)
        case "recalculate":
            return Recalculate()
    return _sheet_edit(arguments, action)


def _sheet_edit(arguments: EditExcelArguments, action: Action) -> AppendSheet | ReplaceSheet:
    sheet, needed = arguments.sheet_name, partial(_needed, action)
    spec = parse_arguments(needed("sheetData", arguments.sheet_data), SheetSpec, "sheetData.")
    if action == "append-sheet":
        spec.name = needed("sheetData.name", spec.name or sheet)
        return AppendSheet(spec)
    needed("sheetData.data", any(spec.data))
    return ReplaceSheet(needed("sheetName", sheet), spec)


def _needed(action: Action, name: str, value: T | None) -> T:
    if not value:
        raise invalid_arguments(f"{action} needs `{name}`, and not an empty one")
    return value


def _meant_action(arguments: EditExcelArguments) -> Action:
    """`preview` tries the action whose arguments it is given."""
    if arguments.action != "preview":
        return arguments.action
    if arguments.sheet_data:
        return "replace-sheet" if arguments.sheet_name else "append-sheet"
    return "set-cells" if arguments.cells else "append-rows" if arguments.rows else "preview"


def _details(change: WorkbookEdit, written: WrittenWorkbook) -> dict[str, Any]:
    if not isinstance(change, CellsEdit):
        return {}
    first = written.changes[0]
    if isinstance(change, SetCells):
        return {"sheetName": first.sheet, "cellsSet": sum(c.cells for c in written.changes)}
    details: dict[str, Any] = {"sheetName": first.sheet, "range": first.range}
    if isinstance(change, AppendRows):
        return details | {"rowsAdded": len(change.rows)}
    details["rows"] = len(change.spec.data)
    if isinstance(change, AppendSheet):
        details["totalSheets"] = len(written.sheets) + 1
    return details


def _differences(written: WrittenWorkbook) -> dict[str, Any]:
    """Show the cells that were overwritten, and those that changed because of it."""
    return present(
        shown=written.shown.cells,
        shownNotListed=written.shown.unlisted,
        replaced=written.replaced.cells,
        replacedNotListed=written.replaced.unlisted,
        followed=written.followed.cells,
        followedNotListed=written.followed.unlisted,
    )


def _preview(change: WorkbookEdit | None, written: WrittenWorkbook) -> dict[str, Any]:
    sheets = written.sheets
    kind = change and change.__struct_config__.tag
    changes = written.changes[:MAX_LISTED_CHANGES]
    described = [{"type": kind} | msgspec.to_builtins(each) for each in changes]
    impact = _summary(written, "Would write") if change else "None: no edit was described."
    if written.summary:
        described, impact = [{"type": kind}], f"Tried, and not saved: {impact}"
    return {
        "currentWorkbook": {
            "sheets": [sheet.name for sheet in sheets],
            "sheetCount": len(sheets),
            **({} if written.shown.cells else {"sizes": sheets}),  # A what-if stays short.
        },
        "changes": described,
        "impact": impact,
    }


def _summary(written: WrittenWorkbook, verb: str) -> str:
    places = [str(SheetPlace(c.sheet, parse_area(c.range))) for c in written.changes]
    more = len(places) - MAX_LISTED_CHANGES
    listed = ", ".join(places[:MAX_LISTED_CHANGES]) + (f" and {more:,} more" if more > 0 else "")
    done = written.summary or f"{verb} {listed}"
    return f"{done}. Formulas computed: {written.formulas_computed:,}."


TOOL = editing_tool(
    name="edit-excel",
    title="Edit a workbook",
    description=DESCRIPTION,
    arguments=EditExcelArguments,
    run=run,
)
