"""What OCR is run on under each policy, and what a page says when it is not."""

import msgspec

from quire_model.elements import Block, OcrOrigin
from quire_model.errors import QuireError
from quire_model.geometry import Box, enclose
from quire_model.jobs import Announce
from quire_model.omissions import could_hold_text
from quire_model.pages import ExtractionOptions, OcrReport
from quire_model.parts import Notice
from quire_worker.formats.pdf.content import Line, PageContent
from quire_worker.formats.pdf.grouping import without
from quire_worker.formats.pdf.ocr.need import (
    is_inset_picture,
    looks_outlined,
    looks_scanned,
    unreadable_lines,
)
from quire_worker.formats.pdf.ocr.results import Recognition, Skew
from quire_worker.formats.pdf.spans import TextIndex
from quire_worker.formats.pdf.tables.cascade import is_pictured_table

MAX_IMAGES = 8  # The largest of a page, so that it ends within its deadline.
MIN_SURE_CONFIDENCE = 0.85
LINE_MARGIN_PT = 6.0


class OcrOutcome(msgspec.Struct):
    report: OcrReport = msgspec.field(default_factory=OcrReport)
    warnings: list[Notice] = []
    read_page: bool = False  # Most of the page's text now comes from OCR.
    unread_scan: bool = False  # The page may hold words that nothing has read.
    skew: Skew | None = None  # How the lines were straightened for layout.
    image_blocks: list[Block] = []
    examined: list[Box] = []  # The pictures that were looked at for text.


def apply_ocr(
    content: PageContent, options: ExtractionOptions, announce: Announce, *, has_ocr_layer: bool
) -> OcrOutcome:
    """Add what OCR reads to the page's lines, in place of any that cannot be decoded."""
    unreadable = unreadable_lines(content.lines)
    if unreadable:
        content.lines[:] = without(content.lines, unreadable)
    if unreadable or (not has_ocr_layer and is_scan(content)):
        if reason := _reason_not_to(options):
            return _skipped(reason, unreadable, content)
        return _read_page(content, unreadable, options.ocr_language, announce)
    if options.runs_ocr and not has_ocr_layer:
        return _read_images(content, options, announce)
    return OcrOutcome()


def is_scan(content: PageContent) -> bool:
    if content.images:
        characters = sum(len(line.text.replace(" ", "")) for line in content.lines)
        if looks_scanned(characters, content.images, content.frame):
            return True
    return not content.lines and looks_outlined(content.drawings)


def _reason_not_to(options: ExtractionOptions) -> str | None:
    if options.ocr_policy == "off":
        return "OCR is off. Set the OCR policy to `auto` to read it"
    if options.effort == "fast" and options.ocr_policy != "required":
        return "the effort `fast` does no OCR. Use the effort `auto` to read it"
    return None


def _skipped(reason: str, unreadable: list[Line], content: PageContent) -> OcrOutcome:
    subject = "has text in a font that cannot be decoded" if unreadable else "looks like a scan"
    return OcrOutcome(
        report=OcrReport(reason="not_enabled"),
        warnings=[Notice(code="ocr_skipped", message=f"The page {subject}, and {reason}.")],
        unread_scan=not unreadable or len(unreadable) > len(content.lines),
    )


def _read_page(
    content: PageContent, unreadable: list[Line], language: str, announce: Announce
) -> OcrOutcome:
    announce("ocr")
    from quire_worker.formats.pdf.ocr.recognition import recognise

    is_whole = not unreadable or len(unreadable) > len(content.lines)
    region = content.frame
    if unreadable:
        region = enclose(line.box for line in unreadable).grown(LINE_MARGIN_PT).intersection(region)
    found = recognise(content.page, region, language, is_scan=not unreadable)
    report = _report([found])
    if not found.is_accepted:
        # A photograph has no words to lose, so only a failed reading is worth a warning.
        warnings = [_rejected("ocr_rejected", "page")] if found.lines or unreadable else []
        return OcrOutcome(report, warnings, unread_scan=bool(warnings) and is_whole)
    content.lines += _not_yet_read(found.lines, content)
    return OcrOutcome(report, _doubts(found), read_page=is_whole, skew=found.skew)


