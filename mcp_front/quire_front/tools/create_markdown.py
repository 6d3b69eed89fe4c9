"""The create-markdown tool."""

from quire_front.tool import Call, Reply
from quire_front.tools.shared.creating import DraftArguments, created_reply, creating_tool

DESCRIPTION = """\
Write a Markdown (.md) file: the title, then `content` as given. `paragraphs` and `citations` \
are as in create-doc."""


class CreateMarkdownArguments(DraftArguments, kw_only=True):
    style_preset: str | None = None  # Clients pass it to every create tool.


async def run(call: Call, arguments: CreateMarkdownArguments) -> Reply:
    from quire_services.editing.creating import create_markdown

    created = await create_markdown(call.services, arguments, arguments.draft())
    if arguments.style_preset:
        created.warnings.append("Markdown has no styles, so stylePreset had no effect.")
    preview = {
        "title": created.placement.document.title,
        "paragraphCount": created.written.paragraph_count,
        "approximateContentLength": created.written.character_count,
    }
    return await created_reply(call, arguments, created, preview=preview, details={})


TOOL = creating_tool(
    name="create-markdown",
    title="Create a Markdown file",
    description=DESCRIPTION,
    arguments=CreateMarkdownArguments,
    run=run,
)
