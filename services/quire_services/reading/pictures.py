"""A place of a document as a picture that a model can read."""

from quire_model.anchors import Anchor
from quire_model.elements import Figure
from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_model.jobs import Picture, RenderPage, RenderPlace
from quire_model.places import PagePlace, SheetPlace, covers
from quire_services.documents import Document
from quire_services.documents.locating import locate, name_of
from quire_services.runtime import Services

PAGE_PIXELS = 1568  # Models scale a longer side down to this. Letter paper gets 142 dpi.
CROP_PIXELS_PER_POINT = 3
MIN_CROP_PIXELS = 300
CROP_MARGIN_PT = 8.0
MAX_PICTURE_BYTES = 660_000  # Under 900 KB in base64, as it travels.
MAX_DRAWN_PARTS = 4
_LAYOUTS = {
    "file": [],
    "own": ["The layout is Quire's and may differ from Office's, so cite anchors, not its pages."],
    "plain": ["The layout is Quire's: the content is drawn plainly, without the file's own look."],
}


async def view(
    services: Services,
    anchor: Anchor,
    page: int | None,
    highlight: str | None,
    password: str | None,
) -> tuple[str, Picture]:
    """Return what the picture shows, in words, and the picture."""
    source = await locate(services, anchor.path, password)
    name = await name_of(services, source)
    async with services.library.open(source, password) as document:
        place = anchor.place and document.spelled_as_stored(anchor.place)
        show = _view_page if document.format.has_pages else _view_place
        lines, picture = await show(document, Anchor(name, place), page, highlight or None)
    lines += _LAYOUTS[picture.layout]
    if highlight:
        count = picture.highlight_count
        lines.append(
            f"Marked in {count} place(s)." if count else "The text to mark was not found here."
        )
    return "\n".join(lines), picture


async def _view_page(
    document: Document, anchor: Anchor, page: int | None, highlight: str | None
) -> tuple[list[str], Picture]:
    place = anchor.place if isinstance(anchor.place, PagePlace) else PagePlace(page or 1)
    if page not in (None, place.page):
        raise QuireError(
            Code.INVALID_SELECTION, "`page` and `anchor` name different pages. Give one."
        )
    crop = await _crop(document, place)
    pixels = int(CROP_PIXELS_PER_POINT * max(crop.width, crop.height)) if crop else PAGE_PIXELS
    job = RenderPage(
        page=place.page,
        max_dimension=min(max(pixels, MIN_CROP_PIXELS), PAGE_PIXELS),
        crop=crop,
        max_bytes=MAX_PICTURE_BYTES,
        highlight=highlight,
    )
    lines = [f"[{Anchor(anchor.path, place)}] Page {place.page} of {document.info.part_count}."]
    if place.element and crop is None:
        lines.append("The element has no usable position, so the whole page is shown.")
    return lines, await document.render(job)


async def _view_place(
    document: Document, anchor: Anchor, page: int | None, highlight: str | None
) -> tuple[list[str], Picture]:
    place, info = anchor.place, document.info
    if place is None and info.sheets:
        place = SheetPlace(min(info.sheets, key=lambda sheet: sheet.hidden).name)
    numbers = info.parts_at(place) if place else []
    entries = [
        entry
        for part in await document.read(numbers[:MAX_DRAWN_PARTS])
        for entry in part.body
        if place and covers(place, entry.place)
    ]
    if place and not entries:
        raise document.nothing_at(place)
    has_picture = any(isinstance(it.element, Figure) and it.element.name for it in entries)
    if not (document.format.can_render or has_picture):
        raise QuireError(
            Code.UNSUPPORTED_FORMAT,
            "This file has no pages to show, only pictures by their anchors. Use read-doc for it.",
        )
    job = RenderPlace(
        page=page or 0,
        max_dimension=PAGE_PIXELS,
        max_bytes=MAX_PICTURE_BYTES,
        highlight=highlight,
        entries=tuple(entries),
        sheet=place if isinstance(place, SheetPlace) else None,
    )
    picture = await document.render(job)
    what = f"Page {picture.page} of {picture.page_count}." if picture.page else "The picture."
    lines = [f"[{Anchor(anchor.path, place)}] {what}"]
    if picture.layout == "plain" and len(numbers) > MAX_DRAWN_PARTS:
        lines.append(
            f"Only the rows down to {info.extents[numbers[MAX_DRAWN_PARTS - 1] - 1].last}."
        )
    if picture.is_illegible:
        lines.append("The text is too small to read. Give a smaller range in `anchor`.")
    return lines, picture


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
