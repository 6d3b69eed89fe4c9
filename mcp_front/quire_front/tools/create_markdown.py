"""The create-markdown tool."""

from quire_front.projects.citations import CitationRequest, verify_citations
from quire_front.tool import Call, Reply, Tool
from quire_front.writing.creating import CreateArguments, begin_creation, create_failure
from quire_front.writing.documents import Paragraphs, body_of, footnotes_of, now, run_job
from quire_front.writing.misread import check_parsed
from quire_model.presets import preset_named
from quire_model.writing import Properties, Supplies, WriteDocument, WrittenDocument
from quire_workspace.placement import refuse_generic_title

DESCRIPTION = """\
Write a Markdown (.md) file: the title, then `content` as given. `paragraphs` and `citations` \
are as in create-doc."""


class CreateMarkdownArguments(CreateArguments, kw_only=True):
    title: str
    content: str | None = None
    paragraphs: Paragraphs = None
    citations: tuple[CitationRequest, ...] = ()


async def run(call: Call, arguments: CreateMarkdownArguments) -> Reply:
    title, given = " ".join(arguments.title.split()), dict(call.raw_arguments)
    refuse_generic_title(title)
    tables = given.pop("tables", None) or ()  # Not declared, but never dropped.
    warnings = check_parsed(given, arguments)
    body = body_of(arguments.content, arguments.paragraphs, tables, warnings)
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
    warnings += written.warnings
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
    idempotent=False,
    open_world=True,
)
