"""The one walk over Word's runs, for reading and for editing.

It decides what text a paragraph has, which of it is seen, and which XML holds each piece. The text
of a `w:t` keeps its length, so an offset in a piece is an offset in its node.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from quire_model.elements import HiddenReason
from quire_worker.flow.colors import WHITE, look_alike
from quire_worker.flow.spans import printable
from quire_worker.flow.symbols import from_symbols
from quire_worker.formats.docx.backdrops import Backdrops
from quire_worker.formats.docx.blocks import shown_form
from quire_worker.formats.docx.equations import latex
from quire_worker.formats.docx.fields import MAX_INSTRUCTION_CHARS, Field
from quire_worker.formats.docx.notes import NOTE_MARKS, Notes
from quire_worker.formats.docx.styles import RunLook, Styles
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import MC, M, W, integer

MAX_TINY_HALF_POINTS = 2
MAX_OPEN_FIELDS = 32  # Word nests 20. A damaged file never closes them.
INSERTED = (W + "ins", W + "moveTo")
REMOVED = (W + "del", W + "moveFrom")

_RUN, _RUN_PROPERTIES = W + "r", W + "rPr"
_TEXTS = (W + "t", W + "delText", M + "t")
_EQUATIONS = (M + "oMath", M + "oMathPara")
_LEAVES = {_RUN, M + "r", *_EQUATIONS, W + "commentRangeStart", W + "commentRangeEnd"}
_WITHOUT_RUNS = {W + "pPr", W + "sdtPr", W + "sdtEndPr", MC + "Fallback"}
_CHARACTERS = {
    W + "tab": "\t",
    W + "ptab": "\t",
    W + "br": "\n",
    W + "cr": "\n",
    W + "noBreakHyphen": "-",
}
TEXT_TAGS = (*_TEXTS, *_CHARACTERS, W + "sym")
_HIGHLIGHTS = {"black": "000000", "white": WHITE}

# Word draws the last four from more than their characters: a break ends a page or column, and a
# form is a tick box or a menu. A piece of the kind "other" has no text.
Kind = Literal["other", "text", "symbol", "break", "note", "equation", "form"]


class Piece(Struct, eq=False, gc=False):
    """A child of a run, or one of `inline_nodes` that is no run and so is its own `run`."""

    node: Xml
    run: Xml
    look: RunLook
    wrappers: tuple[Xml, ...]  # Revisions, links and controls around the run, outermost first.
    fields: tuple[Field, ...] = ()  # Those that it is in, or begins or ends.
    kind: Kind = "other"
    text: str = ""
    hidden: HiddenReason | None = None

    @property
    def is_seen(self) -> bool:
        """A space parts words in any colour or size."""
        return not self.hidden or (self.hidden != "marked_hidden" and self.text.isspace())

    @property
    def simple_field(self) -> Xml | None:
        return next((it for it in self.wrappers if it.tag == W + "fldSimple"), None)

    @property
    def is_deleted(self) -> bool:
        return bool(self.wrappers) and any(wrapper.tag in REMOVED for wrapper in self.wrappers)

    @property
    def is_current(self) -> bool:
        """Whether it is part of the text as it reads with tracked changes accepted."""
        return bool(self.text) and self.is_seen and not self.is_deleted


def inline_nodes(
    nodes: Iterable[Xml], wrappers: tuple[Xml, ...] = ()
) -> Iterator[tuple[Xml, tuple[Xml, ...]]]:
    """Yield runs, equations, content controls and the edges of comments, with their wrappers."""
    for node in nodes:
        tag = node.tag
        if tag in _LEAVES:
            yield node, wrappers
        elif tag not in _WITHOUT_RUNS:
            if tag == W + "sdt":
                yield node, wrappers
            yield from inline_nodes(node, (*wrappers, node))


def live_runs(container: Xml) -> Iterator[Xml]:
    """Yield a paragraph's runs, without deleted ones and those of its text boxes."""
    for node, wrappers in inline_nodes(container):
        if node.tag == _RUN and not any(wrapper.tag in REMOVED for wrapper in wrappers):
            yield node


