"""edit-excel: change a workbook in place."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from quire_front.arguments import parse_arguments
from quire_front.tool import Call, Reply, Tool, json_failure
from quire_front.writing.documents import invalid, warn_of_preset
from quire_front.writing.editing import EditArguments, editing
from quire_front.writing.misread import check_parsed
from quire_front.writing.workbooks import run_workbook_job
from quire_model.anchors import SheetPlace, parse_area
from quire_model.workbooks import (
    AppendRows,
    AppendSheet,
    CellEdit,
    EditWorkbook,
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
Edit an .xlsx in place, keeping its charts, styles and all else; dependent formulas are \
recomputed. set-cells takes `cells`: each a range ("B2", "Plan!A1:C2") with one `value` (null \
empties; a formula is copied as in Excel) or `values` rows. append-rows takes sheetName and rows; \
append-sheet sheetData; replace-sheet sheetName and sheetData. preview lists the sheets, and tries \
any of these without saving. Cells, sheetData ({name,data,...}) and style are as in create-excel. \
New cells take the file's look unless stylePreset is given."""

MAX_LISTED_CHANGES = 20
# Declared in full by create-excel. Repeating that here would cost every client the tokens.
Undeclared = dict[str, Any]


class EditExcelArguments(EditArguments, kw_only=True):
    action: Literal["set-cells", "append-rows", "append-sheet", "replace-sheet", "preview"]
    sheet_name: str | None = None
    cells: Annotated[list[CellEdit], Meta(max_length=10_000)] | None = None
    rows: Rows | None = None
    sheet_data: Undeclared | None = None
    style_preset: str | None = None
    style: Undeclared | None = None
    dry_run: bool = False


async def run(call: Call, arguments: EditExcelArguments) -> Reply:
    change = _requested_edit(arguments)
    style = parse_arguments(arguments.style or {}, SheetStyle)
    warnings = _unheeded(call, arguments, change, style)
    async with editing(call, arguments) as edit:
        job = EditWorkbook(
            source=edit.source, edit=change, preset=arguments.style_preset, style=style
        )
        written = await run_workbook_job(call.services, job)
        warnings += written.warnings
        if arguments.dry_run or arguments.action == "preview" or change is None:
            return edit.preview(_preview(change, written) | {"warnings": warnings})
        saved = await edit.save(written.data)
    details = _details(change, written) | {"formulasComputed": written.formulas_computed}
    return edit.reply(saved, arguments.action, details, f"Wrote {_summary(written)}", warnings)


def _unheeded(
    call: Call, arguments: EditExcelArguments, change: WorkbookEdit | None, style: SheetStyle
) -> list[str]:
    spec = change.spec if isinstance(change, AppendSheet | ReplaceSheet) else None
    parsed = msgspec.structs.replace(arguments, sheet_data=spec, style=style)
    warnings = check_parsed(call.raw_arguments, parsed) + warn_of_preset(arguments.style_preset)
    if sum(map(bool, (arguments.cells, arguments.rows, arguments.sheet_data))) > 1:
        warnings.append("An action takes one of cells, rows and sheetData: the rest had no effect.")
    if isinstance(change, ReplaceSheet) and change.spec.name not in ("", change.sheet):
        warnings.append("replace-sheet keeps the sheet's name, so sheetData.name had no effect.")
    return warnings


def _requested_edit(arguments: EditExcelArguments) -> WorkbookEdit | None:
    action, sheet = arguments.action, arguments.sheet_name
    if action == "preview":
        if arguments.sheet_data is not None:
            action = "replace-sheet" if sheet else "append-sheet"
        elif arguments.cells or arguments.rows:
            action = "set-cells" if arguments.cells else "append-rows"
        else:
            return None

    def needed(name: str, value: T | None) -> T:
        if not value:
            raise invalid(f"{action} needs `{name}`, and not an empty one")
        return value

    if action == "set-cells":
        return SetCells(sheet, needed("cells", arguments.cells))
    if action == "append-rows":
        return AppendRows(needed("sheetName", sheet), needed("rows", arguments.rows))
    spec = parse_arguments(needed("sheetData", arguments.sheet_data), SheetSpec)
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


TOOL = Tool(
    name="edit-excel",
    title="Edit a workbook",
    description=DESCRIPTION,
    arguments=EditExcelArguments,
    run=run,
    failure=json_failure,
    read_only=False,
    destructive=True,
    idempotent=False,
)
