"""The create-doc tool."""

from collections.abc import Container
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta

from quire_front.arguments import json_in, parse_arguments
from quire_front.tool import Call, Reply
from quire_front.tools.shared.creating import DraftArguments, created_reply, creating_tool
from quire_model.errors import invalid_arguments
from quire_model.presets import PRESETS, color_of
from quire_model.requests import Design
from quire_model.writing import PAGE_TWIPS, Margins, Orientation, PageSetup, RunningText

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


class CreateDocArguments(DraftArguments, kw_only=True):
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
    from quire_services.editing.creating import create_document

    design = _design(arguments, given=call.raw_arguments)
    created = await create_document(call.services, arguments, arguments.draft(), design)
    written, preset, page, dna = created.written, created.preset, created.page, created.dna
    preview = {
        "title": created.placement.document.title,
        "paragraphCount": written.paragraph_count,
        "tableCount": written.table_count,
        "approximateContentLength": written.character_count,
        "stylePreset": preset.name,
        "hasHeader": page.header is not None,
        "hasFooter": page.footer is not None,
    }
    sources = created.saved and created.saved.sources
    details = {
        "stylePreset": preset.name,
        "styleReason": created.style_reason,
        "styleConfig": {
            "preset": preset.name,
            "description": preset.description,
            "font": preset.font,
            "paragraph": preset.paragraph,
            "table": preset.table,
        },
        "dnaApplied": dna.present,
        "header": page.header,
        "footer": page.footer,
        "memoriesApplied": len(dna.memories),
        "blueprintMatch": created.blueprint_match,
        "lineage": {"sourceCount": len(sources), "sources": sources} if sources else None,
    }
    notes = [f"Project memory: {memory}" for memory in dna.memories]
    return await created_reply(
        call, arguments, created, preview=preview, details=details, notes=notes
    )


def _design(arguments: CreateDocArguments, given: Container[str]) -> Design:
    """A header or footer that is given empty turns off that of the DNA."""
    sizes = {size.lower(): size for size in PAGE_TWIPS}
    size = sizes.get((arguments.page_size or "").strip().lower())
    if arguments.page_size and size is None:
        raise invalid_arguments(f"pageSize is one of {', '.join(PAGE_TWIPS)}")
    return Design(
        format=arguments.format,
        preset=arguments.style_preset,
        style=arguments.style,
        table_header_fill=arguments.table_header_fill,
        template=arguments.template,
        contents=arguments.toc,
        page=PageSetup(
            size=size,
            orientation=arguments.orientation,
            margins=parse_arguments(arguments.margins or {}, Margins, "margins."),
            background=color_of(arguments.background_color) if arguments.background_color else None,
        ),
        header=_running(arguments.header, "header", "left") if "header" in given else UNSET,
        footer=_running(arguments.footer, "footer", "center") if "footer" in given else UNSET,
        blueprint=arguments.blueprint,
    )


def _running(given: Running, name: str, alignment: str) -> RunningText | None:
    decoded = json_in(given)
    values = decoded if isinstance(decoded, dict) else {"text": given}
    values = {key: value for key, value in values.items() if value}
    if not values.get("text") and not any(
        isinstance(values[key], str) for key in values.keys() - {"alignment", "color"}
    ):
        return None
    color = color_of(str(values.get("color", "666666")))
    return parse_arguments(
        {"alignment": alignment, **values, "color": color}, RunningText, f"{name}."
    )


TOOL = creating_tool(
    name="create-doc",
    title="Create a Word document or PDF",
    description=DESCRIPTION,
    arguments=CreateDocArguments,
    run=run,
)