class Walker:
    def __init__(self, styles: Styles, notes: Notes, backdrops: Backdrops) -> None:
        self._styles = styles
        self._notes = notes
        self._backdrops = backdrops

    def pieces(
        self, paragraph: Xml, nodes: Iterable[Xml] | None = None, fields: list[Field] | None = None
    ) -> list[Piece]:
        """Walk a paragraph, or some of its `nodes`. A text box's paragraphs are walked apart.

        `fields` carries open fields on to the next paragraph. Its text does not depend on them.
        """
        look = self._styles.paragraph(paragraph)
        fields = [] if fields is None else fields
        pieces = []
        for piece in self._children(paragraph if nodes is None else nodes, (), look.run):
            self._spell(piece, fields)
            if piece.text and piece.look:
                piece.hidden = self._why_hidden(piece.look, look.shade, paragraph)
            if fields and fields[-1].form is not None and piece.is_seen:
                fields[-1].result.append(piece.text)
            pieces.append(piece)
        # An instruction that a damaged file leaves open must not swallow the rest of the text.
        fields[:] = [field for field in fields if field.showing]
        return pieces

    def text(self, paragraph: Xml, nodes: Iterable[Xml] | None = None) -> str:
        return "".join(piece.text for piece in self.pieces(paragraph, nodes) if piece.is_current)

    def _children(
        self, nodes: Iterable[Xml], around: tuple[Xml, ...], base: RunLook
    ) -> Iterator[Piece]:
        for run, wrappers in inline_nodes(nodes, around):
            if run.tag not in (_RUN, M + "r"):
                yield Piece(run, run, {}, wrappers)
                continue
            look = base
            for node in run:
                tag = node.tag
                if tag == _RUN_PROPERTIES:
                    look = self._styles.run(node, base)
                elif tag == W + "ruby":
                    yield from self._children(node.iterfind(W + "rubyBase"), wrappers, base)
                elif tag == MC + "AlternateContent":
                    yield from (Piece(inner, run, look, wrappers) for inner in _forms(node))
                else:
                    yield Piece(node, run, look, wrappers)

    def _spell(self, piece: Piece, fields: list[Field]) -> None:
        """Give a piece its kind, its text and its fields."""
        node, tag = piece.node, piece.node.tag
        piece.fields = tuple(fields)
        if tag in _TEXTS:
            piece.kind, piece.text = "text", printable((node.text or "").replace("\r", " "))
        elif tag in _CHARACTERS:
            piece.kind = "break" if node.get(W + "type") in ("page", "column") else "text"
            piece.text = _CHARACTERS[str(tag)]
        elif tag == W + "sym":
            piece.kind, piece.text = "symbol", _symbol(node)
        elif tag in NOTE_MARKS:
            piece.kind, piece.text = "note", f"[^{self._notes.label(node)}]"
            piece.look = {"vanish": "on"} if piece.look.get("vanish") else {}
        elif tag in _EQUATIONS:
            piece.kind, piece.text = "equation", f"${latex(node).strip()}$"
        elif tag == W + "fldChar":
            _mark_field(piece, fields)
        elif tag == W + "instrText" and fields:
            instruction = fields[-1].instruction + (node.text or "")
            fields[-1].instruction = instruction[:MAX_INSTRUCTION_CHARS]
        if fields and not all(field.showing for field in fields):
            piece.text = ""

    def _why_hidden(self, look: RunLook, shade: str, paragraph: Xml) -> HiddenReason | None:
        if look.get("vanish"):
            return "marked_hidden"
        if "sz" in look and 0 < integer(look["sz"]) <= MAX_TINY_HALF_POINTS:
            return "tiny"
        if not (ink := look.get("color")):
            return None
        highlight = look.get("highlight", "")
        if ground := _HIGHLIGHTS.get(highlight, highlight) or look.get("shd") or shade:
            return "same_color" if look_alike(ink, ground) else None
        return "same_color" if self._backdrops.match(ink, paragraph) else None


def _forms(alternatives: Xml) -> Iterator[Xml]:
    for node in () if (form := shown_form(alternatives)) is None else form:
        yield from _forms(node) if node.tag == alternatives.tag else (node,)


def _mark_field(piece: Piece, fields: list[Field]) -> None:
    edge = piece.node.get(W + "fldCharType")
    if edge == "begin":
        fields[:] = [*fields[-MAX_OPEN_FIELDS:], Field(piece.node, piece.node.find(W + "ffData"))]
        piece.fields = tuple(fields)
    elif edge == "separate" and fields:
        fields[-1].showing = True
    elif edge == "end" and fields and (field := fields.pop()).form is not None:
        piece.kind, piece.text = "form", field.drawn


def _symbol(node: Xml) -> str:
    digits = node.get(W + "char", "")
    code = int(digits, 16) if re.fullmatch("[0-9A-Fa-f]{1,4}", digits) else 0xFFFD
    return printable(from_symbols(chr(code), node.get(W + "font", "")))
