"""A write-once index over the pages of some documents, and the view of several for one search."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Self

import msgspec

from quire_model.omissions import Omissions
from quire_model.parts import Attachment, Notice
from quire_services.documents.sources import FileVersion
from quire_services.search.pieces import TextPiece, text_of
from quire_services.search.query import Terms
from quire_services.search.text_index import Row, TextIndex


class Leaf(msgspec.Struct, frozen=True, array_like=True):
    """What is ranked: a PDF's page, or a stretch of a file that has no pages."""

    number: int
    text: str
    # Packed `TextPiece`s. Only a page from the plain-text pass has none: it is laid out when found.
    packed: bytes | None = None
    label: str | None = None

    @classmethod
    def of_pieces(cls, number: int, pieces: list[TextPiece], label: str | None = None) -> Self:
        context = pieces[0].headings if pieces and pieces[0].kind != "heading" else ()
        text = "\n".join((*context, text_of(pieces)))
        return cls(number, text, msgspec.msgpack.encode(pieces), label)

    @property
    def pieces(self) -> list[TextPiece]:
        return _PIECES.decode(self.packed) if self.packed else []


class Span(msgspec.Struct, kw_only=True):
    """What a shard holds of one document. It names no file and holds no text."""

    key: str  # The document's content hash and format.
    leaf_count: int  # In the whole document.
    numbers: list[int] = []  # Its leaves here, in the order of their rows.
    chars: int = 0
    scans: list[int] = []  # Pages found to need OCR. Those with text are indexed meanwhile.
    recognised: list[int] = []  # Pages that have had it. Their leaves replace any earlier ones.
    attachments: list[Attachment] = []
    illegible: list[int] = []  # Scans in which OCR found no text.
    omitted: list[Notice] = []
    version: FileVersion | None = None  # Saves hashing the unchanged file after a restart.
    wanted_at: float = 0.0


Contents = Sequence[tuple[Span, Sequence[Leaf]]]

_PIECES = msgspec.msgpack.Decoder(list[TextPiece])
_LEAF = msgspec.msgpack.Decoder(Leaf)


class Shard:
    def __init__(self, spans: Sequence[Span], index: TextIndex) -> None:
        self.spans = spans
        self.index = index
        self._starts = [0, *accumulate(len(span.numbers) for span in spans)]

    @classmethod
    def build(cls, contents: Contents, folder: Path | None = None) -> Self:
        spans = [
            msgspec.structs.replace(
                span,
                numbers=[leaf.number for leaf in leaves],
                chars=sum(len(leaf.text) for leaf in leaves),
            )
            for span, leaves in contents
        ]
        rows = (
            Row(leaf.text, group, msgspec.msgpack.encode(leaf), leaf.number == 1)
            for group, (_, leaves) in enumerate(contents)
            for leaf in leaves
        )
        return cls(spans, TextIndex.build(rows, folder))

    @property
    def size(self) -> int:
        return self._starts[-1]

    def name_of(self, row: int) -> tuple[str, int]:
        """Return the key of a row's document, and the number of its leaf."""
        group = bisect_right(self._starts, row) - 1
        span = self.spans[group]
        return span.key, span.numbers[row - self._starts[group]]

    def rows_of(self, group: int) -> range:
        return range(self._starts[group], self._starts[group + 1])

    def leaf(self, row: int) -> Leaf:
        return _LEAF.decode(self.index.record(row))


class Coverage:
    """How much of one document is indexed."""

    def __init__(self) -> None:
        self.leaf_count: int | None = None
        self.indexed: set[int] = set()
        self.illegible: set[int] = set()
        self.omissions = Omissions()
        self.attachments: list[Attachment] = []
        self._scans: set[int] = set()
        self._recognised: set[int] = set()

    def lacks(self, span: Span) -> bool:
        return (
            self.leaf_count is None
            or not self.indexed.issuperset(span.numbers)
            or not self._scans.issuperset(span.scans)
            or not self._recognised.issuperset(span.recognised)
        )

    def add(self, span: Span) -> None:
        self.leaf_count = span.leaf_count
        self.indexed.update(span.numbers)
        self.illegible.update(span.illegible)
        self.omissions.add(span.omitted)
        self._scans.update(span.scans)
        self._recognised.update(span.recognised)
        self.attachments = self.attachments or span.attachments

    @property
    def is_whole(self) -> bool:
        return len(self.indexed) == self.leaf_count and not self.scans

    @property
    def unread(self) -> set[int]:
        """The pages that the plain-text pass has not seen."""
        return set(range(1, (self.leaf_count or 0) + 1)) - self.indexed - self._scans

    @property
    def scans(self) -> set[int]:
        """The pages that wait for OCR."""
        return self._scans - self._recognised


class Collection:
    """The documents of one search. What else their shards hold has no effect on it."""

    def __init__(self, shards: Iterable[Shard], names: Mapping[str, str]) -> None:
        self.names = names  # Each document's name by key, in the order that settles ties.
        self.coverage: defaultdict[str, Coverage] = defaultdict(Coverage)
        self.groups: dict[Shard, list[int]] = {}
        self.leaf_count = self.chars = 0
        self._homes: defaultdict[str, list[tuple[Shard, int]]] = defaultdict(list)
        for shard in shards:
            for group, span in enumerate(shard.spans):
                # Two servers may each have indexed the same pages.
                if span.key in names and self.coverage[span.key].lacks(span):
                    self.coverage[span.key].add(span)
                    self._take(shard, group)

    def _take(self, shard: Shard, group: int) -> None:
        span = shard.spans[group]
        self.groups.setdefault(shard, []).append(group)
        self._homes[span.key].append((shard, group))
        self.leaf_count += len(span.numbers)
        self.chars += span.chars

    def views(self) -> Iterator[tuple[Shard, list[int] | None]]:
        """Yield each shard with the groups to search, or None for all."""
        for shard, groups in self.groups.items():
            yield shard, None if len(groups) == len(shard.spans) else groups

    def count(self, term: str) -> int:
        return sum(shard.index.count(term, groups) for shard, groups in self.views())

    def count_in(self, key: str, terms: Terms, field: str = "text") -> int:
        """Return how many leaves of one document hold the terms in a row."""
        return sum(
            shard.index.count_in_a_row(terms, [group], field) for shard, group in self._homes[key]
        )

    def opening_with(self, term: str) -> set[str]:
        """Return the documents whose first leaf holds a term."""
        keys = (
            shard.name_of(row)[0]
            for shard in self.groups
            for row in shard.index.rows_opening_with(term)
        )
        return {key for key in keys if key in self.names}

    def only(self, keys: Container[str]) -> "Collection":
        part = Collection((), {key: name for key, name in self.names.items() if key in keys})
        for shard, groups in self.groups.items():
            for group in groups:
                if (key := shard.spans[group].key) in keys:
                    part.coverage[key] = self.coverage[key]
                    part._take(shard, group)
        return part

    def leaf(self, key: str, number: int) -> Leaf:
        homes = self._homes[key]
        for shard, group in sorted(
            homes, key=lambda it: number not in it[0].spans[it[1]].recognised
        ):
            if number in (numbers := shard.spans[group].numbers):
                return shard.leaf(shard.rows_of(group)[numbers.index(number)])
        raise KeyError(number)


def collection_of(leaves: Sequence[Leaf]) -> Collection:
    """Index one document in memory."""
    return Collection([Shard.build([(Span(key="", leaf_count=len(leaves)), leaves)])], {"": ""})
