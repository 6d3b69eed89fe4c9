"""The text of a paragraph, and all that is anchored in it."""

import re
from collections.abc import Iterable

import msgspec

from quire_model.elements import Figure, FormField, HiddenReason
from quire_model.marks import MarkKind
from quire_worker.flow.colors import WHITE, look_alike
from quire_worker.flow.spans import Spans, Style, printable
from quire_worker.formats.docx.equations import latex
from quire_worker.formats.docx.notes import Comments, Notes
from quire_worker.formats.docx.styles import RunLook, Styles, is_on, value_of
from quire_worker.ooxml.drawings import Drawings, alt_text_of, paragraphs
from quire_worker.ooxml.package import Xml, is_true, local_name
from quire_worker.ooxml.xml import MC, A, M, R, W, integer

MAX_TINY_HALF_POINTS = 2
MAX_INSTRUCTION_CHARS = 4000
MAX_OPEN_FIELDS = 32  # Word nests 20. A damaged file never closes them.
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES: dict[str, MarkKind] = {
    "ins": "inserted",
    "moveTo": "inserted",
    "del": "deleted",
    "moveFrom": "deleted",
}
_MARKS: dict[str, MarkKind] = {
    "b": "bold",
    "i": "italic",
    "strike": "strike",
    "dstrike": "strike",
    "u": "underline",
    "code": "code",
}
_HIGHLIGHTS = {"black": "000000", "white": WHITE}
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"?([^"\s\\][^"\s]*)')
# Symbol fonts have their own code points, which mean nothing without the font.
_SYMBOLS = {
    "wingdings": dict(zip(
        "\x6f\x70\x71\x72\xa8\x78\xfd\xfe\xfb\xfc\x6c\x6e\xa7\x9f\xdf\xe0\xe8\x4a\x4c\x28\x2a",
        "☐☐☐☐☐☒☒☑✗✓●■▪•←→→☺☹☎✉", strict=True)),
    "wingdings 2": dict(zip("\xa3\x2a\x52\x53\x54\x50\x4f", "☐☐☑☒☒✓✗", strict=True)),
    "symbol": dict(zip(
        "abcdefghijklmnopqrstuvwxyzDFGLPQSWXY-\xa3\xa5\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6\xe5",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΞΨ−≤∞←↑→↓°±≥×•÷≠≈®©™√∑", strict=True)),
}  # fmt: skip


class Content(msgspec.Struct):
    spans: Spans = msgspec.field(default_factory=Spans)
    hidden: dict[HiddenReason, list[str]] = {}
    figures: list[Figure] = []
    text_boxes: list[Xml] = []
    notes: list[tuple[str, Xml]] = []  # Each with its label.
    comment_ids: list[str] = []
    fields: list[FormField] = []
    displayed_equation: bool = False
    concealed: "Content | None" = None  # What hidden runs anchor.


class _Field(msgspec.Struct):
    """A field is an instruction and, after a separator, the result that the page shows."""

    form: Xml | None
    instruction: str = ""
    showing: bool = False
    result: list[str] = []


class ParagraphReader:
    """Reads the paragraphs of one part in order, since fields and comments span paragraphs."""

    def __init__(
        self, styles: Styles, drawings: Drawings, notes: Notes, comments: Comments
    ) -> None:
        self._styles, self._drawings, self._notes, self._comments = (
            styles,
            drawings,
            notes,
            comments,
        )
        self._fields: list[_Field] = []
        self._content = Content()
        self._base: RunLook = {}
        self._ground = ""

    def read(self, paragraph: Xml, base: RunLook, ground: str) -> Content:
        """`ground` is the colour behind the paragraph."""
        self._content, self._base, self._ground = Content(), base, ground
        self._walk(paragraph, ())
        self._comments.cover(" ")
        # An instruction that a damaged file leaves open must not swallow the rest of the text.
        self._fields = [field for field in self._fields if field.showing]
        return self._content

    def _walk(self, nodes: Iterable[Xml], styles: tuple[Style, ...]) -> None:
        for node in nodes:
            name = local_name(node)
            if name == "r":
                self._run(node, self._styles.run(node.find(W + "rPr"), self._base), styles)
            elif name in _CHANGES:
                self._walk(node, (*styles, (_CHANGES[name], node.get(W + "author"))))
            elif name == "hyperlink":
                link = self._drawings.relationships.get(node.get(R + "id", ""))
                fragment = f"#{node.get(W + 'anchor')}" if node.get(W + "anchor") else ""
                self._walk(node, (*styles, ("link", link.target + fragment)) if link else styles)
            elif name == "fldSimple":
                self._walk(node, (*styles, *_link_of(node.get(W + "instr", ""))))
            elif name in ("oMath", "oMathPara"):
                self._content.displayed_equation |= name == "oMathPara"
                self._add(f"${latex(node).strip()}$", {"code": "on"}, styles)
            elif name in ("commentRangeStart", "commentRangeEnd"):
                self._comments.mark(node)
            elif name not in ("pPr", "sdtPr", "sdtEndPr", "Fallback"):
                if name == "sdt":
                    self._content.fields += control_field(node)
                self._walk(node, styles)

    def _run(self, run: Xml, look: RunLook, styles: tuple[Style, ...]) -> None:
        for node in run:
            name = local_name(node)
            if name in ("t", "delText"):
                self._add(printable(node.text or ""), look, styles)
            elif name in _CHARACTERS:
                self._add(_CHARACTERS[name], look, styles)
            elif name == "sym":
                self._add(_symbol(node), look, styles)
            elif name == "fldChar":
                self._field_character(node, look, styles)
            elif name == "instrText" and self._fields:
                field = self._fields[-1]
                field.instruction = (field.instruction + (node.text or ""))[:MAX_INSTRUCTION_CHARS]
            elif name in ("footnoteReference", "endnoteReference"):
                self._note(node, look, styles)
            elif name == "commentReference":
                self._content.comment_ids.append(node.get(W + "id", ""))
            elif name == "ruby":
                self._walk(node.iterfind(W + "rubyBase"), styles)
            elif name == "AlternateContent":
                self._alternatives(node, look, styles)
            elif name in ("drawing", "pict", "object"):
                self._drawing(node, None, self._anchoring(look))

    def _add(self, text: str, look: RunLook, styles: tuple[Style, ...]) -> None:
        for field in self._fields:
            if not field.showing:
                return
            styles = (*styles, *_link_of(field.instruction))
        if reason := self._why_hidden(look):
            self._content.hidden.setdefault(reason, []).append(text)
            if reason == "marked_hidden" or not text.isspace():
                return
        if self._fields and self._fields[-1].form is not None:
            self._fields[-1].result.append(text)
        if look:
            styles = (*styles, *((kind, None) for key, kind in _MARKS.items() if look.get(key)))
            if look.get("vertAlign") == "superscript":
                styles = (*styles, ("superscript", None))
        self._content.spans.add(text, styles)
        self._comments.cover(text, any(kind in ("deleted", "strike") for kind, _ in styles))

    def _why_hidden(self, look: RunLook) -> HiddenReason | None:
        if look.get("vanish"):
            return "marked_hidden"
        if "sz" in look and 0 < integer(look["sz"]) <= MAX_TINY_HALF_POINTS:
            return "tiny"
        highlight = look.get("highlight", "")
        ground = _HIGHLIGHTS.get(highlight, highlight) or look.get("shd") or self._ground
        return "same_color" if "color" in look and look_alike(look["color"], ground) else None

    def _anchoring(self, look: RunLook) -> Content:
        """Return where a run's notes and drawings go: those of a hidden run are hidden too."""
        if not look.get("vanish"):
            return self._content
        self._content.concealed = self._content.concealed or Content()
        return self._content.concealed

    def _note(self, reference: Xml, look: RunLook, styles: tuple[Style, ...]) -> None:
        label, note = self._notes.cite(reference)
        if not look.get("vanish"):
            self._add(f"[^{label}]", {}, styles)
        if note is not None:
            self._anchoring(look).notes.append((label, note))

    def _field_character(self, node: Xml, look: RunLook, styles: tuple[Style, ...]) -> None:
        kind = node.get(W + "fldCharType")
        if kind == "begin":
            self._fields = [*self._fields[-MAX_OPEN_FIELDS:], _Field(node.find(W + "ffData"))]
        elif kind == "separate" and self._fields:
            self._fields[-1].showing = True
        elif kind == "end" and self._fields:
            field = self._fields.pop()
            if field.form is not None:
                shown = "".join(field.result).strip()
                form_field, drawn = _form_field(field.form, shown)
                self._content.fields.append(form_field)
                if not shown:
                    self._add(drawn, look, styles)

    def _alternatives(self, node: Xml, look: RunLook, styles: tuple[Style, ...]) -> None:
        """Read the modern form of a drawing, and of anything else the form that all can read."""
        choice, fallback = node.find(MC + "Choice"), node.find(MC + "Fallback")
        is_drawing = choice is not None and choice.find(W + "drawing") is not None
        chosen = choice if is_drawing or fallback is None else fallback
        if chosen is not None:
            self._run(chosen, look, styles)

    def _drawing(self, parent: Xml, alt_text: str | None, content: Content) -> None:
        for node in parent:
            name = local_name(node)
            if name in ("docPr", "shape"):
                alt_text = alt_text_of(node) or alt_text
                if is_true(node.get("hidden")):
                    content = self._anchoring({"vanish": "on"})
            if name == "txbxContent":
                content.text_boxes.append(node)
            elif name == "textpath" and node.get("string"):  # WordArt, and watermarks.
                content.figures.append(Figure(kind="drawing", labels=(node.get("string", ""),)))
            elif node.tag == A + "txBody":
                content.figures.append(Figure(kind="drawing", labels=tuple(paragraphs(node))))
            elif figure := self._drawings.figure(node, alt_text):
                content.figures.append(figure)
            elif name != "Fallback":
                self._drawing(node, alt_text, content)


def control_field(control: Xml) -> list[FormField]:
    """Return a content control as a form field, unless it only wraps a building block."""
    properties = control.find(W + "sdtPr")
    settings = {local_name(item): item for item in (() if properties is None else properties)}
    name = value_of(properties, "alias") or value_of(properties, "tag") or ""
    if "checkbox" in settings:
        checked = settings["checkbox"].find("{*}checked")
        ticked = checked is not None and not {"0", "false"} & set(checked.attrib.values())
        return [FormField(name=name, kind="checkbox", value="checked" if ticked else "unchecked")]
    is_choice = "dropDownList" in settings or "comboBox" in settings
    if "docPartObj" in settings or not (name or is_choice or settings.keys() & {"text", "date"}):
        return []
    runs = () if "showingPlcHdr" in settings else control.iter(W + "t", M + "t")
    value = "".join(run.text or "" for run in runs if not is_on(run.find(f"../{W}rPr/{W}vanish")))
    return [FormField(name=name, kind="choice" if is_choice else "text", value=value)]


def _form_field(form: Xml, shown: str) -> tuple[FormField, str]:
    """Return a legacy form field, and what Word draws for it where the file holds no text."""
    name = value_of(form, "name") or ""
    if (box := form.find(W + "checkBox")) is not None:
        state = box.find(W + "checked")
        ticked = is_on(box.find(W + "default") if state is None else state)
        value = "checked" if ticked else "unchecked"
        return FormField(name=name, kind="checkbox", value=value), "☒" if ticked else "☐"
    if (menu := form.find(W + "ddList")) is not None:
        options = dict(
            enumerate(item.get(W + "val", "") for item in menu.iterfind(W + "listEntry"))
        )
        value = options.get(integer(value_of(menu, "result") or value_of(menu, "default")), "")
        return FormField(name=name, kind="choice", value=value), value
    return FormField(name=name, kind="text", value=shown), ""


def _link_of(instruction: str) -> tuple[Style, ...]:
    link = _HYPERLINK.match(instruction)
    return (("link", link[1]),) if link else ()


def _symbol(node: Xml) -> str:
    digits = node.get(W + "char", "")
    code = int(digits, 16) if re.fullmatch("[0-9A-Fa-f]{1,4}", digits) else 0xFFFD
    font = node.get(W + "font", "").lower()
    if font in _SYMBOLS and (code < 0x100 or code >> 8 == 0xF0):
        letter = chr(code & 0xFF)
        is_ascii_too = font == "symbol" and " " <= letter < "@"
        return _SYMBOLS[font].get(letter, letter if is_ascii_too else "\ufffd")
    return printable(chr(code))
