"""The ranking of `pdf_search`: elements by BM25, with neighbours merged. It is deterministic.

Elements are kept packed, a page at a time, and a hit is only built when somebody asks for it.
"""

import zlib
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, get_args, overload

import msgspec

from quire_model.elements import type_of
from quire_model.geometry import Box
from quire_model.identity import Identified, identified
from quire_model.parts import Info, Part
from quire_services.search.query import Query, find_clauses, parse_query
from quire_services.search.semantic.fusion import FUSED_DEPTH, fused
from quire_services.search.semantic.model import MIN_COSINE, Strategy
from quire_services.search.text_index import Row, TextIndex

SNIPPET_CHARS = 500
SNIPPET_LEAD_CHARS = 160  # Before the first match.
MERGED_SHARE = 0.1  # Of the smaller score, when two hits merge.
# Each merged element adds a citation, and a hit must still fit in a small budget.
MAX_MERGED = 12

UnitType = Literal["block", "table", "figure", "annotation", "link", "metadata", "outline"]
_UNIT_TYPES: tuple[UnitType, ...] = get_args(UnitType)
_METADATA_ORDER, _OUTLINE_ORDER = -2, -1


class Unit(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What is indexed: an element, the metadata or a top-level bookmark."""

    id: str
    page: int
    type: UnitType
    reading_order: int
    box: Box | None
    text: str


class ElementHit(msgspec.Struct, frozen=True, kw_only=True):
    """`units` are the merged elements in reading order. The hit goes by the first one's ID."""

    units: tuple[Unit, ...]
    score: float
    matched_terms: tuple[str, ...]
    snippet: str


class _Run(msgspec.Struct, gc=False):
    """Hits in adjacent rows of the index."""

    first: int
    last: int
    score: float


_UNITS = msgspec.msgpack.Decoder(list[Unit])


class ElementIndex:
    """Blocks while it builds and searches. `pages` come in rising order and are not kept."""

    def __init__(self, info: Info, pages: Iterable[Part]) -> None:
        self._units_by_page: dict[int, bytes] = {}  # Each page's units, packed.
        self._first_rows: dict[int, int] = {}
        self._pages, self._checksums, self._types = array("I"), array("I"), bytearray()
        self._orders = array("i")
        self._index = TextIndex.build(map(Row, self._keep(_units_by_page(info, pages))))

    @property
    def pages(self) -> list[int]:
        """The pages that have units, in order. Page 0 stands for the metadata and the bookmarks."""
        return list(self._units_by_page)

    def units_of(self, page: int) -> list[Unit]:
        return _UNITS.decode(zlib.decompress(self._units_by_page[page]))

    def search(
        self,
        query: str,
        *,
        pages: Collection[int] | None = None,
        element_types: Collection[str] | None = None,
        strategy: Strategy = "full_text",
        cosines: Sequence[float] = (),
    ) -> Sequence[ElementHit]:
        """Return every hit, by falling score, then page, reading order and ID.

        Any strategy but `full_text` needs `cosines`: one for each unit of `self.pages`, in order.
        """
        parsed = parse_query(query)
        by_words = self._index.scores((*parsed.words, *parsed.phrases))
        scores = self._filtered(by_words, pages, element_types)
        if strategy != "full_text":
            related = {row: cosine for row, cosine in enumerate(cosines) if cosine >= MIN_COSINE}
            nearest = _ranked(self._filtered(related, pages, element_types))[:FUSED_DEPTH]
            by_meaning = {row: related[row] for row in nearest}
            scores = by_meaning if strategy == "semantic" else fused(_ranked(scores), nearest)
        runs = self._merged(scores)
        runs.sort(key=lambda run: (-run.score, self._pages[run.first], self._orders[run.first]))
        return _Hits(self, parsed, self._without_repeats(runs, parsed))

    def _keep(self, units_by_page: Iterable[tuple[int, list[Unit]]]) -> Iterator[str]:
        for page, units in units_by_page:
            if units:
                self._first_rows[page] = len(self._pages)
                self._units_by_page[page] = zlib.compress(msgspec.msgpack.encode(units), 1)
            for unit in units:
                self._pages.append(unit.page)
                self._orders.append(unit.reading_order)
                self._types.append(_UNIT_TYPES.index(unit.type))
                self._checksums.append(zlib.crc32(unit.text.encode()))
                yield unit.text

    def _filtered(
        self,
        scores: Mapping[int, float],
        pages: Collection[int] | None,
        element_types: Collection[str] | None,
    ) -> dict[int, float]:
        wanted = None if pages is None else set(pages)
        return {
            row: score
            for row, score in scores.items()
            if (wanted is None or self._pages[row] in wanted)
            and (element_types is None or _UNIT_TYPES[self._types[row]] in element_types)
        }

    def _merged(self, scores: Mapping[int, float]) -> list[_Run]:
        runs: list[_Run] = []
        for row in sorted(scores):
            run = runs[-1] if runs else None
            # A page's first element has order 0, and what is not an element has less.
            if (
                run
                and run.last == row - 1
                and self._orders[row] > 0
                and row - run.first < MAX_MERGED
            ):
                smaller, larger = sorted((run.score, scores[row]))
                run.last, run.score = row, larger + MERGED_SHARE * smaller
            else:
                runs.append(_Run(row, row, scores[row]))
        for run in runs:
            run.score = round(run.score, 6)
        return runs

    def _without_repeats(self, runs: list[_Run], query: Query) -> list[_Run]:
        """Keep the best of equal snippets on a page. Only equal texts need theirs built."""
        keys = [(self._pages[run.first], self._checksums[run.first]) for run in runs]
        counts = Counter(keys)
        seen: set[tuple[int, str]] = set()
        kept = []
        for run, key in zip(runs, keys, strict=True):
            if counts[key] > 1:
                shown = (key[0], self._hit(run, query).snippet)
                if shown in seen:
                    continue
                seen.add(shown)
            kept.append(run)
        return kept

    def _hit(self, run: _Run, query: Query) -> ElementHit:
        is_element = self._orders[run.first] >= 0
        page = self._pages[run.first] if is_element else 0
        units = self.units_of(page)
        start = run.first - self._first_rows[page]
        end = start + run.last - run.first + 1
        if not is_element:  # Bookmarks are not each other's context.
            units, start, end = units[start:end], 0, 1
        text = _joined(units[start:end])
        found = list(find_clauses(query.words, text))
        matched = {word for word, _ in found}
        # A snippet around "the" would show nothing of why the element was found.
        _, offset = min(found, key=lambda match: match[0].minor, default=(None, 0))
        before, after = _joined(units[max(0, start - 1) : start]), _joined(units[end : end + 1])
        return ElementHit(
            units=tuple(units[start:end]),
            score=run.score,
            matched_terms=tuple(word.label for word in query.words if word in matched),
            snippet=_around(f"{before} {text} {after}", len(before) + 1 + offset),
        )


class _Hits(Sequence[ElementHit]):
    def __init__(self, index: ElementIndex, query: Query, runs: list[_Run]) -> None:
        self._index, self._query, self._runs = index, query, runs

    def __len__(self) -> int:
        return len(self._runs)

    @overload
    def __getitem__(self, at: int) -> ElementHit: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[ElementHit]: ...
    def __getitem__(self, at: int | slice) -> ElementHit | Sequence[ElementHit]:
        if isinstance(at, slice):
            return _Hits(self._index, self._query, self._runs[at])
        return self._index._hit(self._runs[at], self._query)


def _units_by_page(info: Info, pages: Iterable[Part]) -> Iterator[tuple[int, list[Unit]]]:
    yield 0, list(_front_matter(info))
    for page in pages:
        yield page.number, list(map(_unit, identified(page)))


def _front_matter(info: Info) -> Iterator[Unit]:
    about = info.metadata
    described = (about.title, about.author, about.subject, about.keywords, about.creator)
    if text := " ".join(filter(None, described)):
        yield Unit("metadata:document", 1, "metadata", _METADATA_ORDER, None, text)
    chapters = (entry for entry in info.outline if entry.level == 1)
    for number, entry in enumerate(chapters, 1):
        yield Unit(
            f"outline:{number}", entry.part or 1, "outline", _OUTLINE_ORDER, None, entry.title
        )


def _unit(it: Identified) -> Unit:
    element = it.element
    return Unit(it.id, it.page, type_of(element), it.reading_order, element.box, element.text)


def _ranked(scores: Mapping[int, float]) -> list[int]:
    return sorted(scores, key=lambda row: (-scores[row], row))


def _joined(units: list[Unit]) -> str:
    return " ".join(word for unit in units for word in unit.text.split())


def _around(text: str, offset: int) -> str:
    """Return at most `SNIPPET_CHARS` around `offset`, in whole words where there are spaces."""
    start = max(0, min(offset - SNIPPET_LEAD_CHARS, len(text) - SNIPPET_CHARS))
    end = start + SNIPPET_CHARS
    if start and (space := text.find(" ", start - 1, offset)) >= 0:
        start = space
    if end < len(text) and (space := text.rfind(" ", offset, end + 1)) > offset:
        end = space
    return text[start:end].strip()
