"""A page's annotations as the file has them, and the comments among them as elements."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
import pymupdf

from quire_model.elements import Annotation
from quire_model.geometry import Box
from quire_model.parts import Notice
from quire_worker.formats.pdf.content import transformed
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_integer,
    as_name,
    as_text,
    display_matrix,
    exists,
    get,
    items,
    numbers,
    object_number,
    page_object,
)
from quire_worker.formats.pdf.spans import TextIndex
from quire_worker.formats.pdf.text import clean

MAX_TEXT_LENGTH = 100_000
MAX_NAME_LENGTH = 256

_NOT_SHOWN_FLAGS = 0b100010  # "hidden" and "no_view".
_MARKS_TEXT = frozenset({"Highlight", "Underline", "StrikeOut", "Squiggly", "Redact"})
_DATE = re.compile(
    r"(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:Z[0']*|([+-])(\d\d)'?(\d\d)?'?)?"
)
_PARTIAL = Notice(
    code="annotation_fields_partial",
    message="An annotation has a date, colour or position that could not be read; it is left out.",
)
_FAILED = Notice(
    code="annotation_extraction_failed", message="An annotation is damaged and was skipped."
)


class RawAnnotation(msgspec.Struct):
    """An entry of a page's /Annots: a comment, a link or a form widget."""

    source: PdfObject
    subtype: str
    box: Box | None
    to_display: Any

    @property
    def source_id(self) -> str | None:
        return _source_id(self.source)

    @property
    def is_shown(self) -> bool:
        return not as_integer(get(self.source, "F")) & _NOT_SHOWN_FLAGS

    def regions(self) -> list[Box]:
        """Return a box for each line of text that it marks, or else its whole box."""
        points = numbers(get(self.source, "QuadPoints"))
        quads = (points[start : start + 8] for start in range(0, len(points) - 7, 8))
        boxes = [box for quad in quads if (box := _box_around(quad, self.to_display))]
        return boxes or ([self.box] if self.box else [])


def list_annotations(page: pymupdf.Page) -> tuple[list[RawAnnotation], list[Notice]]:
    owner = page_object(page)
    sources = list(items(get(owner, "Annots")))
    if not sources:
        return [], []
    matrix = display_matrix(owner)
    found, warnings = [], []
    for source in sources:
        if subtype := clean(as_name(get(source, "Subtype"))[:MAX_NAME_LENGTH]):
            corners = numbers(get(source, "Rect"))
            box = _box_around(corners, matrix) if len(corners) == 4 else None
            found.append(RawAnnotation(source, subtype, box, matrix))
        elif exists(source):
            warnings.append(_FAILED)
    return found, warnings


def read_comments(
    annotations: list[RawAnnotation], index: TextIndex
) -> tuple[list[Annotation], list[Notice]]:
    comments, warnings = [], []
    for raw in annotations:
        if raw.subtype not in ("Link", "Widget", "Popup"):
            comment = _comment(raw, index)
            comments.append(comment)
            if _lost_a_field(raw, comment):
                warnings.append(_PARTIAL)
    return comments, warnings


def iso_date(pdf_date: str | None) -> str | None:
    """Return a PDF date in UTC, or None if it is no date. One with no zone is taken as UTC."""
    found = _DATE.fullmatch(pdf_date or "")
    if not found:
        return None
    year, month, day, hour, minute, second, sign, zone_hours, zone_minutes = found.groups()
    offset = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    try:
        moment = datetime(int(year), int(month or 1), int(day or 1), tzinfo=UTC).replace(
            hour=int(hour or 0), minute=int(minute or 0), second=int(second or 0)
        )
        moment += offset if sign == "-" else -offset
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _comment(raw: RawAnnotation, index: TextIndex) -> Annotation:
    source = raw.source
    text = as_text(get(source, "Contents"), MAX_TEXT_LENGTH) or ""
    quoted = map(index.text_in, raw.regions()) if raw.subtype in _MARKS_TEXT else ()
    hidden = bool(text) and not raw.is_shown
    flags = get(source, "F")
    return Annotation(
        box=raw.box,
        layer="hidden" if hidden else "body",
        hidden_reason="marked_hidden" if hidden else None,
        subtype=raw.subtype,
        text=text,
        quoted_text=clean(" ".join(filter(None, quoted))) or None,
        author=as_text(get(source, "T"), MAX_NAME_LENGTH),
        created_at=iso_date(as_text(get(source, "CreationDate"))),
        modified_at=iso_date(as_text(get(source, "M"))),
        color=_color(numbers(get(source, "C"))),
        flags=as_integer(flags) & 0x7FFFFFFF if exists(flags) else None,
        source_id=raw.source_id,
        parent_source_id=_source_id(get(source, "Parent")),
        reply_to_source_id=_source_id(get(source, "IRT")),
    )


def _lost_a_field(raw: RawAnnotation, comment: Annotation) -> bool:
    return bool(
        raw.box is None
        or (as_text(get(raw.source, "CreationDate")) and not comment.created_at)
        or (as_text(get(raw.source, "M")) and not comment.modified_at)
        or (numbers(get(raw.source, "C")) and not comment.color)
    )


def _source_id(source: PdfObject) -> str | None:
    number = object_number(source)
    return f"{number}R" if number else None


def _color(components: list[float]) -> tuple[int, int, int] | None:
    match [min(1.0, max(0.0, component)) for component in components]:
        case [grey]:
            red = green = blue = grey
        case [red, green, blue]:
            pass
        case [cyan, magenta, yellow, black]:
            red, green, blue = ((1 - ink) * (1 - black) for ink in (cyan, magenta, yellow))
        case _:
            return None
    return round(red * 255), round(green * 255), round(blue * 255)


def _box_around(points: list[float], matrix: Any) -> Box | None:
    if not all(map(math.isfinite, points)):
        return None
    xs, ys = points[0::2], points[1::2]
    return transformed(Box(min(xs), min(ys), max(xs), max(ys)), matrix)
