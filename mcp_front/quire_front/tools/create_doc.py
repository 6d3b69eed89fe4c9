"""The create-doc tool."""

import asyncio
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from quire_front.arguments import parse_arguments
from quire_front.projects import project_of
from quire_front.projects.citations import CitationRequest, verify_citations
from quire_front.tool import Call, Reply, Tool, json_reply
from quire_front.writing.creating import CreateArguments, Creation, begin_creation, create_failure
from quire_front.writing.documents import (
    Paragraphs,
    Tables,
    body_of,
    invalid,
    json_in,
    now,
    preset_of,
    read_input,
    run_job,
    supplies_for,
)
from quire_front.writing.misread import refuse_flat_rows
from quire_model.errors import QuireError
from quire_model.presets import PRESETS, Preset, color_of
from quire_model.writing import (
    PAGE_TWIPS,
    Margins,
    Orientation,
    PageSetup,
    Properties,
    RunningText,
    WriteDocument,
    WrittenDocument,
)
from quire_services.projects.outline import Heading
from quire_services.projects.placement import refuse_generic_title
from quire_services.projects.records import Citation
from quire_services.projects.styling import Banner, Dna, StyleChoice, choose_style

DESCRIPTION = (
    "Write a styled Word document, or a PDF with `format`, under a specific `title`. Give the "
    "body as Markdown in `content`: headings, lists, tables, code, [^key] footnotes, "
    "![caption](local.png){width=50%}, [text]{color=RED}, [OK]{badge=GREEN}, \\pagebreak; a table "
    "with an empty header row is an info table. `paragraphs` takes Markdown strings or "
    "{text,headingLevel,bold,italics,underline,alignment,color}. Each of `citations` (an anchor "
    "and its exact quote), used as [^key], is verified and becomes a footnote. To change a file, "
    "use edit-doc."
)

Running = Annotated[dict[str, Any] | str | None, Meta(description="{text,alignment,color}")]


class CreateDocArguments(CreateArguments, kw_only=True):
    title: str
    content: str | None = None
    paragraphs: Paragraphs = None
    tables: Tables = []  # noqa: RUF012 (msgspec copies the default)
    citations: tuple[CitationRequest, ...] = ()
    format: Literal["docx", "pdf"] | None = None
    style_preset: Annotated[str | None, Meta(description=", ".join(PRESETS))] = None
    style: Annotated[
        dict[str, Any] | None,
        Meta(description="Overrides, e.g. {font:{family,size},heading1:{color}}"),
    ] = None
    template: Annotated[
        str | None,
        Meta(description="A .docx or .dotx whose styles, headers and page setup to keep"),
    ] = None
    toc: Annotated[bool, Meta(description="Table of contents")] = False
    header: Running = None
    footer: Annotated[Running, Meta(description="Likewise; {current} and {total} are pages")] = None
    page_size: Annotated[str | None, Meta(description=", ".join(PAGE_TWIPS))] = None
    orientation: Orientation | None = None
    margins: Annotated[
        dict[str, Any] | None, Meta(description="{top,bottom,left,right}, 1440 an inch")
    ] = None
    background_color: str | None = None
    table_header_fill: str | None = None
    blueprint: str | None = None


async def run(call: Call, arguments: CreateDocArguments) -> Reply:
    title, project = " ".join(arguments.title.split()), project_of(call.services)
    refuse_generic_title(title)
    extension = f".{_format(arguments)}"
    creation = await begin_creation(
        call, arguments, title=title, extension=extension, unique_title=True
    )
    dna = await asyncio.to_thread(project.dna.load)
    category = creation.placement.category
    refuse_flat_rows(call.raw_arguments, arguments)
    warnings = list(dna.warnings)
    choice = choose_style(arguments.style_preset, arguments.tags or (), category, dna)
    preset = _preset(arguments, choice, warnings)
    cited = await verify_citations(call.services, arguments.citations)
    job = await _job(call, arguments, title, preset, dna, cited)
    written = await run_job(call.services, job, WrittenDocument)
    warnings += written.warnings

    headings = [Heading(heading.level, heading.text) for heading in written.headings]
    if arguments.blueprint:
        validation = await asyncio.to_thread(
            project.blueprints.validate, arguments.blueprint, title, headings, written.table_count
        )
        if not validation.valid:
            failure = {"success": False, "error": "BLUEPRINT_MISMATCH"}
            details = {"blueprintValidation": validation, "message": validation.summary()}
            return json_reply(failure | details, is_error=True)
        warnings += [warning.message for warning in validation.warnings]
    if arguments.dry_run:
        return _preview(creation, job, written, warnings)

    match = await asyncio.to_thread(project.blueprints.best_match, headings)
    creation.describe(written.description)
    saved = await creation.save(written.data, citations=cited, take_reads=True)
    warnings += await _record_usage(call, category, preset, headings)
    sources = {"sourceCount": len(saved.sources), "sources": saved.sources}
    result = {
        "stylePreset": preset.name,
        "styleReason": "The template's own styles" if arguments.template else choice.reason,
        "styleConfig": _style_config(preset),
        "dnaApplied": dna.present,
        "header": job.page.header,
        "footer": job.page.footer,
        "memoriesApplied": len(dna.memories),
        "blueprintMatch": match,
        "lineage": sources if saved.sources else None,
    }
    memories = [f"Project memory: {memory}" for memory in dna.memories]
    return await creation.reply(saved, result, notes=memories, warnings=warnings)


