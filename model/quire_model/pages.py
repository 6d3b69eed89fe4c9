"""A PDF as stored: one `PdfInfo`, and a `Page` for each page that has been extracted.

A page is a pure function of the file's bytes, the document's profile and `ExtractionOptions`.
"""

from typing import Annotated, Literal

from msgspec import Meta, field

from quire_model.elements import Count, Element, FrozenRecord, Ordinal, Record, Share
from quire_model.geometry import Coordinate

Effort = Literal["fast", "auto", "best"]
OcrPolicy = Literal["auto", "off", "required"]
ExtractionMode = Literal["native", "filtered", "visual_fallback", "ocr", "error"]
RoutingMode = Literal[
    "native_text",
    "native_table_heavy",
    "native_visual_regions",
    "filtered",
    "page_visual_fallback",
    "page_visual_unknown",
    "page_ocr",
    "page_error",
]
ContentClass = Literal[
    "text",
    "structured_text",
    "dense_text",
    "table",
    "visual",
    "scan_like",
    "ocr_text",
    "blank",
    "error",
]
VisualType = Literal["none", "raster", "vector", "mixed", "unknown"]


class ExtractionOptions(FrozenRecord, kw_only=True, frozen=True):
    """Every setting that changes what a page contains."""

    effort: Effort = "auto"
    ocr_policy: OcrPolicy = "auto"
    ocr_language: str = "eng"  # Tesseract's codes, joined by "+".
    max_image_dimension: int = 1200  # Of a figure's picture, in pixels.


class Notice(FrozenRecord, kw_only=True, frozen=True):
    """Something that a reader should know about a page or a document."""

    code: Annotated[str, Meta(pattern=r"^[a-z_]{1,48}$")]
    message: Annotated[str, Meta(max_length=1000)]


class Coverage(Record, kw_only=True, omit_defaults=False):
    value: Share | None = 0.0
    precision: Literal["exact", "approximate", "unknown"] = "exact"


class VisualSignals(Record, kw_only=True, omit_defaults=False, rename="camel"):
    has_text: bool = False
    raster_count: Count = 0
    raster_coverage: Coverage = field(default_factory=Coverage)
    vector_paint_count: Count | None = 0
    vector_coverage: Coverage = field(default_factory=Coverage)
    annotation_count: Count = 0
    warnings: tuple[str, ...] = ()


class OcrReport(Record, kw_only=True, omit_defaults=False, rename="camel"):
    attempted: bool = False
    accepted: bool = False
    status: Literal["not_attempted", "accepted", "partial", "rejected"] = "not_attempted"
    attempted_regions: Count = 0
    accepted_regions: Count = 0
    rejected_regions: Count = 0
    reason: str | None = None


class Page(Record, kw_only=True):
    number: Ordinal
    width: Coordinate
    height: Coordinate
    rotation: Literal[0, 90, 180, 270] = 0
    label: str | None = None  # The printed page number, where there is one.
    elements: tuple[Element, ...] = ()  # In reading order, all layers.
    warnings: tuple[Notice, ...] = ()
    extraction_mode: ExtractionMode = "native"
    routing_mode: RoutingMode = "native_text"
    content_class: ContentClass = "text"
    visual_type: VisualType = "none"
    visual_signals: VisualSignals = field(default_factory=VisualSignals)
    ocr: OcrReport = field(default_factory=OcrReport)
    widget_count: Count = 0

    @property
    def body(self) -> list[Element]:
        """The elements that count as content. IDs and anchors number these alone."""
        return [element for element in self.elements if element.layer == "body"]


class PlainPage(Record, kw_only=True):
    """A page's text with no layout analysis: enough to rank it, never enough to quote it."""

    number: Ordinal
    text: str
    needs_ocr: bool = False
    has_picture: bool = False  # One whose text, if it has any, is not in `text`.


class Metadata(Record, kw_only=True, rename="camel"):
    """Dates are as the file spells them."""

    title: str | None = None
    author: str | None = None
    subject: str | None = None
    keywords: str | None = None
    creator: str | None = None
    creation_date: str | None = None
    mod_date: str | None = None


class OutlineEntry(Record, kw_only=True):
    """A bookmark. The outline is a flat list, so that no file can make it deep or cyclic."""

    title: str
    level: Annotated[int, Meta(ge=1, le=32)]
    page: Ordinal | None = None


class PdfInfo(Record, kw_only=True):
    page_count: Ordinal
    metadata: Metadata = field(default_factory=Metadata)
    outline: tuple[OutlineEntry, ...] = ()
    encrypted: bool = False
    needs_password: bool = False
    warnings: tuple[Notice, ...] = ()
