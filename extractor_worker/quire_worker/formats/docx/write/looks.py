"""The formatting that new paragraphs take.

Many files are formatted directly and not through styles, so a file's look for body text or for a
heading is whatever most of its text of that kind has.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from lxml import etree
from msgspec import Struct

from quire_model.presets import Preset
from quire_worker.formats.docx.walker import INSERTED, Piece
from quire_worker.formats.docx.write.definitions import define
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.xml import copies, value_of, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

SAMPLE_SIZE = 400  # Paragraphs of each kind, from the end of the file.

_TYPE = ("rFonts", "sz", "szCs", "color", "lang")
_EMPHASIS = ("b", "bCs", "i", "iCs", "caps", "smallCaps", "u")
_LAYOUT = ("pStyle", "spacing", "ind", "jc", "bidi")
_HEADING_LAYOUT = ("keepNext", "numPr", "pBdr", "shd", "outlineLvl")
_NOT_BODY = (
    "toc",
    "title",
    "caption",
    "quote",
    "list",
    "code",
    "html",
    "source",
    "block text",
    "figure",
    "table",
    "divider",
    "bibliography",
    "author",
    "date",
)


class Look(Struct, frozen=True):
    paragraph: Sequence[Xml] = ()
    run: Sequence[Xml] = ()


class Looks:
    def __init__(self, file: WordFile, blocks: Sequence[Xml], imposed: Preset | None) -> None:
        """`blocks` are the file's own. An `imposed` preset is laid over its styles instead."""
        self._styles = file.styles
        self._shown = file.shown
        self._blocks = blocks
        self.imposed = imposed
        self._known: dict[str, Look] = {}

    def get(self, name: str) -> Look:
        """Return the look that goes with a style's name."""
        if name not in self._known:
            self._known[name] = self._find(name)
        return self._known[name]

    def of(self, paragraph: Xml) -> Look:
        """Return all of a paragraph's own formatting, with that of its longest run."""
        own = _children(paragraph.find(W + "pPr"), without=("sectPr", "pPrChange", "rPr"))
        run = _longest_run(self._shown.pieces(paragraph))
        source = paragraph.find(f"{W}pPr/{W}rPr") if run is None else run.find(W + "rPr")
        return Look(own, _children(source, only=(*_TYPE, *_EMPHASIS)))

    @cached_property
    def table(self) -> Xml | None:
        """The last of the file's tables that have its most usual table style."""
        styled = [(value_of(block, "tblPr", "tblStyle"), block) for block in self._blocks]
        tables = {
            style: table
            for style, table in styled
            if style and not self._styles.name_of(style).startswith(("normal", "table normal"))
            if self._styles.name_of(style) != "quire info table"
        }
        uses = Counter(style for style, _ in styled if style in tables)
        return tables[uses.most_common(1)[0][0]] if uses and not self.imposed else None

    def _find(self, name: str) -> Look:
        is_heading = name.startswith("heading") or name == "Title"
        if self.imposed and (is_heading or name == "Normal"):
            definition = define(name, self.imposed)
            own = [part for part in definition.paragraph if part is not None]
            style = [self._style(name)] if is_heading else []
            return Look([*style, *own], [part for part in definition.run if part is not None])
        if name == "Normal":
            return self._most_usual(name, _LAYOUT, _TYPE) or Look()
        heading = (*_LAYOUT, *_HEADING_LAYOUT), (*_TYPE, *_EMPHASIS)
        if is_heading and (look := self._most_usual(name, *heading)):
            return look
        body_type = [] if name.startswith("HTML") else list(self.get("Normal").run)
        if name not in ("List Paragraph", "Quote", "Table Text"):
            body_type = [part for part in body_type if part.tag in (W + "rFonts", W + "lang")]
        return Look([self._style(name)], body_type)

    def _style(self, name: str) -> Xml:
        return w("pStyle", val=self._styles.id_of(name))

    @cached_property
    def _samples(self) -> dict[str, list[Xml]]:
        samples: dict[str, list[Xml]] = {}
        for block in reversed(self._blocks):
            if block.tag == W + "p" and next(block.iter(W + "t"), None) is not None:
                kind = samples.setdefault(self._kind(block), [])
                if len(kind) < SAMPLE_SIZE:
                    kind.append(block)
        return samples

    def _kind(self, paragraph: Xml) -> str:
        look = self._styles.paragraph(paragraph)
        if look.heading_level:
            return "Title" if look.is_title else f"heading {look.heading_level}"
        name = self._styles.name_of(value_of(paragraph, "pPr", "pStyle"))
        is_special = any(word in name for word in _NOT_BODY) or look.is_listed
        is_centred = value_of(paragraph, "pPr", "jc") in ("center", "right", "end")
        return "other" if is_special or is_centred else "Normal"

    def _most_usual(self, kind: str, layout: Sequence[str], type_: Sequence[str]) -> Look | None:
        weights: Counter[bytes] = Counter()
        looks = {}
        for paragraph in self._samples.get(kind, ()):
            pieces = self._shown.pieces(paragraph)
            if (run := _longest_run(pieces)) is None:
                continue
            look = Look(
                _children(paragraph.find(W + "pPr"), only=layout),
                _children(run.find(W + "rPr"), only=type_),
            )
            key = b"".join(map(etree.tostring, (*look.paragraph, *look.run)))
            looks[key] = look
            weights[key] += sum(len(piece.text) for piece in pieces)
        return looks[weights.most_common(1)[0][0]] if weights else None


def _longest_run(pieces: Sequence[Piece]) -> Xml | None:
    """Go by a link or a control only where there is no other text."""
    texts = [piece for piece in pieces if piece.kind == "text"]
    own = [piece for piece in texts if all(wrapper.tag in INSERTED for wrapper in piece.wrappers)]
    longest = max(own or texts, key=lambda piece: len(piece.text), default=None)
    return None if longest is None else longest.run


def _children(
    parent: Xml | None, only: Sequence[str] = ("*",), without: Sequence[str] = ()
) -> list[Xml]:
    children = () if parent is None else parent.iterchildren(*(W + tag for tag in only))
    return copies(child for child in children if str(child.tag).removeprefix(W) not in without)
