"""A place of a document as a picture that a model can read."""

from quire_model.anchors import Anchor
from quire_model.errors import Code, QuireError
from quire_model.formats import require_format
from quire_model.geometry import Box
from quire_model.jobs import Picture, RenderPage
from quire_model.places import PagePlace
from quire_services.documents import Document
from quire_services.documents.locating import locate, name_of
from quire_services.runtime import Services

PAGE_PIXELS = 1568  # Models scale a longer side down to this. Letter paper gets 142 dpi.
CROP_PIXELS_PER_POINT = 3
MIN_CROP_PIXELS = 300
CROP_MARGIN_PT = 8.0
MAX_PICTURE_BYTES = 660_000  # Under 900 KB in base64, as it travels.


async def view(
    services: Services,
    anchor: Anchor,
    page: int | None,
    highlight: str | None,
    password: str | None,
) -> tuple[str, Picture]:
    """Return what the picture shows, in words, and the picture."""
    source = await locate(services, anchor.path)
    if not require_format(source.name).can_render:
        raise QuireError(
            Code.UNSUPPORTED_FORMAT, "This file has no pages to show. Use read-doc for it."
        )
    place = anchor.place if isinstance(anchor.place, PagePlace) else PagePlace(page or 1)
    if page not in (None, place.page):
        raise QuireError(
            Code.INVALID_SELECTION, "`page` and `anchor` name different pages. Give one."
        )
    async with services.library.open(source, password) as document:
        crop = await _crop(document, place)
        pixels = int(CROP_PIXELS_PER_POINT * max(crop.width, crop.height)) if crop else PAGE_PIXELS
        job = RenderPage(
            page=place.page,
            max_dimension=min(max(pixels, MIN_CROP_PIXELS), PAGE_PIXELS),
            crop=crop,
            max_bytes=MAX_PICTURE_BYTES,
            highlight=highlight or None,
        )
        picture = await document.render(job)
        page_count = document.info.part_count
    name = await name_of(services, source)
    lines = [f"[{name}#{place}] Page {place.page} of {page_count}."]
    if place.element and crop is None:
        lines.append("The element has no usable position, so the whole page is shown.")
    if highlight:
        count = picture.highlight_count
        lines.append(
            f"Marked in {count} place(s)." if count else "The text to mark was not found here."
        )
    return "\n".join(lines), picture


async def _crop(document: Document, place: PagePlace) -> Box | None:
    if place.element is None:
        return None
    (page,) = await document.read([place.page])
    if place.element > len(page.content):
        raise QuireError(
            Code.PLACE_NOT_FOUND,
            f"There is nothing at {place}: the page has {len(page.content)} element(s).",
        )
    box = page.content[place.element - 1].box
    return box.grown(CROP_MARGIN_PT).intersection(page.page.box) if box and page.page else None
