"""One reply of `pdf_get_pages`: which elements a selection has, and how many of them fit."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import msgspec

from quire_front.pdf.base import Wire
from quire_front.pdf.budget import Budget, BudgetCounter, largest_fitting
from quire_front.pdf.element_types import BlockView, ElementView, FigureView, TableView
from quire_front.pdf.element_views import Viewed
from quire_front.pdf.envelope import Envelope, Omission, Result, Summary, fitting, json_size
from quire_front.pdf.paging import TOO_BIG, Step, advanced, plan_steps
from quire_front.pdf.projection import SEPARATOR, element_markdown, page_markdown
from quire_front.pdf.slices import preview_of
from quire_front.pdf.uris import MARKDOWN_FORMAT_VERSION
from quire_model.elements import ElementType, type_of

Mode = Literal["text", "balanced", "fidelity"]
OutputFormat = Literal["structured", "markdown"]
TableDetail = Literal["compact", "full"]


class PageSelection(msgspec.Struct, array_like=True):
    """All that a cursor needs to go on with no arguments."""

    pages: list[int]
    mode: Mode
    include: list[ElementType]
    exclude: list[ElementType]
    output_format: OutputFormat
    table_detail: TableDetail
    limits: tuple[int, int, int, int, int, int, int, int]

    @property
    def budget(self) -> Budget:
        return Budget(*self.limits)

    def queue_of(self, items: Iterable[Viewed]) -> list[Viewed]:
        return [self._in_detail(item) for item in items if self._keeps(item)]

    def bytes_of(self, item: Viewed) -> int:
        content = element_markdown(item) if self.output_format == "markdown" else item.view
        return json_size(content) + json_size(item.view.citation) + 2

    def _in_detail(self, item: Viewed) -> Viewed:
        if isinstance(item.view, TableView) and self.table_detail == "compact":
            return Viewed(item.element, preview_of(item.view))
        return item

    def _keeps(self, item: Viewed) -> bool:
        kind = type_of(item.element)
        if kind in self.exclude:
            return False
        if not isinstance(item.view, FigureView) or kind in self.include:
            return True
        return self.mode == "fidelity" or (self.mode == "balanced" and bool(item.view.caption))


class StructuredPages(Wire, kw_only=True):
    output_format: Literal["structured"] = "structured"
    mode: Mode
    pages: list[int]
    elements: list[ElementView]


class MarkdownPages(Wire, kw_only=True):
    output_format: Literal["markdown"] = "markdown"
    markdown_format_version: Literal[1] = MARKDOWN_FORMAT_VERSION
    pages: list[int]
    markdown: str
    resource_uris: list[str]


class PageReply(msgspec.Struct):
    selection: PageSelection
    queues: Sequence[Sequence[Viewed]]
    positions: Sequence[int]
    blank: Envelope  # With the warnings and completion of the requested pages.
    export_uri: str | None
    issue_cursor: Callable[[list[int]], str]

    def fitted(self) -> Result:
        """Choose by estimate, measure, and reduce until the reply fits."""
        budget = self.selection.budget
        room = budget.max_bytes - self._result([]).measure()
        steps = plan_steps(self.queues, self.positions, budget, room, self.selection.bytes_of)
        result = largest_fitting(
            len(steps), lambda n: self._result(steps[:n]).within(budget.max_bytes)
        )
        if result is None:
            skipping = [Step(step.queue, step.position, skipped=True) for step in steps[:1]]
            result = self._result(skipping).within(budget.max_bytes)
        return fitting(result)

    def _result(self, steps: Sequence[Step]) -> Result:
        delivered = [self._item(step) for step in steps if not step.skipped]
        counter = BudgetCounter(self.selection.budget)
        for item in delivered:
            counter.add(item.view.page, type_of(item.element))
        positions = advanced(self.positions, steps)
        is_last = all(at >= len(queue) for at, queue in zip(positions, self.queues, strict=True))
        data, summary = self._data(delivered)
        envelope = self.blank.filled(
            None if is_last else self.issue_cursor(positions),
            data=data,
            citations=[item.view.citation for item in delivered],
            omissions=self._omissions(steps, delivered),
            budget=counter.report(),
        )
        return Result(envelope, summary)

    def _data(self, delivered: list[Viewed]) -> tuple[Wire, Summary]:
        pages, views = self.selection.pages, [item.view for item in delivered]
        if self.selection.output_format == "structured":
            data = StructuredPages(mode=self.selection.mode, pages=pages, elements=views)
            return data, Summary(pages=pages, element_count=len(views))
        by_page: dict[int, list[Viewed]] = {number: [] for number in pages}
        for item in delivered:
            by_page[item.view.page].append(item)
        markdown = SEPARATOR.join(page_markdown(n, items) for n, items in by_page.items() if items)
        uris = [self.export_uri] if self.export_uri else []
        uris += [view.asset.uri for view in views if isinstance(view, FigureView)]
        summary = Summary(
            pages=pages,
            output_format="markdown",
            markdown_bytes=len(markdown.encode()),
            resource_uris=uris,
        )
        return MarkdownPages(pages=pages, markdown=markdown, resource_uris=uris), summary

    def _omissions(self, steps: Sequence[Step], delivered: list[Viewed]) -> list[Omission]:
        skipped = [self._item(step).view.id for step in steps if step.skipped]
        sent = {item.view.id for item in delivered}
        read_from = (
            item.view.ocr_source.figure_id
            for item in delivered
            if isinstance(item.view, BlockView) and item.view.ocr_source
        )
        missing = [figure for figure in dict.fromkeys(read_from) if figure and figure not in sent]
        return [
            *(Omission(element_id, TOO_BIG) for element_id in skipped),
            *(Omission(figure_id, "associated_figure_omitted") for figure_id in missing),
        ]

    def _item(self, step: Step) -> Viewed:
        return self.queues[step.queue][step.position]
