"""Stored elements to the form in which the `pdf_*` tools send them."""

import hashlib
from typing import Any

import msgspec
from msgspec import UNSET

from quire_front.pdf import element_types as wire
from quire_front.pdf.base import bbox_of, citation_of
from quire_front.pdf.uris import Address
from quire_model.elements import Annotation, Block, Element, Figure, Link, Table, type_of
from quire_model.geometry import Box
from quire_model.identity import Identified, Ref, identified
from quire_model.parts import Part
from quire_model.pictures import pixel_size, zoom_for

_SUPPORTED_ANNOTATIONS = ("Text", "Highlight", "Underline", "StrikeOut", "Squiggly", "FreeText")
_FLAG_NAMES = (
    "invisible hidden print no_zoom no_rotate no_view read_only locked toggle_no_view "
    "locked_contents"
).split()


class Viewed(msgspec.Struct, frozen=True):
    """An element as stored, which Markdown is made from, and as sent."""

    element: Element
    view: wire.ElementView


def view_page(page: Part, ref: Ref, image_dimension: int) -> list[Viewed]:
    items = list(identified(page))
    figure_ids = {item.element.box: item.id for item in items if isinstance(item.element, Figure)}
    viewed, lists = [], _Lists()
    for item in items:
        shared = _shared_fields(item, ref)
        view: wire.ElementView
        match item.element:
            case Block() as block:
                view = _block(block, shared, figure_ids)
                lists.place(block, view)
            case Table() as table:
                view = _table(table, shared)
            case Figure() as figure:
                view = _figure(figure, shared, _asset(item, figure, page, ref, image_dimension))
            case Annotation() as annotation:
                view = _annotation(annotation, shared)
            case Link() as link:
                view = _link(link, shared)
        viewed.append(Viewed(item.element, view))
    return viewed


def figure_region(figure: Figure, page: Part) -> Box:
    whole = page.page.box if page.page and page.page.box.area else Box(0, 0, 1, 1)
    region = figure.box.intersection(whole) if figure.box else whole
    return region if region.area else whole


def table_text(rows: list[list[str]]) -> str:
    return "\n".join(" | ".join(row) for row in rows)


def _shared_fields(item: Identified, ref: Ref) -> dict[str, Any]:
    element, kind, bbox = item.element, type_of(item.element), bbox_of(item.element.box)
    target = (element.url, element.destination) if isinstance(element, Link) else None
    return {
        "id": item.id,
        "page": item.page,
        "reading_order": item.reading_order,
        "bbox": bbox,
        "citation": citation_of(ref, item.page, item.id, bbox),
        "content_fingerprint": _hash(kind, element.text, target),
        "location_fingerprint": _hash(kind, item.page, bbox),
    }


def _block(
    block: Block, shared: dict[str, Any], figure_ids: dict[Box | None, str]
) -> wire.BlockView:
    source: wire.TextSource = "ocr" if block.ocr else "native"
    view = wire.BlockView(
        **shared,
        role="list" if block.list_item else "text",
        text=block.text,
        text_source=source,
        extraction_method=source,
        confidence=round(block.ocr.confidence, 3) if block.ocr else 1,
        role_confidence=round(block.role_confidence, 3),
    )
    if block.role == "heading":
        view.role, view.heading_level = "heading", block.heading_level or 1
    elif block.role == "code":
        view.role, view.code_language = "code", block.code_language
    elif block.role not in ("text", "list"):
        view.text_kind = block.role
    if block.ocr:
        figure_id = figure_ids.get(block.ocr.region) if block.ocr.scope == "image" else None
        view.ocr_source = wire.OcrSource(
            scope=block.ocr.scope,
            figure_id=figure_id,
            region_id=figure_id and figure_id.replace("figure", "region"),
            bbox=bbox_of(block.ocr.region),
        )
    view.marks = [
        wire.MarkView(mark.kind, mark.start, mark.end)
        for mark in block.marks
        if mark.kind == "strike" or mark.kind == "underline"
    ] or UNSET
    return view