def _format(arguments: CreateDocArguments) -> Literal["docx", "pdf"]:
    is_pdf_path = (arguments.output_path or "").lower().endswith(".pdf")
    chosen = arguments.format or ("pdf" if is_pdf_path else "docx")
    if chosen == "pdf" and arguments.template:
        raise invalid("A Word template cannot shape a PDF. Drop `template` or `format`")
    return chosen


def _preset(arguments: CreateDocArguments, choice: StyleChoice, warnings: list[str]) -> Preset:
    preset = preset_of(arguments.style_preset or choice.preset, arguments.style, warnings)
    if arguments.template and (arguments.style or arguments.style_preset):
        warnings.append("The template's styles were kept: the preset only fills those it lacks.")
    if not arguments.table_header_fill:
        return preset
    return preset.with_header_fill(color_of(arguments.table_header_fill))


async def _job(
    call: Call,
    arguments: CreateDocArguments,
    title: str,
    preset: Preset,
    dna: Dna,
    cited: list[Citation],
) -> WriteDocument:
    services, template = call.services, None
    body = body_of(arguments.content, arguments.paragraphs, arguments.tables)
    if arguments.template:
        limit = services.settings.max_document_bytes
        template = await read_input(services, arguments.template, "template", limit)
    return WriteDocument(
        format=_format(arguments),
        properties=Properties(
            title=title,
            description=arguments.description,
            keywords=tuple(arguments.tags or ()),
            created_at=now(),
        ),
        body=body,
        supplies=await supplies_for(services, [body], cited),
        preset=preset,
        page=_page(call, arguments, Dna() if template else dna),  # A template has its own headers.
        contents=arguments.toc,
        template=template,
    )


def _page(call: Call, arguments: CreateDocArguments, dna: Dna) -> PageSetup:
    passed = call.raw_arguments
    usual_footer = Banner("{current} / {total}", "center") if _format(arguments) == "pdf" else None
    header = arguments.header if "header" in passed else dna.header
    footer = arguments.footer if "footer" in passed else dna.footer or usual_footer
    sizes = {size.lower(): size for size in PAGE_TWIPS}
    size = sizes.get((arguments.page_size or "").strip().lower())
    if arguments.page_size and size is None:
        raise invalid(f"pageSize is one of {', '.join(PAGE_TWIPS)}")
    return PageSetup(
        size=size,
        orientation=arguments.orientation,
        margins=parse_arguments(arguments.margins or {}, Margins, "margins."),
        header=_running(header, "header", "left"),
        footer=_running(footer, "footer", "center"),
        background=color_of(arguments.background_color) if arguments.background_color else None,
    )


def _running(
    given: dict[str, Any] | str | Banner | None, name: str, alignment: str
) -> RunningText | None:
    values = msgspec.to_builtins(given) or {}
    if isinstance(values, str):
        decoded = json_in(values)
        values = decoded if isinstance(decoded, dict) else {"text": values}
    values = {key: value for key, value in values.items() if value}
    if not values.get("text") and not any(
        isinstance(values[key], str) for key in values.keys() - {"alignment", "color"}
    ):
        return None
    color = color_of(str(values.get("color", "666666")))
    return parse_arguments(
        {"alignment": alignment, **values, "color": color}, RunningText, f"{name}."
    )


def _preview(
    creation: Creation, job: WriteDocument, written: WrittenDocument, warnings: list[str]
) -> Reply:
    details = {
        "title": job.properties.title,
        "paragraphCount": written.paragraph_count,
        "tableCount": written.table_count,
        "approximateContentLength": written.character_count,
        "stylePreset": job.preset.name,
        "hasHeader": job.page.header is not None,
        "hasFooter": job.page.footer is not None,
    }
    return creation.preview(details, warnings)


async def _record_usage(
    call: Call, category: str | None, preset: Preset, headings: list[Heading]
) -> list[str]:
    """Return warnings: the document is written by now, so this must not fail the call."""
    overrides = [key for key in ("stylePreset", "header", "footer") if call.raw_arguments.get(key)]
    record = project_of(call.services).dna.record_usage
    try:
        await asyncio.to_thread(
            record, category=category, preset=preset.name, headings=headings, overrides=overrides
        )
    except QuireError as error:
        return [f"The project's usage was not updated. {error.message}"]
    return []


def _style_config(preset: Preset) -> dict[str, Any]:
    return {
        "preset": preset.name,
        "description": preset.description,
        "font": preset.font,
        "paragraph": preset.paragraph,
        "table": preset.table,
    }


TOOL = Tool(
    name="create-doc",
    title="Create a Word document or PDF",
    description=DESCRIPTION,
    arguments=CreateDocArguments,
    run=run,
    failure=create_failure,
    read_only=False,
    destructive=True,
    idempotent=False,
    open_world=True,
)
