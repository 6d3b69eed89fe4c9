"""Pictures of pages and figures, drawn when first wanted and cached under their request."""

import hashlib
import re

import msgspec

from quire_front.pdf.element_views import figure_region
from quire_model.elements import Figure
from quire_model.errors import Code, QuireError
from quire_model.jobs import Picture, RenderPage
from quire_services.documents import Document

_RENDER_ID = re.compile(r"render:[0-9]{1,9}:([a-f0-9]{24})")
_ASSET_ID = re.compile(r"asset:([1-9][0-9]{0,8}):figure:([1-9][0-9]{0,8})")


async def cached_render(document: Document, job: RenderPage) -> tuple[str, Picture]:
    """Return the render's ID, which is equal for equal requests, and its picture."""
    digest = hashlib.sha256(msgspec.json.encode((document.ref, job))).hexdigest()[:24]
    picture = await document.stored.read(f"render-{digest}", Picture)
    if picture is None:
        picture = await document.render(job)
        await document.stored.write(f"render-{digest}", picture)
    # The request is kept apart, so that a damaged picture can be drawn again from its URI.
    await document.stored.write(f"request-{digest}", job)
    return f"render:{job.page}:{digest}", picture


async def asset_picture(document: Document, asset_id: str) -> Picture:
    job = None
    if found := _RENDER_ID.fullmatch(asset_id):
        job = await document.stored.read(f"request-{found[1]}", RenderPage)
        job = job if job and asset_id == f"render:{job.page}:{found[1]}" else None
    elif (found := _ASSET_ID.fullmatch(asset_id)) and int(found[1]) in document.processed:
        job = await _figure_job(document, int(found[1]), int(found[2]))
    if job is None:
        raise QuireError(
            Code.MISSING_ASSET, "There is no such picture. Use a URI that a tool gave."
        )
    return (await cached_render(document, job))[1]


async def _figure_job(document: Document, number: int, count: int) -> RenderPage | None:
    (page,) = await document.load([number])
    figures = [element for element in page.content if isinstance(element, Figure)]
    if count > len(figures):
        return None
    crop = figure_region(figures[count - 1], page)
    return RenderPage(page=number, max_dimension=document.options.max_image_dimension, crop=crop)
