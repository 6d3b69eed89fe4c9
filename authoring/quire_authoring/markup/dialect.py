"""CommonMark with tables, strikethrough and footnotes, and a few inline rules of our own."""

import re
import unicodedata
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from mdit_py_plugins.footnote import footnote_plugin

MAX_NESTING = 40

_STARS_BEFORE_DIGIT = re.compile(r"\*{1,2}(?=\d)")
# `C:\dir` and `\\host\share`. One typed with doubled backslashes is Markdown already.
_WINDOWS_PATH = re.compile(
    r"(?:(?<=\b[A-Za-z]:)|(?<![\w\\])\\\\[\w.$-]+)(?:\\_?[^\W_][\w.$-]*|\\[.$][\w.$-]+)+"
)
_COLORED = re.compile(r"\[([^\[\]\n]{1,500})\]\{(color|badge)=([#\w-]{1,20})\}")
_IMAGE_WIDTH = re.compile(r"\{width=(100|[1-9]\d?)%\}")


class _Dialect(MarkdownIt):
    """Leaves addresses as they were typed: `inlines` decides which become live links."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


@cache
def dialect() -> MarkdownIt:
    parser = _Dialect("commonmark", {"maxNesting": MAX_NESTING})
    # Without HTML blocks, the text between tags is parsed like any other and cannot get lost.
    parser.enable(["table", "strikethrough"]).disable("html_block")
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.inline.ruler.before("emphasis", "times", _times)
    parser.inline.ruler.before("emphasis", "unspaced_emphasis", _unspaced_emphasis)
    parser.inline.ruler.before("escape", "windows_path", _windows_path)
    parser.inline.ruler.before("link", "colored", _colored)
    parser.inline.ruler.before("link", "image_width", _image_width)
    return parser


def _times(state: StateInline, silent: bool) -> bool:
    """Keep the stars of `2*3*4`."""
    after_digit = state.pos > 0 and state.src[state.pos - 1].isdigit()
    stars = after_digit and _STARS_BEFORE_DIGIT.match(state.src, state.pos, state.posMax)
    if not stars:
        return False
    if not silent:
        state.pending += stars[0]
    state.pos = stars.end()
    return True


def _unspaced_emphasis(state: StateInline, silent: bool) -> bool:
    """Read `**注意：**本文`. CommonMark wants a space there, which such scripts never have."""
    start, known = state.pos, len(state.delimiters)
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if any(unicodedata.east_asian_width(neighbour) in ("W", "F") for neighbour in before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open |= before.isalnum() and bool(after.strip())
            delimiter.close |= after.isalnum() and bool(before.strip())
    return True


def _windows_path(state: StateInline, silent: bool) -> bool:
    """Keep the backslashes of a path, which Markdown drops before `.`, `_` and another one."""
    found = _WINDOWS_PATH.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    path = found[0].rstrip("_")  # That may close an emphasis.
    if not silent:
        state.pending += path
    state.pos += len(path)
    return True


def _colored(state: StateInline, silent: bool) -> bool:
    """Read `[text]{color=RED}` and `[text]{badge=GREEN}`."""
    found = _COLORED.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push(found[2], "", 0)
        token.info, token.children = found[3], []
        state.md.inline.parse(found[1], state.md, state.env, token.children)
    state.pos = found.end()
    return True


def _image_width(state: StateInline, silent: bool) -> bool:
    """Read `{width=50%}` straight after an image."""
    follows_image = not state.pending and state.tokens and state.tokens[-1].type == "image"
    found = follows_image and _IMAGE_WIDTH.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.tokens[-1].meta["width"] = float(found[1])
    state.pos = found.end()
    return True
