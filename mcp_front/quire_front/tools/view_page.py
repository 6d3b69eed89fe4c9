from typing import Annotated

from msgspec import Meta

from quire_front.tool import Arguments, Call, Reply, Tool, text_failure
from quire_model.errors import Code, QuireError
from quire_services.deadlines import in_time
from quire_services.documents.locating import anchor_of
from quire_services.reading.pictures import view


class ViewArguments(Arguments, kw_only=True):
    file_path: str | None = None
    page: Annotated[int, Meta(ge=1, le=2**31)] | None = None
    anchor: str | None = None
    highlight: Annotated[str, Meta(max_length=2000, description="Text to mark.")] | None = None
    password: str | None = None


async def run(call: Call, arguments: ViewArguments) -> Reply:
    anchor = anchor_of(arguments.file_path, arguments.anchor)
    if anchor is None:
        raise QuireError(Code.MISSING_SOURCE, "Give `filePath` with `page`, or `anchor`.")
    work = view(call.services, anchor, arguments.page, arguments.highlight, arguments.password)
    return Reply(*await in_time(call.services, work, call.progress))


TOOL = Tool(
    name="view-page",
    title="View a page",
    description=(
        "See a PDF or DOCX page, slide, image or sheet as a picture, for charts, scans or layout: "
        "filePath with page, or an anchor (a.pdf#p3.4 crops to that element)."
    ),
    arguments=ViewArguments,
    run=run,
    failure=text_failure,
)
