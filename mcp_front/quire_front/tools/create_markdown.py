"""The create-markdown tool."""

from quire_front.projects.citations import CitationRequest, verify_citations
from quire_front.tool import Call, Reply, Tool
from quire_front.writing.creating import CreateArguments, begin_creation, create_failure
from quire_front.writing.documents import Paragraphs, Tables, body_of, footnotes_of, now, run_job
from quire_front.writing.misread import refuse_flat_rows
from quire_model.presets import preset_named
from quire_model.writing import Properties, Supplies, WriteDocument, WrittenDocument
from quire_services.projects.placement import refuse_generic_title

DESCRIPTION = """\
Write a Markdown (.md) file: the title, then `content` as given. `paragraphs` and `citations` \
are as in create-doc."""


class CreateMarkdownArguments(CreateArguments, kw_only=True):
    title: str
    content: str | None = None
    paragraphs: Paragraphs = None
    tables: Tables = []  # noqa: RUF012 (msgspec copies the default)
    citations: tuple[CitationRequest, ...] = ()
    style_preset: str | None = None  # Clients pass it to every create tool.


async def run(call: Call, arguments: CreateMarkdownArguments) -> Reply:
    title = " ".join(arguments.title.split())
    refuse_generic_title(title)
    refuse_flat_rows(call.raw_arguments, arguments)
    body = body_of(arguments.content, arguments.paragraphs, arguments.tables)
    creation = await begin_creation(call, arguments, title=title, extension=".md")
    cited = await verify_citations(call.services, arguments.citations)
    job = WriteDocument(
        format="markdown",
        properties=Properties(title=title, description=arguments.description, created_at=now()),
        body=body,
        supplies=Supplies(footnotes=footnotes_of(cited)),
        preset=preset_named(None),
    )
    written = await run_job(call.services, job, WrittenDocument)
    warnings = list(written.warnings)
    if arguments.style_preset:
        warnings.append("Markdown has no styles, so stylePreset had no effect.")
    if arguments.dry_run:
        details = {
            "title": title,
            "paragraphCount": written.paragraph_count,
            "approximateContentLength": written.character_count,
        }
        return creation.preview(details, warnings)
    creation.describe(written.description)
    saved = await creation.save(written.data, citations=cited)
    return await creation.reply(saved, {}, warnings=warnings)


TOOL = Tool(
    name="create-markdown",
    title="Create a Markdown file",
    description=DESCRIPTION,
    arguments=CreateMarkdownArguments,
    run=run,
    failure=create_failure,
    read_only=False,
    destructive=True,
    idempotent=False,
    open_world=True,
)
