"""What became of a quote when it was looked for in its source."""

from typing import Literal

import msgspec

from quire_model.places import Place

Verdict = Literal["exact", "moved", "differs", "hidden", "missing"]


class QuoteCheck(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Verdict
    place: Place | None = None  # Where it, or the nearest passage, was found.
    page_label: str | None = None  # The printed number of that page.
    passage: str | None = None  # The source's wording, for `differs`.
    differences: tuple[str, ...] = ()  # In words.
    about: str | None = None  # A figure's group, row, header and unit.
    is_filtered: bool = False  # It stands in a row that a filter hides.
    unit: str | None = None  # Of a figure in a table.
