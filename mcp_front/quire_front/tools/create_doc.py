from typing import Annotated, Any

from msgspec import Meta

from quire_front.arguments import json_in, parse_arguments
from quire_front.tool import Arguments, Call, Reply
from quire_front.tools.shared.bodies import Paragraphs, Tables, body_of
from quire_front.tools.shared.creating import created_reply, creating_tool
from quire_model.errors import invalid_arguments
from quire_model.presets import color_of
from quire_model.requests import DocumentRequest
from quire_model.writing import PAGE_TWIPS, Margins, Orientation, PageSetup, RunningText

DESCRIPTION = (
    "Write a styled Word document, or a PDF with `format`, under a specific `title`. Give the "
    "body as Markdown in `content`: headings, lists, tables, code, [^key] footnotes, "
    "![caption](local.png){width=50%}, [text]{color=RED}, [OK]{badge=GREEN}, \\pagebreak; a table "
    "with an empty header row is an info table; a ```chart fence holds `type: column`, `title: …` "
    "and a table. `paragraphs` takes Markdown strings or "
    "{text,headingLevel,bold,italics,underline,alignment,color}. Each of `citations` (an anchor "
    "and its exact quote), used as [^key], is verified and becomes a footnote. To change a file, "
    "use edit-doc."
)

Running = Annotated[dict[str, Any] | str | None, Meta(description="{text,alignment,color}")]


class CreateDocArguments(DocumentRequest, Arguments, kw_only=True):
    content: str | None = None
    paragraphs: Paragraphs = None
    tables: Tables = []  # noqa: RUF012 (msgspec copies the default)
    header: Running = None
    footer: Annotated[Running, Meta(description="Likewise; {current} and {total} are pages")] = None
    page_size: Annotated[str | None, Meta(description=", ".join(PAGE_TWIPS))] = None
    orientation: Orientation | None = None
    margins: Annotated[
        dict[str, Any] | None, Meta(description="{top,bottom,left,right}, 1440 an inch")
    ] = None
    background_color: str | None = None


async def run(call: Call, arguments: CreateDocArguments) -> Reply:
    from quire_services.editing.creating import create_document

    body = body_of(arguments.content, arguments.paragraphs, arguments.tables)
    # A header or footer that is passed, even an empty one, turns off that of the DNA.
    fixed = call.raw_arguments.keys() & {"header", "footer"}
    created = await create_document(call.services, arguments, body, _page(arguments), fixed)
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
    return created_reply(call, arguments, created, preview=preview, details=details, notes=notes)


def _page(arguments: CreateDocArguments) -> PageSetup:
    sizes = {size.lower(): size for size in PAGE_TWIPS}
    size = sizes.get((arguments.page_size or "").strip().lower())
    if arguments.page_size and size is None:
        raise invalid_arguments(f"pageSize is one of {', '.join(PAGE_TWIPS)}")
    return PageSetup(
        size=size,
        orientation=arguments.orientation,
        margins=parse_arguments(arguments.margins or {}, Margins, "margins."),
        header=_running(arguments.header, "header", "left"),
        footer=_running(arguments.footer, "footer", "center"),
        background=color_of(arguments.background_color) if arguments.background_color else None,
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