class _Lists:
    """Follows a page's lists, to give each item its ID and its list's first number."""

    def __init__(self) -> None:
        self._open: dict[int, wire.BlockView] = {}  # The latest item at each level.

    def place(self, block: Block, view: wire.BlockView) -> None:
        item = block.list_item
        if item is None or view.role != "list":
            self._open.clear()
            return
        self._open = {level: last for level, last in self._open.items() if level <= item.level}
        view.list_kind = "ordered" if item.ordered else "unordered"
        view.list_level, view.list_continuation = item.level, item.continuation
        view.list_marker = item.marker or UNSET
        last = self._open.get(item.level)
        if item.continuation and last:
            view.list_item_id, view.list_kind = last.list_item_id, last.list_kind
            view.list_start, view.list_ordinal = last.list_start, last.list_ordinal
            return
        view.list_item_id = view.id.replace("block", "list-item")
        if item.ordered and item.number:
            follows = last is not None and last.list_ordinal == item.number - 1
            view.list_start = last.list_start if last and follows else item.number
            view.list_ordinal = item.number
        self._open[item.level] = view


def _table(table: Table, shared: dict[str, Any]) -> wire.TableView:
    prefix, rows = shared["id"].replace("table", "cell"), table.rows
    cells = [
        wire.CellView(
            id=f"{prefix}:{cell.row}:{cell.column}",
            row=cell.row,
            column=cell.column,
            row_span=cell.row_span,
            column_span=cell.column_span,
            text=cell.text,
            bbox=bbox_of(cell.box),
        )
        for cell in sorted(table.cells, key=lambda cell: (cell.row, cell.column))
    ]
    return wire.TableView(
        **shared,
        rows=rows,
        cells=cells,
        text=table_text(rows),
        total_rows=table.row_count,
        total_columns=table.column_count,
        header_rows=min(table.header_rows, table.row_count - 1),
        confidence=round(table.confidence, 3),
    )


def _asset(item: Identified, figure: Figure, page: Part, ref: Ref, dimension: int) -> wire.Asset:
    asset_id = f"asset:{item.page}:figure:{item.id.rpartition(':')[2]}"
    region = figure_region(figure, page)
    width, height = pixel_size(region, zoom_for(region, dimension))
    return wire.Asset(
        document_id=ref.document_id,
        extraction_fingerprint=ref.fingerprint,
        id=asset_id,
        kind="page-visual" if figure.kind == "page" else "figure",
        mime_type="image/png",
        width=width,
        height=height,
        sha256=None,
        deferred_render=wire.DeferredRender(item.page, "png", dimension),
        uri=Address(ref, "asset", asset_id).uri,
    )


def _figure(figure: Figure, shared: dict[str, Any], asset: wire.Asset) -> wire.FigureView:
    return wire.FigureView(
        **shared,
        figure_kind="page_visual" if figure.kind == "page" else "embedded_image",
        caption=figure.caption,
        text=figure.caption,
        asset=asset,
        labels=list(figure.labels) or UNSET,
    )


def _annotation(annotation: Annotation, shared: dict[str, Any]) -> wire.AnnotationView:
    raw = annotation.flags
    names = [name for bit, name in enumerate(_FLAG_NAMES) if (raw or 0) >> bit & 1]
    return wire.AnnotationView(
        **shared,
        subtype=annotation.subtype,
        text=annotation.text or None,
        author=annotation.author,
        created_at=annotation.created_at,
        modified_at=annotation.modified_at,
        color=list(annotation.color) if annotation.color else None,
        flags=None if raw is None else wire.Flags(raw, names),
        parent_source_id=annotation.parent_source_id,
        reply_to_source_id=annotation.reply_to_source_id,
        supported=annotation.subtype in _SUPPORTED_ANNOTATIONS,
        provenance=wire.AnnotationProvenance(
            source_id=annotation.source_id, source_subtype=annotation.subtype
        ),
        quoted_text=annotation.quoted_text or UNSET,
    )


def _link(link: Link, shared: dict[str, Any]) -> wire.LinkView:
    to = link.destination
    return wire.LinkView(
        **shared,
        text=link.text or None,
        url=link.url,
        destination=wire.DestinationView(to.kind, to.name, to.page, to.x, to.y, to.zoom)
        if to
        else None,
        target_kind="external_url" if link.url else "internal_destination" if to else "unknown",
        anchored=bool(link.text),
        annotation_text=link.annotation_text,
        anchor_source="geometry_overlap" if link.text else "none",
        provenance=wire.LinkProvenance(source_id=link.source_id),
    )


def _hash(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()
