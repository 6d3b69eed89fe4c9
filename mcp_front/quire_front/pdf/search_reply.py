"""One reply of `pdf_search`: hits in rank order, until one does not fit."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec import UNSET, UnsetType

from quire_front.pdf.base import Citation, Wire, bbox_of, citation_of
from quire_front.pdf.budget import Budget, BudgetCounter, largest_fitting
from quire_front.pdf.envelope import Envelope, Omission, Result, Summary, fitting, json_size
from quire_model.identity import Ref
from quire_services.search.semantic.model import Strategy

if TYPE_CHECKING:
    from quire_services.search.element_search import ElementHit


class HitView(Wire, kw_only=True):
    id: str
    page: int
    type: str
    reading_order: int
    score: float
    matched_terms: list[str]
    snippet: str
    citation: Citation
    citations: list[Citation] | UnsetType = UNSET
    contributing_element_ids: list[str] | UnsetType = UNSET


class SearchData(Wire):
    query: str
    strategy: Strategy
    results: list[HitView]


class SearchReply(msgspec.Struct):
    ref: Ref
    query: str
    strategy: Strategy
    hits: Sequence["ElementHit"]
    offset: int
    budget: Budget
    blank: Envelope
    issue_cursor: Callable[[int], str]

    def fitted(self) -> Result:
        views, objection = self._candidates()

        def attempt(count: int) -> Result | None:
            reason = objection if count == len(views) else self.budget.binding_limit
            return self._result(views[:count], reason, self.offset + count)

        # A hit that fits no reply is reported and passed, so that the cursor always advances.
        reason = self.budget.binding_limit if views else objection
        result = largest_fitting(len(views), attempt) or self._result([], reason, self.offset + 1)
        return fitting(result)

    def _candidates(self) -> tuple[list[HitView], str]:
        """Return the hits that the counts and a first estimate allow, and what stopped them."""
        views: list[HitView] = []
        counter, size = BudgetCounter(self.budget), 0
        for index in range(self.offset, len(self.hits)):
            view = _view(self.hits[index], self.ref)
            if objection := counter.objection(view.page, view.type):
                return views, objection
            if (size := size + json_size(view)) > self.budget.max_bytes:
                break
            counter.add(view.page, view.type)
            views.append(view)
        return views, self.budget.binding_limit

    def _result(self, views: list[HitView], reason: str, next_offset: int) -> Result | None:
        counter = BudgetCounter(self.budget)
        for view in views:
            counter.add(view.page, view.type)
        left_out = self.offset + len(views)
        is_last = next_offset >= len(self.hits)
        envelope = self.blank.filled(
            None if is_last else self.issue_cursor(next_offset),
            data=SearchData(self.query, self.strategy, views),
            citations=[view.citation for view in views],
            omissions=[
                Omission(hit.units[0].id, reason) for hit in self.hits[left_out : left_out + 1]
            ],
            budget=counter.report(),
        )
        return Result(envelope, Summary(result_count=len(views))).within(self.budget.max_bytes)


def _view(hit: "ElementHit", ref: Ref) -> HitView:
    first, is_merged = hit.units[0], len(hit.units) > 1
    citations = [citation_of(ref, unit.page, unit.id, bbox_of(unit.box)) for unit in hit.units]
    return HitView(
        id=first.id,
        page=first.page,
        type=first.type,
        reading_order=first.reading_order,
        score=hit.score,
        matched_terms=list(hit.matched_terms),
        snippet=hit.snippet,
        citation=citations[0],
        citations=citations if is_merged else UNSET,
        contributing_element_ids=[unit.id for unit in hit.units] if is_merged else UNSET,
    )
