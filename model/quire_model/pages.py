"""What only a page has: a size, options to read it under, and a record of how it was read."""

from typing import Literal

from msgspec import field

from quire_model.elements import Count, FrozenRecord, Record, Share
from quire_model.geometry import Box, Coordinate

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

    @property
    def runs_ocr(self) -> bool:
        return self.ocr_policy == "required" or (
            self.ocr_policy == "auto" and self.effort != "fast"
        )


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


class PageFacts(Record, kw_only=True):
    width: Coordinate
    height: Coordinate
    rotation: Literal[0, 90, 180, 270] = 0
    extraction_mode: ExtractionMode = "native"
    routing_mode: RoutingMode = "native_text"
    content_class: ContentClass = "text"
    visual_type: VisualType = "none"
    visual_signals: VisualSignals = field(default_factory=VisualSignals)
    ocr: OcrReport = field(default_factory=OcrReport)
    widget_count: Count = 0
    is_slide: bool = False  # Nothing runs on from it to the next.

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def is_scanned(self) -> bool:
        return self.content_class in ("scan_like", "ocr_text") or self.extraction_mode == "ocr"
