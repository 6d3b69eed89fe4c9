"""The elements as the `pdf_*` tools send them."""

from typing import Literal

from msgspec import UNSET, UnsetType

from quire_front.pdf.base import Bbox, Citation, Wire, WithRef

TextSource = Literal["native", "ocr"]


class ElementBase(Wire, kw_only=True, tag_field="type"):
    id: str
    page: int
    reading_order: int
    bbox: Bbox | None
    citation: Citation
    content_fingerprint: str
    location_fingerprint: str


class OcrSource(Wire, kw_only=True):
    scope: Literal["page", "image"]
    figure_id: str | None
    region_id: str | None
    bbox: Bbox | None


class MarkView(Wire):
    """Offsets count code points."""

    kind: Literal["strike", "underline"]
    start: int
    end: int


class BlockView(ElementBase, kw_only=True, tag="block"):
    role: Literal["heading", "text", "list", "code"]
    text: str
    text_source: TextSource
    extraction_method: TextSource
    confidence: float
    role_confidence: float
    heading_level: int | None = None
    list_kind: Literal["ordered", "unordered"] | None = None
    list_level: int | None = None
    list_start: int | None = None
    list_ordinal: int | None = None
    list_item_id: str | None = None
    list_continuation: bool = False
    code_language: str | None = None
    ocr_source: OcrSource | None = None
    text_kind: str | UnsetType = UNSET  # For role `text`: caption, footnote, formula or field.
    list_marker: str | UnsetType = UNSET
    marks: list[MarkView] | UnsetType = UNSET


class Bounds(Wire):
    row_start: int
    row_end: int
    column_start: int
    column_end: int


class Preview(Bounds):
    partial: bool


class CellView(Wire, kw_only=True):
    id: str
    row: int
    column: int
    row_span: int
    column_span: int
    text: str
    bbox: Bbox | None
    context_row: bool | UnsetType = UNSET
    visible_intersection: Bounds | UnsetType = UNSET


class TableView(ElementBase, kw_only=True, tag="table"):
    rows: list[list[str]]
    cells: list[CellView]
    text: str
    total_rows: int
    total_columns: int
    header_rows: int
    confidence: float
    preview: Preview | UnsetType = UNSET


class DeferredRender(Wire):
    page: int
    format: Literal["png"]
    max_dimension: int


class Asset(WithRef, kw_only=True):
    id: str
    kind: Literal["figure", "page-visual"]
    mime_type: str
    width: int
    height: int
    sha256: str | None
    deferred_render: DeferredRender | None
    uri: str


class FigureView(ElementBase, kw_only=True, tag="figure"):
    figure_kind: Literal["embedded_image", "page_visual"]
    caption: str | None
    text: str | None
    asset: Asset
    labels: list[str] | UnsetType = UNSET


class Flags(Wire):
    raw: int
    names: list[str]


class AnnotationProvenance(Wire, kw_only=True):
    backend: str = "pymupdf"
    source_id: str | None
    source_subtype: str


class AnnotationView(ElementBase, kw_only=True, tag="annotation"):
    subtype: str
    text: str | None
    author: str | None
    created_at: str | None
    modified_at: str | None
    color: list[int] | None
    flags: Flags | None
    parent_source_id: str | None
    reply_to_source_id: str | None
    supported: bool
    provenance: AnnotationProvenance
    quoted_text: str | UnsetType = UNSET


class DestinationView(Wire):
    kind: Literal["named", "explicit", "unresolved"]
    name: str | None
    page: int | None
    x: float | None
    y: float | None
    zoom: float | None


class LinkProvenance(Wire, kw_only=True):
    backend: str = "pymupdf"
    source: str = "link_annotation"
    source_id: str | None
    subtype: str = "Link"


class LinkView(ElementBase, kw_only=True, tag="link"):
    text: str | None
    url: str | None
    destination: DestinationView | None
    target_kind: Literal["external_url", "internal_destination", "unknown"]
    anchored: bool
    annotation_text: str | None
    anchor_source: Literal["overlaid_text", "geometry_overlap", "none"]
    provenance: LinkProvenance


ElementView = BlockView | TableView | FigureView | AnnotationView | LinkView
