import hashlib
import math
from typing import Annotated, Literal

from msgspec import Meta

from quire_front.pdf.base import Bbox, Dimension, Position, RefArguments, WithRef
from quire_front.pdf.budget import (
    Budget,
    BudgetArgument,
    BudgetReport,
    Estimators,
    Usage,
    budget_of,
)
from quire_front.pdf.envelope import (
    Completion,
    Result,
    Summary,
    ToolWarning,
    base64_size,
    fitting,
    new_envelope,
    pdf_tool,
)
from quire_front.pdf.faults import render_enforcement
from quire_front.pdf.handles import Handles
from quire_front.pdf.renders import cached_render
from quire_front.pdf.uris import Address
from quire_front.tool import Call, Reply, ResourceLink
from quire_model.errors import Code, QuireError
from quire_model.geometry import MAX_COORDINATE_PT, Box
from quire_model.jobs import ImageFormat, Picture, RenderPage
from quire_services.documents import Document

_MIN_DIMENSION = 64
_PIXELS_PER_TOKEN = 750
_TOO_BIG_INLINE = "The image is over the budget. Read its URI, or lower maxDimension."


class RenderArguments(RefArguments, kw_only=True):
    page: Position
    bbox: Bbox | Annotated[list[float], Meta(min_length=4, max_length=4)] | None = None
    format: Literal["auto", "png", "jpeg"] = "auto"
    max_dimension: Dimension | None = None
    image_delivery: Literal["auto", "resource", "inline"] = "auto"
    budget: BudgetArgument | None = None


class RenderData(WithRef, kw_only=True):
    id: str
    kind: Literal["page-render"] = "page-render"
    mime_type: str
    width: int
    height: int
    sha256: str
    uri: str
    enforcement: dict[str, str]


async def run(call: Call, arguments: RenderArguments) -> Reply:
    ref, budget = arguments.ref, budget_of(arguments.budget)
    async with call.services.shared(Handles).use(ref) as document:
        render_id, picture = await cached_render(document, await _job(document, arguments, budget))
    data = RenderData(
        document_id=ref.document_id,
        extraction_fingerprint=ref.fingerprint,
        id=render_id,
        mime_type=f"image/{picture.format}",
        width=picture.width,
        height=picture.height,
        sha256=hashlib.sha256(picture.data).hexdigest(),
        uri=Address(ref, "asset", render_id).uri,
        enforcement=render_enforcement(call.services.pool.protection),
    )

    def attempt(attachment: Picture | ResourceLink, *warnings: ToolWarning) -> Result | None:
        completion = Completion(document.is_complete, True, True)
        envelope = new_envelope(call, ref, data, completion, data.enforcement)
        envelope.warnings = list(warnings)
        usage = Usage(
            rendered_pages=1,
            image_dimension=max(picture.width, picture.height),
            encoded_image_bytes=base64_size(picture.data) if attachment is picture else 0,
            estimated_image_tokens=math.ceil(picture.width * picture.height / _PIXELS_PER_TOKEN),
        )
        envelope.budget = BudgetReport(budget, usage, Estimators(image="pixels_divided_by_750"))
        return Result(envelope, Summary(resource_uri=data.uri), attachment).within(budget.max_bytes)

    link = ResourceLink(data.uri, render_id, f"Page {arguments.page}", data.mime_type)
    if arguments.image_delivery == "inline":
        result = attempt(picture) or attempt(
            link, ToolWarning("inline_image_omitted", _TOO_BIG_INLINE)
        )
    else:
        result = attempt(link)
    return fitting(result).reply()


async def _job(document: Document, arguments: RenderArguments, budget: Budget) -> RenderPage:
    if budget.rendered_pages == 0 or budget.image_dimension < _MIN_DIMENSION:
        raise QuireError(
            Code.BUDGET_EXHAUSTED,
            f"A render needs renderedPages of at least 1 and imageDimension of {_MIN_DIMENSION}.",
        )
    if arguments.page not in document.processed:
        raise QuireError(
            Code.PAGE_UNAVAILABLE,
            f"Page {arguments.page} of {document.info.part_count} is not extracted. Ask for "
            "another, or continue pdf_open.",
        )
    crop = _crop(Bbox(*arguments.bbox) if isinstance(arguments.bbox, list) else arguments.bbox)
    image_format: ImageFormat = "jpeg" if arguments.format == "jpeg" else "png"
    if arguments.format == "auto" and crop:
        (page,) = await document.load([arguments.page])
        image_format = "jpeg" if page.page and page.page.content_class == "visual" else "png"
    dimension = min(arguments.max_dimension or budget.image_dimension, budget.image_dimension)
    return RenderPage(page=arguments.page, max_dimension=dimension, format=image_format, crop=crop)


def _crop(bbox: Bbox | None) -> Box | None:
    if bbox is None:
        return None
    sides = (bbox.x, bbox.y, bbox.x + bbox.width, bbox.y + bbox.height)
    if not (bbox.width > 0 and bbox.height > 0 and all(abs(s) <= MAX_COORDINATE_PT for s in sides)):
        raise QuireError(
            Code.RENDER_FAILED, "Give bbox in points, with a positive width and height."
        )
    return Box(*sides)


TOOL = pdf_tool(
    RenderData,
    name="pdf_render_page",
    title="Render a page",
    description=(
        "Draw a page of an open PDF, or a bbox of it in points, as a resource link. To see the "
        "image, set imageDelivery inline, format jpeg, maxDimension 800 and "
        "budget.estimatedTokens 32000."
    ),
    arguments=RenderArguments,
    run=run,
)
