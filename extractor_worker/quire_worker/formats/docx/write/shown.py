"""An open file's text as read-doc shows it, with tracked changes accepted."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from quire_model.elements import ListItem
from quire_worker.formats.docx.backdrops import Backdrops
from quire_worker.formats.docx.blocks import BLOCK_TAGS, children_among, is_copy, is_hidden_shape
from quire_worker.formats.docx.notes import NOTE_MARKS, Notes
from quire_worker.formats.docx.numbering import Numbering
from quire_worker.formats.docx.styles import Styles
from quire_worker.formats.docx.walker import Piece, Walker
from quire_worker.formats.docx.xml import Parts
from quire_worker.ooxml.package import Package, Xml
from quire_worker.ooxml.xml import W

# The kinds of piece that are matched only whole, and that a change of text leaves in place.
FIXED = ("note", "equation", "form")
_ANCHORED = (W + "txbxContent", W + "footnote", W + "endnote")
_NOTE_MARK = re.compile(r"\[\^\S+?\]")


class Wording(NamedTuple):
    text: str
    hidden: str
    is_plain: bool  # It has no fixed piece, and no letter apart from its accent.


class ShownText:
    """Block numbers and note labels are those of the file as opened, through a batch of edits.

    Each paragraph is walked once. Whoever changes its text must call `forget`.
    """

    def __init__(self, package: Package, parts: Parts, styles: Styles, body: Xml) -> None:
        self.blocks = list(children_among(body, *BLOCK_TAGS))
        self._numbers = {block: number for number, block in enumerate(self.blocks, 1)}
        self._parts, self._styles = parts, styles
        notes = Notes(parts)
        marks = (mark for mark in body.iter(*NOTE_MARKS) if not is_copy(mark))
        self._marks = {note: mark for mark in marks if (note := notes.take(mark)) is not None}
        parsed = [*body.itersiblings(W + "background", preceding=True), *self.blocks]
        self._walker = Walker(styles, notes, Backdrops(package, styles, self.block_beside, parsed))
        self._wordings: dict[Xml, Wording] = {}

    def block_number(self, element: Xml) -> int:
        """Return 0 for what is in no block that the file was opened with."""
        holders = (element, *element.iterancestors(*BLOCK_TAGS))
        return next(filter(None, map(self._numbers.get, holders)), 0)

    @cached_property
    def markers(self) -> dict[Xml, str]:
        """The number or bullet that Word draws before each paragraph of the body that has one."""
        return {paragraph: item.marker for paragraph, item in self.items(self.blocks).items()}

    def items(self, blocks: Iterable[Xml]) -> dict[Xml, ListItem]:
        """Count the paragraphs of these blocks as they stand now."""
        numbering = Numbering(self._parts("numbering"), self._styles)
        paragraphs = (p for p in paragraphs_in(blocks) if not is_copy(p))
        items = ((p, numbering.next_item(p, self._styles.paragraph(p))) for p in paragraphs)
        return {paragraph: item for paragraph, item in items if item and item.marker}

    def pieces(self, paragraph: Xml, nodes: Iterable[Xml] | None = None) -> list[Piece]:
        """Return the pieces that make up a paragraph's text, or that of some of its nodes."""
        return [piece for piece in self._walker.pieces(paragraph, nodes) if piece.is_current]

    def all_pieces(self, paragraph: Xml) -> list[Piece]:
        return self._walker.pieces(paragraph)

    def hidden_runs(self, paragraph: Xml) -> set[Xml]:
        pieces = self._walker.pieces(paragraph) if self.wording(paragraph).hidden else ()
        return {piece.run for piece in pieces if not piece.is_seen}

    def of(self, paragraph: Xml) -> str:
        return self.wording(paragraph).text

    def wording(self, paragraph: Xml) -> Wording:
        if paragraph not in self._wordings:
            seen, hidden, has_fixed = [], [], False
            is_concealed = self._is_concealed(paragraph)
            for piece in self._walker.pieces(paragraph):
                if not piece.text or piece.is_deleted:
                    continue
                if piece.hidden or is_concealed:
                    hidden.append(piece.text)
                if piece.is_seen and not is_concealed:
                    seen.append(piece.text)
                    has_fixed |= piece.kind in FIXED
            text = "".join(seen)
            is_plain = not has_fixed and unicodedata.is_normalized("NFC", text)
            self._wordings[paragraph] = Wording(text, "".join(hidden).strip(), is_plain)
        return self._wordings[paragraph]

    def may_hold(self, paragraphs: Iterable[Xml], word: str) -> list[Xml]:
        """Sift paragraphs quickly: a long document is searched once for each edit."""
        known = self._wordings.get
        return [p for p in paragraphs if not (it := known(p)) or word in it[0] or not it[2]]

    def forget(self, blocks: Iterable[Xml]) -> None:
        for paragraph in paragraphs_in(blocks):
            self._wordings.pop(paragraph, None)

    def _is_concealed(self, paragraph: Xml) -> bool:
        """Whether a paragraph is in a text box or a note that a hidden run anchors."""
        if (holder := next(paragraph.iterancestors(*_ANCHORED), None)) is None:
            return False
        run = next(self._marks.get(holder, holder).iterancestors(W + "r"), None)
        outer = None if run is None else next(run.iterancestors(W + "p"), None)
        if run is None or outer is None:
            return False
        is_hidden = any(piece.look.get("vanish") for piece in self._walker.pieces(outer, [run]))
        return is_hidden or is_hidden_shape(holder) or self._is_concealed(outer)

    def block_beside(self, paragraph: Xml) -> int:
        """A note lies on the page of its mark."""
        marks = (self._marks[note] for note in paragraph.iterancestors() if note in self._marks)
        return self.block_number(next(marks, paragraph))


def paragraphs_in(blocks: Iterable[Xml]) -> Sequence[Xml]:
    return [paragraph for block in blocks for paragraph in block.iter(W + "p")]


def without_note_marks(text: str) -> str:
    return _NOTE_MARK.sub("", text)
