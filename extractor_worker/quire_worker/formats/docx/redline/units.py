"""A paragraph as the units that are compared: words, signs, and things that only change whole."""

import hashlib
from collections.abc import Iterator
from itertools import groupby

import msgspec

from quire_model.comparison import tokens_of
from quire_worker.formats.docx.fields import wrapper_target
from quire_worker.formats.docx.notes import NOTE_MARKS
from quire_worker.formats.docx.walker import Piece
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import M, R, W

# These are no part of what a paragraph says.
PASSED_OVER = frozenset(
    W + name
    for name in (
        "lastRenderedPageBreak",
        "commentReference",
        "commentRangeStart",
        "commentRangeEnd",
        "sdt",
    )
)


class Slice(msgspec.Struct, frozen=True, gc=False):
    """A piece, or some characters of a `w:t`."""

    piece: Piece
    start: int = 0
    end: int = 0

    @property
    def text(self) -> str:
        return (self.piece.node.text or "")[self.start : self.end]


class Unit(msgspec.Struct, gc=False):
    key: str
    slices: list[Slice]
    link: str = ""


class Side:
    """One part of one of the two files."""

    def __init__(self, file: WordFile, part: str) -> None:
        self.file, self.part = file, part
        self.links = file.package.relationships(part)
        self._keys: dict[Xml, tuple[str, ...]] = {}

    def keys(self, paragraph: Xml) -> tuple[str, ...]:
        """Return a paragraph's units as they were when first asked for."""
        if paragraph not in self._keys:
            self._keys[paragraph] = tuple(unit.key for unit in self.units(paragraph))
        return self._keys[paragraph]

    def units(self, paragraph: Xml) -> list[Unit]:
        pieces = [
            it for it in self.file.shown.all_pieces(paragraph) if it.node.tag not in PASSED_OVER
        ]
        closed = {
            it.fields[-1].begin
            for it in pieces
            if it.fields and it.node.get(W + "fldCharType") == "end"
        }

        def whole_of(piece: Piece) -> Xml | None:
            """Return the field that a piece is in, if that ends in this paragraph."""
            return next((it.begin for it in piece.fields if it.begin in closed), piece.simple_field)

        units: list[Unit] = []
        for (whole, link), group in groupby(pieces, key=lambda it: (whole_of(it), self._link(it))):
            if whole is None:
                found = list(self._words(list(group)))
            else:
                slices = [Slice(it, 0, len(it.node.text or "")) for it in group]
                code = whole.get(W + "instr", "")
                found = [Unit("\0" + code + "".join(self._key(it.piece) for it in slices), slices)]
            units += (Unit(it.key + f"\0{link}" * bool(link), it.slices, link) for it in found)
        return units

    def _link(self, piece: Piece) -> str:
        links = (it for it in piece.wrappers if it.tag == W + "hyperlink")
        return next((wrapper_target(it, self.links) for it in links), "")

    def _words(self, pieces: list[Piece]) -> Iterator[Unit]:
        for is_text, group in groupby(pieces, key=lambda it: it.node.tag == W + "t"):
            if not is_text:
                yield from (Unit(f"\0{self._key(it)}", [Slice(it)]) for it in group)
                continue
            waiting = [it for it in group if it.node.text][::-1]
            at = 0
            for token in tokens_of("".join(it.node.text or "" for it in reversed(waiting))):
                slices, left = [], len(token)
                while left:
                    length = len(waiting[-1].node.text or "")
                    slices.append(Slice(waiting[-1], at, min(at + left, length)))
                    left, at = left - (slices[-1].end - at), slices[-1].end
                    if at == length:
                        at = 0
                        waiting.pop()
                yield Unit(token, slices)

    def _key(self, piece: Piece) -> str:
        node = piece.node
        if node.tag in (W + "t", W + "instrText"):
            return node.text or ""
        if node.tag in NOTE_MARKS:  # Notes are paired by their place, and then compared.
            return local_name(node)
        if not len(node):
            return local_name(node) + "".join(map(str, node.values()))
        texts = (it.text or "" for it in node.iter(W + "t", M + "t"))
        keys = (
            str(value)
            for it in node.iter()
            for name, value in it.items()
            if str(name).startswith(R)
        )
        parts = (self.links[it].target for it in keys if it in self.links)
        package = self.file.package
        digests = (
            hashlib.sha256(package.read(it)).hexdigest() if it in package else it for it in parts
        )
        return "".join((local_name(node), piece.text, *texts, *digests))
