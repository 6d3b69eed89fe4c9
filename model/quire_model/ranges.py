"""Page numbers as people write them."""

from collections.abc import Iterable, Sequence
from itertools import groupby


def printed_as(label: str | None, page: int) -> str:
    """Return what follows a page's place when another number is printed on the page."""
    return f" (printed {label})" if label and label != str(page) else ""


def spell_ranges(numbers: Iterable[int]) -> str:
    """Return rising numbers in the form `3-7,12`."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def as_typed(pages: str | Sequence[int | str] | None) -> str | None:
    """Return pages that were given as text or as a list in the one form, `3-7,12`."""
    return (pages if isinstance(pages, str) else ",".join(map(str, pages or ()))) or None