def _read_images(
    content: PageContent, options: ExtractionOptions, announce: Announce
) -> OcrOutcome:
    """Under `auto`, only pictures that are large and show writing, and with no word of the rest."""
    language, is_required = options.ocr_language, options.ocr_policy == "required"
    shown = {image.intersection(content.frame): None for image in content.images}
    images = sorted(filter(could_hold_text, shown), key=lambda image: -image.area)
    if not is_required:
        texts = [line.box for line in content.lines] if images else []
        images = [it for it in images if is_inset_picture(it, content.frame, texts)]
    if not images:
        return OcrOutcome()
    announce("ocr")
    from quire_worker.formats.pdf.ocr.recognition import recognise

    try:
        readings = [
            recognise(content.page, image, language, is_scan=True)
            for image in images[:MAX_IMAGES]
            if is_required or _shows_writing(content, image)
        ]
    except QuireError as error:
        return OcrOutcome(warnings=[Notice(code="image_ocr_unavailable", message=error.message)])
    outcome = OcrOutcome(_report(readings)) if readings else OcrOutcome()
    outcome.examined = images[:MAX_IMAGES]
    for found in readings:
        if not found.is_accepted:
            if is_required or found.lines:
                outcome.warnings.append(_rejected("image_ocr_rejected", "image"))
        elif lines := _not_yet_read(found.lines, content):
            outcome.warnings += _doubts(found)
            if is_pictured_table(content, lines):
                content.lines += lines
            else:
                outcome.image_blocks.append(_image_block(lines, found))
    if len(images) > MAX_IMAGES:
        message = f"OCR read only the {MAX_IMAGES} largest of the page's {len(images)} images."
        outcome.warnings.append(Notice(code="page_warning", message=message))
    return outcome


def _shows_writing(content: PageContent, image: Box) -> bool:
    from quire_worker.formats.image.screening import GLANCE_PIXELS, holds_text
    from quire_worker.formats.pdf.raster import rasterise

    return holds_text(
        rasterise(content.page, image, (GLANCE_PIXELS / image.area) ** 0.5, grey=False)
    )


def _not_yet_read(lines: list[Line], content: PageContent) -> list[Line]:
    """The picture also shows the page's real text, which is the better reading of it."""
    index = TextIndex(content)
    return [
        line
        for line in lines
        if sum(line.box.share_inside(real.box) for real in index.lines_at(line.box)) < 0.4
    ]


def _image_block(lines: list[Line], found: Recognition) -> Block:
    block = Block(
        text=" ".join(line.text for line in lines),
        box=enclose(line.box for line in lines),
        ocr=OcrOrigin(confidence=round(found.confidence, 3), scope="image"),
    )
    return found.skew.restore(block) if found.skew else block


def _report(readings: list[Recognition]) -> OcrReport:
    rejected = [found for found in readings if not found.is_accepted]
    accepted = len(readings) - len(rejected)
    reason = "low_confidence" if any(found.lines for found in rejected) else "no_text"
    return OcrReport(
        attempted=True,
        accepted=accepted > 0,
        status="accepted" if not rejected else "partial" if accepted else "rejected",
        attempted_regions=len(readings),
        accepted_regions=accepted,
        rejected_regions=len(rejected),
        reason=reason if rejected else None,
    )


def _rejected(code: str, subject: str) -> Notice:
    return Notice(
        code=code,
        message=f"OCR found no text in the {subject} that it could trust. View the {subject}, "
        "or set QUIRE_OCR_LANGUAGE to its language.",
    )


def _doubts(found: Recognition) -> list[Notice]:
    if found.confidence >= MIN_SURE_CONFIDENCE and not found.is_partial:
        return []
    message = "OCR was unsure of parts of the page, so words may be wrong or missing. View it."
    return [Notice(code="ocr_low_confidence", message=message)]
