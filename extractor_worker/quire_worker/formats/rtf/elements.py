"""RTF as blocks. A list's numbers are those that its writer spelled out beside each item."""

import re
from contextlib import suppress
from itertools import count

import msgspec
from msgspec.structs import replace

from quire_model.elements import Annotation, Block, Element, HiddenReason
from quire_model.marks import MarkKind
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import Style
from quire_worker.flow.story import PLAIN, Story, heading, list_item
from quire_worker.flow.symbols import from_symbols
from quire_worker.formats.rtf.tables import TABLE_WORDS, Rows
from quire_worker.formats.rtf.tokens import Group, Word, parse_rtf

_CHARACTERS = {
    "line": "\n", "tab": "\t", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘",
    "rquote": "’", "ldblquote": "“", "rdblquote": "”", "~": "\xa0", "_": "-", "emspace": " ",
    "enspace": " ", "nestcell": "; ",
}  # fmt: skip
_MARKS: dict[str, MarkKind] = {
    "b": "bold", "i": "italic", "strike": "strike", "striked": "strike", "ul": "underline",
    "super": "superscript", "up": "superscript", "deleted": "deleted", "revised": "inserted",
}  # fmt: skip
_ENDS: dict[str, MarkKind] = {"ulnone": "underline", "nosupersub": "superscript"}
_RESETS: dict[str, dict[str, object]] = {
    "plain": {"marks": frozenset(), "is_hidden": False, "font": None},
    "pard": {"level": 0, "depth": 0, "in_table": False},
    "intbl": {"in_table": True},
}
_NUMBERS = {
    "f": "font",
    "uc": "stand_ins",
    "ilvl": "depth",
    "revauth": "author",
    "revauthdel": "author",
}
_PARAGRAPH_ENDS = ("par", "sect", "page", "nestrow", "\n", "\r")
_UNSHOWN = frozenset("colortbl nonshppict nonesttables objdata shprslt xe tc pn fldinst".split())
_ENTERED = frozenset("shppict shpinst ud do nesttableprops".split())  # Though they are optional.
_MARGIN = re.compile("(header|footer)[lrf]?")
_HEADING_STYLE = re.compile(r"heading (\d)", re.IGNORECASE)
_LINK = re.compile(r'HYPERLINK\s+"?((?:http|mailto)[^"\s]+)')
_CODE_PAGES = {
    77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255,
    178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
}  # fmt: skip
_UNDEFINED_RESULT = 25


class _Look(msgspec.Struct, frozen=True):
    """What holds to the end of a group."""

    marks: frozenset[MarkKind] = frozenset()
    is_hidden: bool = False
    font: int | None = None
    author: int = 0
    link: str | None = None
    stand_ins: int = 1  # The bytes after a Unicode character, for readers that have none.
    level: int = 0  # Of a heading.
    depth: int = 0  # In a list.
    in_table: bool = False

    @property
    def hidden(self) -> HiddenReason | None:
        return "marked_hidden" if self.is_hidden else None


