"""create-excel: a new workbook."""

import asyncio
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from quire_front.projects import project_of
from quire_front.tool import Call, Reply, Tool
from quire_front.writing.creating import CreateArguments, begin_creation, create_failure
from quire_front.writing.documents import warn_of_preset
from quire_front.writing.misread import refuse_flat_rows
from quire_front.writing.workbooks import refuse_generic_sheet_name, run_workbook_job
from quire_model.workbooks import SheetSpec, SheetStyle, Theme, WriteWorkbook, theme_of

DESCRIPTION = (
    "Create a styled Excel workbook. Give each sheet a specific `name`, not Sheet1 or Data. Row 1 "
    "of `data` is the header. A cell is a number, boolean, null, text (always literal, even "
    '"=A1" or "2026-03-31") or an object with one of {"formula":"=B2*C2"}, {"date":"2026-03-31"}, '
    '{"value":0.25}, plus format ("0.0%"), bold, color, fill. Formulas are computed. '
    "columnFormats maps a header to a number format. table:true adds a filterable table named "
    "after the sheet. Presets: minimal, professional, business, technical, legal, casual, "
    "colorful, claude-like. To change a workbook use edit-excel."
)


class CreateExcelArguments(CreateArguments, kw_only=True):
    sheets: Annotated[list[SheetSpec], Meta(min_length=1, max_length=1000)]
    title: str | None = None
    style_preset: str | None = None
    style: SheetStyle | None = None


async def run(call: Call, arguments: CreateExcelArguments) -> Reply:
    refuse_flat_rows(call.raw_arguments, arguments)
    for sheet in arguments.sheets:
        refuse_generic_sheet_name(sheet.name)
    title = (arguments.title or "").strip() or " + ".join(s.name for s in arguments.sheets)
    creation = await begin_creation(
        call, arguments, title=title, extension=".xlsx", classify_description=True
    )
    dna = await asyncio.to_thread(project_of(call.services).dna.load)
    style = arguments.style or SheetStyle()
    theme = theme_of(arguments.style_preset or dna.preset, style)
    preset = theme.preset.name
    job = WriteWorkbook(
        sheets=arguments.sheets,
        preset=preset,
        style=style,
        title=title,
        description=arguments.description or "",
    )
    written = await run_workbook_job(call.services, job)  # A dry run meets the same errors.
    warnings = [*warn_of_preset(arguments.style_preset), *written.warnings, *dna.warnings]
    sheets = msgspec.to_builtins(written.sheets)
    if arguments.dry_run:
        details = {"sheets": sheets, "totalSheets": len(sheets), "stylePreset": preset}
        return creation.preview(details, warnings)
    saved = await creation.save(written.data)
    details = {
        "stylePreset": preset,
        "styleConfig": _style_config(theme),
        "formulasComputed": written.formulas_computed,
    }
    return await creation.reply(saved, details, warnings=warnings)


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


TOOL = Tool(
    name="create-excel",
    title="Create a workbook",
    description=DESCRIPTION,
    arguments=CreateExcelArguments,
    run=run,
    failure=create_failure,
    read_only=False,
    destructive=True,
    idempotent=False,
    open_world=True,
)
