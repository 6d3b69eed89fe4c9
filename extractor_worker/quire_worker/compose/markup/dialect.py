"""CommonMark with tables, strikethrough and footnotes, and a few inline rules of our own."""

import re
from functools import cache, partial

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from quire_worker.compose.markup.literal import literal_length, mark_roles

MAX_NESTING = 40

_PUNCTUATION = re.compile(r"[\\`*_~\[&<]")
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
def dialect(is_cell: bool = False) -> MarkdownIt:
    """`is_cell` gives the parser for cells and object text."""
    parser = _Dialect("commonmark", {"maxNesting": MAX_NESTING})
    # Without HTML blocks, the text between tags is parsed like any other and cannot get lost.
    parser.enable(["table", "strikethrough"]).disable("html_block")
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.inline.ruler.before("escape", "literal", partial(_literal, is_cell))
    parser.inline.ruler.before("strikethrough", "marks", partial(_marks, is_cell))
    parser.inline.ruler.before("link", "colored", _colored)
    parser.inline.ruler.before("link", "image_width", _image_width)
    return parser


def as_commonmark(cell: str) -> str:
    """Escape what we read as text in a cell, if other programs would read it as markup."""
    if not _PUNCTUATION.search(cell):
        return cell
    stretches: list[tuple[range, list[Token]]] = []
    ours = dialect(is_cell=True).renderInline(cell, {"cell": cell, "stretches": stretches})
    if ours == _commonmark().renderInline(cell):
        return cell
    unpaired = (span for span, tokens in stretches if all(t.type == "text" for t in tokens))
    literal = {position for span in unpaired for position in span}
    return _PUNCTUATION.sub(lambda found: "\\" * (found.start() in literal) + found[0], cell)


@cache
def _commonmark() -> MarkdownIt:
    return _Dialect("commonmark", {"maxNesting": MAX_NESTING}).enable("strikethrough")


def _literal(is_cell: bool, state: StateInline, silent: bool) -> bool:
    start = state.pos
    state.pos = min(start + literal_length(state.src, start, is_cell), state.posMax)
    if state.pos > start and not silent:
        state.pending += state.src[start : state.pos]
        _note_stretch(state, start, [])
    return state.pos > start


def _marks(is_cell: bool, state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    run = state.delimiters[known:]
    usual = run[0].open, run[0].close
    opens, closes = mark_roles(state.src, start, state.pos, usual, is_cell)
    for delimiter in run:
        delimiter.open, delimiter.close = opens, closes
    if any(usual):
        _note_stretch(state, start, [state.tokens[delimiter.token] for delimiter in run])
    return True


def _note_stretch(state: StateInline, start: int, marks: list[Token]) -> None:
    """Tell `as_commonmark` of characters that are text, unless their `marks` find a partner."""
    if state.env.get("cell") == state.src:  # A picture's description is parsed on its own.
        state.env["stretches"].append((range(start, state.pos), marks))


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
