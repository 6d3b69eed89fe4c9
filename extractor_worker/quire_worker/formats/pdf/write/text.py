"""Runs as HTML that MuPDF sets. Its built-in fonts cover most scripts, so none need installing."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any
from urllib.parse import quote, unquote

import pymupdf
from msgspec import Struct
from msgspec.structs import replace

from quire_model.presets import LINK_COLOR, Alignment, Preset
from quire_worker.compose.content import Image, Inline, NoteMark, Run, is_right_to_left, plain_text
from quire_worker.compose.pictures import Picture
from quire_worker.formats.pdf.write.shaped_words import SHAPED_WORD, WORD_SCHEME

NOTE_SCHEME = "note:"
NATURAL_LEADING = 1.2
ENDLESS = 1e6  # Points.

_SERIF = re.compile(r"times|garamond|cambria|georgia|palatino|antiqua|baskerville|^serif", re.I)
_MONO = re.compile(r"courier|consolas|mono|menlo", re.I)
_ENTITY_START = re.compile(r"&amp;(?=[#\w])")
_CURRENCY = re.compile("[฿\u20a0-\u20ab\u20ad-\u20cf]")  # Those that the usual fonts lack.
_CSS = "body,p{margin:0} p{overflow-wrap:break-word}"


class Type(Struct, frozen=True):
    family: str
    size: float
    color: str
    lines: float = 1
    alignment: Alignment = "left"
    bold: bool = False
    italic: bool = False
    underline: bool = False

    @property
    def leading(self) -> float:
        # Word's line spacing multiplies a leading that is already loose in these fonts.
        return self.size * (self.lines + NATURAL_LEADING - 1)


class Text:
    """A paragraph that can be poured into one box after another."""

    def __init__(self, html: str, type_: Type, archive: Any) -> None:
        self.leading = type_.leading
        self.has_links = "<a " in html
        self.story = pymupdf.Story(html, _CSS, archive=archive)

    def fit(self, left: float, right: float, top: float, bottom: float) -> tuple[bool, float]:
        """Lay out what is still undrawn. Return whether more remains, and the height used."""
        more, filled = self.story.place((left, top, right, bottom))
        return bool(more), max(0.0, filled[3] - top)

    def height(self, width: float) -> float:
        return self.fit(0, width, 0, ENDLESS)[1]

    def links(self) -> list[tuple[str, Any]]:
        """Return the address and box of each linked word in the part that was last laid out."""
        found: list[tuple[str, Any]] = []
        if self.has_links:
            self.story.element_positions(lambda at: found.append((at.href, at.rect)))
        return [(unquote(address), pymupdf.Rect(box)) for address, box in found if address]


class Typesetter:
    def __init__(self, preset: Preset, pictures: Mapping[str, Picture], tallest: float) -> None:
        self._preset = preset
        self._pictures = pictures
        self._tallest = tallest
        self._names = {
            path: f"{index}.{p.extension}" for index, (path, p) in enumerate(pictures.items())
        }
        self._archive = pymupdf.Archive()
        for path, name in self._names.items():
            self._archive.add(pictures[path].data, name)
        self.note_keys: list[str] = []  # In the order of their numbers.

    def html(self, inlines: Iterable[Inline], type_: Type, room: float) -> str:
        """Return a paragraph's markup. Footnote marks take the next numbers."""
        inlines = list(inlines)
        is_mirrored = is_right_to_left(plain_text(inlines))
        side = "justify" if type_.alignment == "both" else type_.alignment
        style = [
            f"font-family:{_generic(type_.family)};font-size:{type_.size}pt;color:#{type_.color}",
            f"line-height:{type_.leading / type_.size:.3f}",
            f"text-align:{side}",
            "white-space:pre-wrap" if _generic(type_.family) == "monospace" else "",
            *_emphasis(type_.bold, type_.italic, type_.underline),
        ]
        inner = "".join(self._inline(inline, type_, room) for inline in inlines) or "&nbsp;"
        direction = "rtl" if is_mirrored else "ltr"
        return f'<p dir="{direction}" style="{";".join(filter(None, style))}">{inner}</p>'

    def text(self, inlines: Iterable[Inline], type_: Type, room: float) -> Text:
        return self.set(self.html(inlines, type_, room), type_)

    def set(self, html: str, type_: Type) -> Text:
        return Text(html, type_, self._archive)

    def _inline(self, inline: Inline, type_: Type, room: float) -> str:
        if isinstance(inline, NoteMark):
            self.note_keys.append(inline.key)
            number = len(self.note_keys)
            style = f"color:#{type_.color};text-decoration:none"
            return f'<sup><a href="{NOTE_SCHEME}{number}" style="{style}">{number}</a></sup>'
        if isinstance(inline, Image):
            width, height = self._pictures[inline.path].fitted(inline, room, self._tallest)
            size = f"width:{width:.2f}pt;height:{height:.2f}pt"
            return f'<img src="{self._names[inline.path]}" style="{size}">'
        pieces = enumerate(SHAPED_WORD.split(inline.text))
        return "".join(self._run(replace(inline, text=t), n % 2 == 1) for n, t in pieces if t)

    def _run(self, run: Run, is_shaped: bool) -> str:
        fill = run.fill or (self._preset.code.background_color if run.code else None)
        link = f"{WORD_SCHEME}{run.text}|{run.link or ''}" if is_shaped else run.link
        is_web = bool(run.link and not run.link.startswith("#"))
        color = run.color or (LINK_COLOR if is_web else None)
        style = [
            "text-decoration:inherit"
            if is_shaped
            else "text-decoration:none"
            if link and not is_web
            else "",
            *_emphasis(run.bold, run.italic, run.underline or is_web),
            "text-decoration:line-through" if run.strike else "",
            "font-family:monospace" if run.code else "",
            f"font-size:{run.size}pt" if run.size else "",
            f"color:#{color}" if color else "color:inherit" if link else "",
            f"background-color:#{fill}" if fill else "",
        ]
        html = escape(run.text.expandtabs(4)).replace("\n", "<br>")
        html = _ENTITY_START.sub("<span>&amp;</span>", html)  # Or MuPDF decodes `&amp;lt;` twice.
        html = _CURRENCY.sub(_with_its_font, html)
        if run.script:
            html = f"<{run.script[:3]}>{html}</{run.script[:3]}>"
        # It decodes an attribute twice too, so an address goes in a form that has no entities.
        tag, address = ("a", f' href="{quote(link, safe=":")}"') if link else ("span", "")
        rules = ";".join(filter(None, style))
        return f'<{tag}{address} style="{rules}">{html}</{tag}>' if rules else html


def _with_its_font(sign: re.Match[str]) -> str:
    """MuPDF seeks a sign in the font of the script before it, so an undrawn letter goes first."""
    letter = "ก" if sign[0] == "฿" else "a"
    return f'<span style="visibility:hidden;font-size:0.01pt">{letter}</span>{sign[0]}'


def _emphasis(bold: bool, italic: bool, underline: bool) -> list[str]:
    rules = ("font-weight:bold", "font-style:italic", "text-decoration:underline")
    return [rule for rule, is_on in zip(rules, (bold, italic, underline), strict=True) if is_on]


def _generic(family: str) -> str:
    if _MONO.search(family):
        return "monospace"
    return "serif" if _SERIF.search(family) else "sans-serif"