class _Tables:
    """What the file's head defines for its text."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.code_page, self.default_font = 1252, 0
        self.fonts: dict[int | None, tuple[str, int | None]] = {}
        self.heading_levels: dict[int | None, int] = {}
        self.authors: list[str] = []
        self.notes = count(1)

    def decode(self, data: bytes, font: int | None) -> str:
        name, page = self.fonts.get(self.default_font if font is None else font, ("", None))
        if from_symbols("a", name) != "a":
            return from_symbols(data.decode("latin-1"), name)
        try:
            return data.decode(
                "mac-roman" if page == 10000 else f"cp{page or self.code_page}", "replace"
            )
        except LookupError:
            return data.decode("cp1252", "replace")

    def define_fonts(self, table: Group) -> None:
        for font in table.groups or [table]:
            words = font.words
            page = _CODE_PAGES.get(words.get("fcharset") or 0, words.get("cpg"))
            self.fonts[words.get("f")] = font.data.decode("latin-1").strip("; "), page

    def define_styles(self, sheet: Group) -> None:
        for style in sheet.groups:
            named = _HEADING_STYLE.match(style.data.decode("latin-1").strip())
            level = style.words.get("outlinelevel")
            if named or (level is not None and 0 <= level < 9):
                self.heading_levels[style.words.get("s")] = (
                    int(named[1]) if named else (level or 0) + 1
                )


def read_rtf(data: bytes, story: Story, findings: Findings) -> None:
    _Walk(story, _Tables(findings)).all(parse_rtf(data), _Look())


class _Walk:
    def __init__(self, story: Story, tables: _Tables) -> None:
        self._body, self._tables = story, tables
        self._rows = Rows()
        self._story = Story()  # The paragraph so far. Only its end tells whether it is in a table.
        self._marker = self._author = ""
        self._skip = 0
        self._high = ""  # The first half of a character beyond U+FFFF.
        self._margins: set[str] = set()
        self._last = _Look()

    def all(self, group: Group, look: _Look) -> Story:
        self._group(group, look)
        self._end_paragraph(replace(self._last, in_table=False))
        self._rows.end_table(self._body)
        return self._body

    def _apart(self, group: Group, look: _Look) -> Story:
        return _Walk(Story(), self._tables).all(
            group, _Look(font=look.font, stand_ins=look.stand_ins)
        )

    def _text_of(self, group: Group, look: _Look) -> str:
        return " ".join(it.text for it in self._apart(group, look).elements).strip()

    def _group(self, group: Group, look: _Look) -> None:
        for item in group:
            if isinstance(item, bytes):
                data, self._skip = item[self._skip :], max(self._skip - len(item), 0)
                self._add(self._tables.decode(data, look.font), look)
            elif isinstance(item, Word):
                look = self._word(item, look)
            elif not (self._head(item, look) or self._anchored(item, look)):
                name = item.destination
                if name in _ENTERED or not (item.is_optional or name in _UNSHOWN):
                    self._skip = 0
                    self._group(Group(item.groups[-1:]) if name == "upr" else item, look)

    def _add(self, text: str, look: _Look) -> None:
        if text:
            author = "".join(self._tables.authors[look.author : look.author + 1]) or None
            styles: list[Style] = [
                (kind, author if kind in ("inserted", "deleted") else None)
                for kind in sorted(look.marks)
            ]
            self._story.add(text, styles + [("link", look.link)] * bool(look.link), look.hidden)
            self._last = look

    def _word(self, word: Word, look: _Look) -> _Look:
        name, value = word
        if name == "u":
            self._unicode(chr((value or 0) % 2**16), look)
        elif name in _CHARACTERS:
            self._add(_CHARACTERS[name], look)
        elif name in _PARAGRAPH_ENDS:
            self._end_paragraph(look)
        elif name in TABLE_WORDS:
            if name == "cell":
                self._end_paragraph(replace(look, in_table=True))
            self._rows.take(word)
        elif name == "ansicpg":
            self._tables.code_page = value or 1252
        elif name == "deff":
            self._tables.default_font = value or 0
        return self._changed(look, name, value)

    def _changed(self, look: _Look, name: str, value: int | None) -> _Look:
        if kind := _MARKS.get(name) or _ENDS.get(name):
            is_on = value != 0 and name in _MARKS
            return replace(look, marks=look.marks | {kind} if is_on else look.marks - {kind})
        number = value or 0
        if name in _RESETS:
            return replace(look, **_RESETS[name])
        if name in _NUMBERS:
            return replace(look, **{_NUMBERS[name]: max(number, 0)})
        if name == "v":
            return replace(look, is_hidden=value != 0)
        if name == "s":
            return replace(look, level=self._tables.heading_levels.get(value, 0))
        if name == "outlinelevel":
            return replace(look, level=number + 1 if 0 <= number < 9 else 0)
        return look

    def _unicode(self, unit: str, look: _Look) -> None:
        self._skip = look.stand_ins
        if "\ud800" <= unit < "\udc00":
            self._high = unit
            return
        text = (
            (self._high + unit).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        )
        font = self._tables.fonts.get(look.font, ("", None))[0]
        self._add(from_symbols(text, font) if text >= "\uf000" else text, look)
        self._high = ""

    def _end_paragraph(self, look: _Look) -> None:
        marker, shell = self._marker, PLAIN
        if look.level:
            shell = replace(heading(look.level), text=f"{marker} " if marker[:1].isalnum() else "")
        elif marker:
            shell = list_item("•" if marker == "o" else marker, look.depth)
        self._story.end(shell)
        if not look.in_table:
            self._rows.end_table(self._body)
        (self._rows.cell if look.in_table else self._body).blocks += self._story.blocks
        self._story, self._marker = Story(), ""

    def _head(self, group: Group, look: _Look) -> bool:
        tables = self._tables
        match group.destination:
            case "fonttbl":
                tables.define_fonts(group)
            case "stylesheet":
                tables.define_styles(group)
            case "revtbl":
                tables.authors = [self._text_of(it, look).rstrip(";") for it in group.groups]
            case "info":
                found = {it.destination: self._text_of(it, look)[:1000] for it in group.groups}
                tables.findings.metadata.title = found.get("title") or None
                tables.findings.metadata.author = found.get("author") or None
            case "listtext" | "pntext":
                self._marker = self._text_of(group, look)
            case "atnauthor":
                self._author = self._text_of(group, look)
            case name:
                return name == "sp"  # A property of a shape.
        return True

    def _anchored(self, group: Group, look: _Look) -> bool:
        aside: list[Element] = []
        match group.destination:
            case "footnote":
                self._story.note(
                    str(next(self._tables.notes)), self._apart(group, look), look.hidden
                )
            case "annotation":
                comment = Annotation(subtype="Comment", author=self._author or None)
                aside = self._apart(group, look).as_one(comment)
            case "shptxt" | "dptxbxtext":
                aside = self._apart(group, look).elements
            case "pict":
                with suppress(ValueError):
                    aside = [self._tables.findings.picture(bytes.fromhex(group.data.decode()))]
            case "field":
                self._field(group, look)
            case name if margin := _MARGIN.fullmatch(name):
                shell = Block(text="", layer="header" if margin[1] == "header" else "footer")
                found = self._apart(group, look).as_one(shell)[:1]
                aside = [it for it in found if it.layer != "body" and it.text not in self._margins]
                self._margins.update(it.text for it in aside)
            case _:
                return False
        self._story.aside(aside, look.hidden)
        return True

    def _field(self, field: Group, look: _Look) -> None:
        code = Group(it for it in field.groups if it.destination == "fldinst")
        instruction = " ".join(self._text_of(it, look) for it in code.groups)
        if "FORMCHECKBOX" in instruction:
            words = _all_words(code)
            result = words.get("ffres", _UNDEFINED_RESULT)
            is_ticked = words.get("ffdefres") if result == _UNDEFINED_RESULT else result
            self._add("☒" if is_ticked else "☐", look)
        link = _LINK.search(instruction)
        self._group(field, replace(look, link=link[1]) if link else look)


def _all_words(group: Group) -> dict[str, int | None]:
    words = group.words
    for inner in group.groups:
        words |= _all_words(inner)
    return words
