from typing import Annotated

from msgspec import Meta

from quire_front.reading.sources import anchor_of, locate, name_of
from quire_front.tool import Arguments, Call, Reply, Tool
from quire_model.errors import Code, QuireError
from quire_model.formats import require_format
from quire_model.geometry import Box
from quire_model.jobs import RenderPage
from quire_model.places import PagePlace
from quire_services.deadlines import in_time
from quire_services.documents import PdfDocument, Source

PAGE_PIXELS = 1568  # Models scale a longer side down to this. Letter paper gets 142 dpi.
CROP_PIXELS_PER_POINT = 3
MIN_CROP_PIXELS = 300
CROP_MARGIN_PT = 8.0
MAX_PICTURE_BYTES = 660_000  # Under 900 KB in base64, as it travels.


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
    source = await locate(call.services, anchor.path)
    if not require_format(source.name).can_render:
        raise QuireError(
            Code.UNSUPPORTED_FORMAT, "Only a PDF has pages to show. Use read-doc for this file."
        )
    place = anchor.place if isinstance(anchor.place, PagePlace) else PagePlace(arguments.page or 1)
    if arguments.page not in (None, place.page):
        raise QuireError(
            Code.INVALID_SELECTION, "`page` and `anchor` name different pages. Give one."
        )
    return await in_time(call.services, _view(call, arguments, source, place), call.progress)


async def _view(call: Call, arguments: ViewArguments, source: Source, place: PagePlace) -> Reply:
    async with call.services.library.open_pdf(source, arguments.password) as pdf:
        crop = await _crop(pdf, place)
        pixels = int(CROP_PIXELS_PER_POINT * max(crop.width, crop.height)) if crop else PAGE_PIXELS
        job = RenderPage(
            page=place.page,
            max_dimension=min(max(pixels, MIN_CROP_PIXELS), PAGE_PIXELS),
            crop=crop,
            max_bytes=MAX_PICTURE_BYTES,
            highlight=arguments.highlight or None,
        )
        picture = await pdf.render(job)
        page_count = pdf.info.page_count
    name = await name_of(call.services, source)
    lines = [f"[{name}#{place}] Page {place.page} of {page_count}."]
    if place.element and crop is None:
        lines.append("The element has no usable position, so the whole page is shown.")
    if arguments.highlight:
        count = picture.highlight_count
        lines.append(
            f"Marked in {count} place(s)." if count else "The text to mark was not found here."
        )
    return Reply("\n".join(lines), picture)


async def _crop(pdf: PdfDocument, place: PagePlace) -> Box | None:
    if place.element is None:
        return None
    (page,) = await pdf.pages([place.page])
    if place.element > len(page.body):
        raise QuireError(
            Code.PLACE_NOT_FOUND,
            f"There is nothing at {place}: the page has {len(page.body)} element(s).",
        )
    box = page.body[place.element - 1].box
    return box and box.grown(CROP_MARGIN_PT).intersection(Box(0, 0, page.width, page.height))


TOOL = Tool(
    name="view-page",
    title="View a page",
    description=(
        "See a PDF page as a picture, for charts, scans, signatures or layout: filePath with page, "
        "or an anchor (a.pdf#p3.4 crops to that element)."
    ),
    arguments=ViewArguments,
    run=run,
)
