from quire_front.tool import Arguments, Call, Reply
from quire_front.tools.shared.bodies import Paragraphs, Tables, body_of
from quire_front.tools.shared.creating import created_reply, creating_tool
from quire_model.requests import DraftRequest

DESCRIPTION = """\
Write a Markdown (.md) file: the title, then `content` as given. `paragraphs` and `citations` \
are as in create-doc."""


class CreateMarkdownArguments(DraftRequest, Arguments, kw_only=True):
    content: str | None = None
    paragraphs: Paragraphs = None
    tables: Tables = []  # noqa: RUF012 (msgspec copies the default)
    style_preset: str | None = None  # Clients pass it to every create tool.


async def run(call: Call, arguments: CreateMarkdownArguments) -> Reply:
    from quire_services.editing.creating import create_markdown

    body = body_of(arguments.content, arguments.paragraphs, arguments.tables)
    created = await create_markdown(call.services, arguments, body)
    if arguments.style_preset:
        created.warnings.append("Markdown has no styles, so stylePreset had no effect.")
    preview = {
        "title": created.placement.document.title,
        "paragraphCount": created.written.paragraph_count,
        "approximateContentLength": created.written.character_count,
    }
    return created_reply(call, arguments, created, preview=preview, details={})


TOOL = creating_tool(
    name="create-markdown",
    title="Create a Markdown file",
    description=DESCRIPTION,
    arguments=CreateMarkdownArguments,
    run=run,
)
