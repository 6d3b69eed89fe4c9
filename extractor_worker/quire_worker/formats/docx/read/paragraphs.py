"""The text of a paragraph, and all that is anchored in it."""

from functools import partial

import msgspec

from quire_model.elements import Figure, FormField, HiddenReason
from quire_model.marks import MarkKind
from quire_worker.flow.spans import Spans, Style
from quire_worker.formats.docx.blocks import is_hidden_shape
from quire_worker.formats.docx.fields import Field, control_field, link_target, wrapper_target
from quire_worker.formats.docx.notes import Comments, Notes
from quire_worker.formats.docx.walker import INSERTED, REMOVED, Piece, Walker
from quire_worker.ooxml.drawings import Drawings, alt_text_of, paragraphs
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import A, M, W

_MARKS: dict[str, MarkKind] = {
    "b": "bold",
    "i": "italic",
    "strike": "strike",
    "dstrike": "strike",
    "u": "underline",
    "highlight": "highlight",
    "code": "code",
}


class Content(msgspec.Struct):
    spans: Spans = msgspec.field(default_factory=Spans)
    pieces: list[Piece] = []
    hidden: dict[HiddenReason, list[str]] = {}
    figures: list[Figure] = []
    text_boxes: list[Xml] = []
    notes: list[tuple[str, Xml]] = []  # Each with its label.
    comment_ids: list[str] = []
    fields: list[FormField] = []
    displayed_equation: bool = False
    concealed: "Content | None" = None  # What hidden runs anchor.
    is_concealed: bool = False

    def anchoring(self, is_hidden: bool) -> "Content":
        if not is_hidden or self.is_concealed:
            return self
        self.concealed = self.concealed or Content(is_concealed=True)
        return self.concealed


class ParagraphReader:
    """Reads the paragraphs of one part in order, since fields and comments span paragraphs."""

    def __init__(
        self, walker: Walker, drawings: Drawings, notes: Notes, comments: Comments
    ) -> None:
        self._walker = walker
        self._drawings = drawings
        self._notes = notes
        self._comments = comments
        self._fields: list[Field] = []

    def read(self, paragraph: Xml) -> Content:
        content = Content()
        content.pieces = self._walker.pieces(paragraph, fields=self._fields)
        for piece in content.pieces:
            if piece.text:
                self._add(piece, content)
            if piece.kind != "text":
                self._anchor(piece, paragraph, content)
        self._comments.cover(" ")
        return content

    def _add(self, piece: Piece, content: Content) -> None:
        if piece.hidden and piece.kind != "note":
            content.hidden.setdefault(piece.hidden, []).append(piece.text)
        if piece.is_seen:
            styles = self._styles(piece)
            content.spans.add(piece.text, styles)
            self._comments.cover(
                piece.text, any(kind in ("deleted", "strike") for kind, _ in styles)
            )

    def _styles(self, piece: Piece) -> list[Style]:
        styles: list[Style] = []
        for wrapper in piece.wrappers:
            if wrapper.tag in (*INSERTED, *REMOVED):
                change: MarkKind = "inserted" if wrapper.tag in INSERTED else "deleted"
                styles.append((change, wrapper.get(W + "author")))
            elif target := wrapper_target(wrapper, self._drawings.relationships):
                styles.append(("link", target))
        for field in piece.fields:
            if target := link_target(field.instruction):
                styles.append(("link", target))
        if look := {"code": "on"} if piece.kind == "equation" else piece.look:
            styles += (
                (kind, None)
                for key, kind in _MARKS.items()
                if look.get(key, "") not in ("", "white")
            )
            if look.get("vertAlign") == "superscript":
                styles.append(("superscript", None))
        return styles

    def _anchor(self, piece: Piece, paragraph: Xml, content: Content) -> None:
        """Note what a piece brings with it. The notes and drawings of a hidden run are hidden."""
        node, name = piece.node, local_name(piece.node)
        is_hidden = bool(piece.look.get("vanish"))
        if piece.kind == "note" and (note := self._notes.take(node)) is not None:
            content.anchoring(is_hidden).notes.append((self._notes.label(node), note))
        elif piece.kind == "form":
            content.fields.append(piece.fields[-1].form_field)
        elif node.tag == M + "oMathPara":
            content.displayed_equation = True
        elif name == "sdt":
            content.fields += control_field(node, partial(self._walker.text, paragraph, [node]))
        elif name in ("commentRangeStart", "commentRangeEnd"):
            self._comments.mark(node)
        elif name == "commentReference":
            content.comment_ids.append(node.get(W + "id", ""))
        elif name in ("drawing", "pict", "object"):
            self._drawing(node, None, content.anchoring(is_hidden))

    def _drawing(self, parent: Xml, alt_text: str | None, content: Content) -> None:
        for node in parent:
            name = local_name(node)
            if name in ("docPr", "shape"):
                alt_text = alt_text_of(node) or alt_text
            if name == "txbxContent":
                content.anchoring(is_hidden_shape(node)).text_boxes.append(node)
            elif figure := self._figure(node, alt_text):
                content.anchoring(is_hidden_shape(node)).figures.append(figure)
            elif name != "Fallback":
                self._drawing(node, alt_text, content)

    def _figure(self, node: Xml, alt_text: str | None) -> Figure | None:
        if local_name(node) == "textpath" and node.get("string"):  # WordArt, and watermarks.
            return Figure(kind="drawing", labels=(node.get("string", ""),))
        if node.tag == A + "txBody":
            return Figure(kind="drawing", labels=tuple(paragraphs(node)))
        return self._drawings.figure(node, alt_text)
