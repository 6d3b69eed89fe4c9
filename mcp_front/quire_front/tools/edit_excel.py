"""edit-excel: change a workbook in place."""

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
    AppendRows,
    AppendSheet,
    CellEdit,
    ReplaceSheet,
    Rows,
    SetCells,
    SheetSpec,
    SheetStyle,
    WorkbookEdit,
    WrittenWorkbook,
)

T = TypeVar("T")

DESCRIPTION = """\
Edit an .xlsx in place or as a copy (outputPath), keeping all else; dependent formulas are \
recomputed. set-cells takes `cells`: each a range ("B2", "Plan!A1:C2") with one `value` (null \
empties; a formula is copied as in Excel) or `values` rows. append-rows takes sheetName and rows; \
append-sheet sheetData; replace-sheet sheetName and sheetData. preview lists the sheets. undo \
takes back the last change. Cells, sheetData ({name,data,...}) and style are as in create-excel. \
New cells take the file's look unless stylePreset is given."""

MAX_LISTED_CHANGES = 20
# Declared in full by create-excel. Repeating that here would cost every client the tokens.
Undeclared = dict[str, Any]


class EditExcelArguments(EditOptions, Arguments, kw_only=True):
    action: Literal["set-cells", "append-rows", "append-sheet", "replace-sheet", "preview", "undo"]
    sheet_name: str | None = None
    cells: Annotated[list[CellEdit], Meta(max_length=10_000)] | None = None
    rows: Rows | None = None
    sheet_data: Undeclared | None = None
    style: Undeclared | None = None


async def run(call: Call, arguments: EditExcelArguments) -> Reply:
    from quire_services.editing.changing import edit_workbook

    if arguments.action == "undo":
        return await undo(call, arguments)
    change = _requested_edit(arguments)
    style = parse_arguments(arguments.style or {}, SheetStyle, "style.")
    arguments.dry_run |= arguments.action == "preview"
    edited = await edit_workbook(call.services, arguments, change, style)
    written, warnings = edited.result, _unheeded(arguments, change) + edited.warnings
    if edited.saved is None or change is None:
        details = _preview(change, written) | _differences(written)
        return preview_reply(edited.path, details | {"warnings": warnings})
    details = _details(change, written) | {"formulasComputed": written.formulas_computed}
    details |= _differences(written)
    message = f"Wrote {_summary(written)}"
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
    action, sheet = arguments.action, arguments.sheet_name
    if action == "preview":
        if arguments.sheet_data:
            action = "replace-sheet" if sheet else "append-sheet"
        elif arguments.cells or arguments.rows:
            action = "set-cells" if arguments.cells else "append-rows"
        else:
            return None

    def needed(name: str, value: T | None) -> T:
        if not value:
            raise invalid_arguments(f"{action} needs `{name}`, and not an empty one")
        return value

    given = given_names(arguments)
    if action == "set-cells":
        refuse_unused(given & {"rows", "sheetData"}, ("cells", "sheetName"), action)
        return SetCells(sheet, needed("cells", arguments.cells))
    used = ("sheetName", "rows" if action == "append-rows" else "sheetData")
    refuse_unused(given & {"cells"}, used, action)
    if action == "append-rows":
        return AppendRows(needed("sheetName", sheet), needed("rows", arguments.rows))
    spec = parse_arguments(needed("sheetData", arguments.sheet_data), SheetSpec, "sheetData.")
    if action == "append-sheet":
        spec.name = needed("sheetData.name", spec.name or sheet)
        return AppendSheet(spec)
    needed("sheetData.data", any(spec.data))
    return ReplaceSheet(needed("sheetName", sheet), spec)


def _details(change: WorkbookEdit, written: WrittenWorkbook) -> dict[str, Any]:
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
        replaced=written.replaced.cells,
        replacedNotListed=written.replaced.unlisted,
        followed=written.followed.cells,
        followedNotListed=written.followed.unlisted,
    )


def _preview(change: WorkbookEdit | None, written: WrittenWorkbook) -> dict[str, Any]:
    sheets = written.sheets
    kind = change and change.__struct_config__.tag
    changes = written.changes[:MAX_LISTED_CHANGES]
    impact = f"Would write {_summary(written)}" if change else "None: no edit was described."
    return {
        "currentWorkbook": {
            "sheets": [sheet.name for sheet in sheets],
            "sheetCount": len(sheets),
            "sizes": sheets,
        },
        "changes": [{"type": kind} | msgspec.to_builtins(change) for change in changes],
        "impact": impact,
    }


def _summary(written: WrittenWorkbook) -> str:
    places = [str(SheetPlace(c.sheet, parse_area(c.range))) for c in written.changes]
    more = len(places) - MAX_LISTED_CHANGES
    listed = ", ".join(places[:MAX_LISTED_CHANGES]) + (f" and {more:,} more" if more > 0 else "")
    return f"{listed}. Formulas computed: {written.formulas_computed:,}."


TOOL = editing_tool(
    name="edit-excel",
    title="Edit a workbook",
    description=DESCRIPTION,
    arguments=EditExcelArguments,
    run=run,
)
