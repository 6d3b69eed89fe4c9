"""The steps after layout, which make a finished page of its elements and its survey."""

from collections.abc import Iterable, Iterator, Sequence

import pymupdf

from quire_model.elements import Element, Figure, HiddenReason
from quire_model.geometry import MAX_COORDINATE_PT, Box
from quire_model.pages import PageFacts
from quire_model.parts import Notice, Part, on_page
from quire_worker.formats.pdf.classes import classify, visual_type
from quire_worker.formats.pdf.clipping import finish
from quire_worker.formats.pdf.content import PageContent
from quire_worker.formats.pdf.labels import page_label
from quire_worker.formats.pdf.placement import place_after_figures, place_fields
from quire_worker.formats.pdf.survey import Survey
from quire_worker.formats.pdf.text import tidy

_INVALID_GEOMETRY = Notice(
    code="invalid_geometry", message="An element's box is empty or leaves the page, so it has none."
)
_HOW_HIDDEN: dict[HiddenReason, str] = {
    "same_color": "in the colour of its background",
    "transparent": "transparent",
    "covered": "covered",
    "tiny": "too small to read",
    "off_page": "off the page",
    "clipped": "cut off by a frame",
    "layer_off": "in a layer that is off",
    "marked_hidden": "in a hidden field or note",
}


def assemble_page(
    page: pymupdf.Page,
    content: PageContent,
    survey: Survey,
    elements: Iterable[Element],
    warnings: Iterable[Notice] = (),
    printed_label: str | None = None,
) -> Part:
    width = min(round(content.width, 3), MAX_COORDINATE_PT)
    height = min(round(content.height, 3), MAX_COORDINATE_PT)
    ocr = survey.ocr
    placed = list(elements)
    if ocr.skew:
        placed = [ocr.skew.restore(element) for element in placed]
    if survey.fields:
        placed = place_fields(placed, survey.fields)
    content_class, routing_mode, extraction_mode = classify(
        [element for element in placed if element.layer == "body"],
        survey.signals,
        read_by_ocr=ocr.read_page,
        unread_scan=ocr.unread_scan,
    )
    is_pictured = extraction_mode == "visual_fallback" or ocr.image_blocks
    if is_pictured and not any(isinstance(element, Figure) for element in placed):
        placed.append(Figure(kind="page", box=Box(0, 0, width, height)))
    for figure in (it for it in placed if isinstance(it, Figure)):
        figure.is_examined = any(figure.box and it.overlap(figure.box) > 0.8 for it in ocr.examined)
    if ocr.image_blocks:
        placed = place_after_figures(placed, ocr.image_blocks)
    placed += [*survey.comments, *survey.links, *survey.hidden]
    is_sound = [finish(element, width, height) for element in placed]
    notices = [*warnings, *survey.warnings, *_hidden_text(placed)]
    if not all(is_sound):
        notices.append(_INVALID_GEOMETRY)
    facts = PageFacts(
        width=width,
        height=height,
        rotation=page.rotation,
        extraction_mode=extraction_mode,
        routing_mode=routing_mode,
        content_class=content_class,
        visual_type=visual_type(survey.signals),
        visual_signals=survey.signals,
        ocr=ocr.report,
        widget_count=survey.widget_count,
    )
    return Part(
        number=page.number + 1,
        entries=on_page(page.number + 1, placed),
        label=page_label(page) or tidy(printed_label),
        warnings=tuple(dict.fromkeys(notices)),
        page=facts,
        fields=tuple(survey.blanks),
    )


def _hidden_text(elements: Sequence[Element]) -> Iterator[Notice]:
    reasons = {element.hidden_reason for element in elements if element.hidden_reason}
    if reasons:
        ways = "; ".join(way for reason, way in _HOW_HIDDEN.items() if reason in reasons)
        yield Notice(
            code="hidden_text",
            message=f"The page has text that a reader cannot see ({ways}). It is left out.",
        )
