"""Inline Markdown to runs. What is not markup that we understand stays as it was typed."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it.token import Token
from msgspec.structs import replace

from quire_model.presets import color_of, ink_on
from quire_worker.compose.content import Image, Inline, NoteMark, Run, plain_text

# Nobody wraps prose this narrowly, so a shorter line (an address, a sign-off) ends on purpose.
SHORTEST_WRAPPED_LINE = 40

_MARKS: dict[str, dict[str, Any]] = {
    **{tag: {"bold": True} for tag in ("strong", "b")},
    **{tag: {"italic": True} for tag in ("em", "i")},
    **{tag: {"strike": True} for tag in ("s", "del", "strike")},
    **{tag: {"underline": True} for tag in ("u", "ins")},
    **{tag: {"code": True} for tag in ("code", "kbd")},
    "sup": {"script": "superscript"},
    "sub": {"script": "subscript"},
    "mark": {"fill": "FEF08A"},
}
_OTHER_HTML = re.compile(
    r"a|p|div|span|font|center|small|big|h[1-6]|[uo]l|li|table|t[rdh]|thead|tbody|pre|blockquote"
    r"|details|summary|section|html|body|script|style"
)
# The attributes of real tags have values, so `a<b and c>d` is a comparison.
_BARE_WORDS = re.compile(r"<\w+\s+\w[^=]*>")
_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9]*)(?=[\s/>])")
_LIVE_LINK = re.compile(r"(https?://|mailto:|#)\S", re.IGNORECASE)
_URL = re.compile(r"https?://", re.IGNORECASE)


def badge(color: str, base: Run) -> Run:
    fill = color_of(color)
    return replace(base, bold=True, fill=fill, color=ink_on(fill))


class InlineReader:
    def __init__(self, source: str, warn: Callable[[str], None], is_cell: bool = False) -> None:
        """`source` is the whole text: a tag is HTML only if it closes, unlike `List<String>`."""
        self._closed = {name.lower() for slash, name in _TAG.findall(source) if slash}
        self._warn = warn
        self._is_cell = is_cell

    def read(self, tokens: Sequence[Token], base: Run) -> list[Inline]:
        inlines: list[Inline] = []
        formats = [base]
        line_length = 0
        for index, token in enumerate(tokens):
            if token.type in ("softbreak", "hardbreak"):
                deliberate = self._is_cell or token.type == "hardbreak"
                deliberate |= line_length < SHORTEST_WRAPPED_LINE or _opens_label(tokens, index)
                inlines.append(replace(formats[-1], text="\n" if deliberate else " "))
                line_length = 0
            else:
                inlines += self._read_token(token, formats)
                line_length += len(token.content)
        return _joined(inlines)

    def _read_token(self, token: Token, formats: list[Run]) -> list[Inline]:
        current = formats[-1]
        match token.type:
            case "code_inline":
                return [replace(current, text=token.content, code=True)]
            case "footnote_ref":
                return [NoteMark(token.meta["label"])]
            case "image":
                return self._image(token, current)
            case "color":
                return self.read(token.children or (), replace(current, color=color_of(token.info)))
            case "badge":
                padding = replace(badge(token.info, current), text="\u00a0")
                return [padding, *self.read(token.children or (), padding), padding]
            case "html_inline":
                return self._html(token.content, formats)
            case "link_open" | "link_close" if token.markup == "autolink":
                return self._autolink(token, formats)
            case "link_open":
                address = str(token.attrs["href"])
                is_live = _LIVE_LINK.match(address)
                if not is_live:
                    self._warn(f"The link to {address[:80]!r} is not a web address: left as text.")
                formats.append(replace(current, link=address if is_live else None))
            case _ if token.nesting > 0:
                formats.append(replace(current, **_MARKS[token.tag]))
            case _ if token.nesting < 0:
                _close(formats)
            case _:
                return [replace(current, text=token.content)]
        return []

    def _autolink(self, token: Token, formats: list[Run]) -> list[Inline]:
        """Only a web address in Markdown loses its brackets: not `Ann <a@b.org>` or `<xs:int>`."""
        if token.nesting > 0:
            address = str(token.attrs["href"])
            formats.append(
                replace(formats[-1], link=address if _LIVE_LINK.match(address) else None)
            )
            link, outside, bracket = formats[-1].link, formats[-2], "<"
        else:
            link, outside, bracket = formats.pop().link, formats[-1], ">"
        is_markup = not self._is_cell and _URL.match(link or "")
        return [] if is_markup else [replace(outside, text=bracket)]

    def _image(self, token: Token, current: Run) -> list[Inline]:
        path = str(token.attrs["src"])
        description = plain_text(self.read(token.children or (), Run()))
        if not _URL.match(path):
            return [Image(path, description, token.meta.get("width"))]
        self._warn(f"Pictures are not downloaded: {path[:80]} became a link. Give a local file.")
        return [replace(current, text=description or path, link=path)]

    def _html(self, markup: str, formats: list[Run]) -> list[Inline]:
        tag = None if _BARE_WORDS.fullmatch(markup) else _TAG.match(markup)
        name = tag[2].lower() if tag else ""
        if name == "br":
            return [replace(formats[-1], text="\n")]
        if tag and name in self._closed and name in _MARKS:
            if tag[1]:
                _close(formats)
            else:
                formats.append(replace(formats[-1], **_MARKS[name]))
            return []
        if markup.startswith("<!--") or (name in self._closed and _OTHER_HTML.fullmatch(name)):
            self._warn("HTML tags and comments were dropped; the text between tags was kept.")
            return []
        return [replace(formats[-1], text=markup)]


def _close(formats: list[Run]) -> None:
    if len(formats) > 1:
        formats.pop()


def _opens_label(tokens: Sequence[Token], line_break: int) -> bool:
    """Whether the next line starts like `**From:** Ann`."""
    kinds = [
        token for token in tokens[line_break + 1 : line_break + 6] if token.content or token.tag
    ]
    if not kinds or kinds[0].type != "strong_open":
        return False
    return any(token.content.endswith(":") or token.content.startswith(":") for token in kinds)


def _joined(inlines: list[Inline]) -> list[Inline]:
    """Merge neighbouring runs of one format, and drop empty ones."""
    groups: list[tuple[Inline, list[str]]] = []
    for inline in inlines:
        if not isinstance(inline, Run):
            groups.append((inline, []))
        elif inline.text:
            look = replace(inline, text="")
            if not groups or groups[-1][0] != look:
                groups.append((look, []))
            groups[-1][1].append(inline.text)
    return [replace(g, text="".join(texts)) if isinstance(g, Run) else g for g, texts in groups]
