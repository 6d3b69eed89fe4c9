import asyncio

from quire_front.tool import Arguments, Call, Reply, Tool, json_reply


class DetectFormat(Arguments, kw_only=True):
    user_query: str
    title: str = ""
    content: str = ""


async def run(call: Call, arguments: DetectFormat) -> Reply:
    from quire_services.projects.format_advice import advise

    return json_reply(
        await asyncio.to_thread(advise, arguments.user_query, arguments.title, arguments.content)
    )


TOOL = Tool(
    name="detect-format",
    title="Choose a format",
    description="Suggest Markdown, Word or Excel, and the create tool, when the user named none.",
    arguments=DetectFormat,
    run=run,
)
