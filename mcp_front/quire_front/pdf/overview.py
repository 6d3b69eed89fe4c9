"""The document-wide part of the model: what `pdf_document_info` and the canonical JSON share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType, field

from quire_front.pdf.base import SCHEMA_VERSION, Wire, WithRef
from quire_front.pdf.envelope import ToolWarning, merged_warnings
from quire_model import pages as model
from quire_model.elements import Table, type_of
from quire_model.identity import identified
from quire_model.parts import Heading, Notice, Part
from quire_services.documents import Document
from quire_services.documents.fingerprint import dependency_fingerprint


class PageDiagnostics(Wire):
    annotation_widget_count: int
    ocr: list[dict[str, Any]]


class PageView(Wire, kw_only=True):
    id: str
    number: int
    width: float
    height: float
    rotation: int
    warnings: list[ToolWarning]
    element_ids: list[str]
    extraction_mode: model.ExtractionMode
    routing_mode: model.RoutingMode
    content_class: model.ContentClass
    visual_type: model.VisualType
    visual_signals: model.VisualSignals
    ocr: model.OcrReport
    diagnostics: PageDiagnostics
    label: str | UnsetType = UNSET


class Counts(Wire):
    block: int = 0
    table: int = 0
    figure: int = 0
    annotation: int = 0
    link: int = 0


class Partial(Wire, kw_only=True):
    timed_out: bool
    selection_incomplete: bool
    next_page: int
    processed_pages: int
    remaining_pages: int


class Overview(WithRef, kw_only=True):
    schema_version: str = SCHEMA_VERSION
    canonical_format_version: int = 4
    extraction_revision: int = 4
    pdf_sha256: str
    dependency_fingerprint: str
    total_pages: int
    processed_pages: int
    created_at: str
    metadata: dict[str, str]
    outline: list[dict[str, Any]]  # It nests, and a schema with no $ref cannot say so.
    partial: Partial | None
    pages: list[PageView]


class PageTotals(msgspec.Struct):
    """What one pass over the pages finds."""

    pages: list[PageView] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    notices: list[tuple[int | None, Notice]] = field(default_factory=list)
    table_rows: int = 0
    table_cells: int = 0
    text_characters: int = 0

    def add(self, page: Part) -> None:
        self.pages.append(_page_view(page))
        self.notices += [(page.number, notice) for notice in page.warnings]
        for element in page.content:
            self.counts[type_of(element)] += 1
            self.text_characters += len(element.text)
            if isinstance(element, Table):
                self.table_rows += element.row_count
                self.table_cells += len(element.cells)


def totals_of(pages: Iterable[Part]) -> PageTotals:
    totals = PageTotals()
    for page in pages:
        totals.add(page)
    return totals


def document_warnings(
    document: Document, notices: Iterable[tuple[int | None, Notice]]
) -> list[ToolWarning]:
    return merged_warnings([*((None, notice) for notice in document.info.warnings), *notices])


def overview_fields(
    document: Document, processed: Sequence[int], timed_out: bool
) -> dict[str, Any]:
    """Return the arguments of an `Overview`, but for its pages."""
    missing = sorted(set(document.all_parts).difference(processed))
    partial = missing and Partial(
        timed_out=timed_out,
        selection_incomplete=not timed_out,
        next_page=missing[0],
        processed_pages=len(processed),
        remaining_pages=len(missing),
    )
    return {
        "document_id": document.ref.document_id,
        "extraction_fingerprint": document.ref.fingerprint,
        "pdf_sha256": document.ref.sha256,
        "dependency_fingerprint": dependency_fingerprint(),
        "total_pages": document.info.part_count,
        "processed_pages": len(processed),
        "created_at": document.created_at,
        "metadata": msgspec.to_builtins(document.info.metadata),
        "outline": nested_outline(document.info.outline),
        "partial": partial or None,
    }


def nested_outline(entries: Iterable[Heading]) -> list[dict[str, Any]]:
    root: dict[str, Any] = {"items": []}
    ancestors = [(0, root)]
    for entry in entries:
        while ancestors[-1][0] >= entry.level:
            ancestors.pop()
        item = {"title": entry.title} | ({"page": entry.part} if entry.part else {})
        ancestors[-1][1].setdefault("items", []).append(item)
        ancestors.append((entry.level, item))
    return list(root["items"])


def _page_view(page: Part) -> PageView:
    facts = page.page
    assert facts
    return PageView(
        id=f"page:{page.number}",
        number=page.number,
        width=round(facts.width, 3),
        height=round(facts.height, 3),
        rotation=facts.rotation,
        warnings=merged_warnings((page.number, notice) for notice in page.warnings),
        element_ids=[item.id for item in identified(page)],
        extraction_mode=facts.extraction_mode,
        routing_mode=facts.routing_mode,
        content_class=facts.content_class,
        visual_type=facts.visual_type,
        visual_signals=facts.visual_signals,
        ocr=facts.ocr,
        diagnostics=PageDiagnostics(facts.widget_count, []),
        label=page.label or UNSET,
    )
