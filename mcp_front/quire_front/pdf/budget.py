"""Budgets: what a caller asks for, clamped to the ceilings."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from quire_front.pdf.base import Wire
from quire_front.tool import Arguments

T = TypeVar("T")
Amount = Annotated[int, Meta(ge=0)]

BYTES_PER_TOKEN = 4
RESERVE_BYTES = 1024  # For the JSON-RPC frame around the result.


class BudgetArgument(Arguments, kw_only=True):
    estimated_tokens: Amount | None = None
    response_bytes: Amount | None = None
    pages: Amount | None = None
    text_blocks: Amount | None = None
    tables: Amount | None = None
    figures: Amount | None = None
    rendered_pages: Amount | None = None
    image_dimension: Amount | None = None


class Budget(Wire):
    estimated_tokens: int = 8000
    response_bytes: int = 1_000_000
    pages: int = 20
    text_blocks: int = 200
    tables: int = 20
    figures: int = 10
    rendered_pages: int = 4
    image_dimension: int = 1200

    @property
    def max_bytes(self) -> int:
        return min(self.response_bytes, self.estimated_tokens * BYTES_PER_TOKEN)

    @property
    def binding_limit(self) -> str:
        return "response_bytes" if self.max_bytes == self.response_bytes else "estimated_tokens"


CEILINGS = Budget(32_000, 4_000_000, 100, 2000, 200, 100, 20, 4096)


class Usage(Wire, kw_only=True):
    estimated_tokens: int = 0
    response_bytes: int = 0
    pages: int | UnsetType = UNSET
    text_blocks: int | UnsetType = UNSET
    tables: int | UnsetType = UNSET
    figures: int | UnsetType = UNSET
    table_rows: int | UnsetType = UNSET
    table_cells: int | UnsetType = UNSET
    rendered_pages: int | UnsetType = UNSET
    image_dimension: int | UnsetType = UNSET
    encoded_image_bytes: int | UnsetType = UNSET
    estimated_image_tokens: int | UnsetType = UNSET


class Estimators(Wire, kw_only=True):
    text: str = "utf8_bytes_divided_by_4"
    response: str = "serialized_result_utf8_bytes_plus_1024"
    table: str | UnsetType = UNSET
    image: str | UnsetType = UNSET


class BudgetReport(Wire):
    configured: Budget
    usage: Usage
    estimators: Estimators = msgspec.field(default_factory=Estimators)


class BudgetCounter:
    """Counts elements against a budget's limits on pages, blocks, tables and figures."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._pages: set[int] = set()
        self._counts = dict.fromkeys(_LIMIT_OF_TYPE.values(), 0)

    def objection(self, page: int, element_type: str) -> str | None:
        """Return the limit that one more such element would break."""
        if page not in self._pages and len(self._pages) >= self._budget.pages:
            return "pages"
        limit = _LIMIT_OF_TYPE.get(element_type)
        return limit if limit and self._counts[limit] >= getattr(self._budget, limit) else None

    def add(self, page: int, element_type: str) -> None:
        self._pages.add(page)
        if limit := _LIMIT_OF_TYPE.get(element_type):
            self._counts[limit] += 1

    def report(self) -> BudgetReport:
        return BudgetReport(self._budget, Usage(pages=len(self._pages), **self._counts))


_LIMIT_OF_TYPE = {"block": "text_blocks", "table": "tables", "figure": "figures"}


def budget_of(asked: BudgetArgument | None) -> Budget:
    given = msgspec.structs.asdict(asked) if asked else {}
    return Budget(**{k: min(v, getattr(CEILINGS, k)) for k, v in given.items() if v is not None})


def largest_fitting(most: int, attempt: Callable[[int], T | None]) -> T | None:
    """Return `attempt(n)` for the largest n, from 1 to `most`, that gives a result."""
    # All of them first: the last reply has no cursor, so it may fit where one fewer would not.
    best = attempt(most) if most else None
    low, high = 1, (0 if best else most - 1)
    while low <= high:
        middle = (low + high) // 2
        if (result := attempt(middle)) is None:
            high = middle - 1
        else:
            best, low = result, middle + 1
    return best
