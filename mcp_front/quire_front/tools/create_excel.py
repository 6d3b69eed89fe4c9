from typing import Any

from quire_front.tool import Arguments, Call, Reply
from quire_front.tools.shared.creating import created_reply, creating_tool
from quire_model.requests import WorkbookRequest
from quire_model.workbooks import Theme

DESCRIPTION = (
    "Create a styled Excel workbook. Give each sheet a specific `name`, not Sheet1 or Data. Row 1 "
    "of `data` is the header. A cell is a number, boolean, null, text (always literal, even "
    '"=A1" or "2026-03-31") or an object with one of {"formula":"=B2*C2"}, {"date":"2026-03-31"}, '
    '{"value":0.25}, plus format ("0.0%"), bold, color, fill. Formulas are computed. '
    "columnFormats maps a header to a number format. table:true adds a filterable table named "
    "after the sheet. Presets: minimal, professional, business, technical, legal, casual, "
    "colorful, claude-like. To change a workbook use edit-excel."
)


class CreateExcelArguments(WorkbookRequest, Arguments):
    pass


async def run(call: Call, arguments: CreateExcelArguments) -> Reply:
    from quire_services.editing.creating import create_workbook

    created = await create_workbook(call.services, arguments)
    sheets, preset = created.written.sheets, created.theme.preset.name
    preview = {"sheets": sheets, "totalSheets": len(sheets), "stylePreset": preset}
    details = {
        "stylePreset": preset,
        "styleConfig": _style_config(created.theme),
        "formulasComputed": created.written.formulas_computed,
    }
    return created_reply(call, arguments, created, preview=preview, details=details)


def _style_config(theme: Theme) -> dict[str, Any]:
    body, header = theme.body, theme.header
    return {
        "preset": theme.preset.name,
        "description": theme.preset.description,
        "font": {"family": body.family, "size": body.size, "color": body.color},
        "header": {
            "bold": header.bold,
            "size": header.size,
            "color": header.color,
            "background": header.background,
        },
        "zebraColor": theme.zebra_color,
    }


TOOL = creating_tool(
    name="create-excel",
    title="Create a workbook",
    description=DESCRIPTION,
    arguments=CreateExcelArguments,
    run=run,
)
