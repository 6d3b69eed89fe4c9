"""Inline Markdown. A document's own text can never become HTML, an image, a link or a marker."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from urllib.parse import quote, urlsplit

from quire_model.marks import Mark

# Only what could take effect is escaped, since every backslash costs the reader a token.
_ACTIVE = re.compile(
    r"""[`*]
    | \\(?![^\W_]|\s)
    | <(?![\s\d=])
    | \](?=[(:])
    | &(?=\#?\w+;)
    | (?<![^\W_])_ | _(?![^\W_])
    | ^~ | ~(?![\s\d])""",
    re.VERBOSE,
)
_ANY_ACTIVE = re.compile(r"[`*\\<\[\]&_~]")
_BLOCK_OPENER = re.compile(r"#{1,6}(?:\s|$)|>|[-+](?:\s|$)|[-=][-=\s]*$")
_NUMBER_OPENER = re.compile(r"(\d{1,9})([.)])(?=\s|$)")
_LINK_SCHEMES = ("http", "https", "mailto")
_HTML_TAGS = {
    "underline": "u",
    "superscript": "sup",
    "inserted": "ins",
    "deleted": "del",
    "highlight": "mark",
}


def escape(text: str) -> str:
    """Return `text` as one line of Markdown that reads as itself."""
    text = unicodedata.normalize("NFC", text).replace("\n", " ").replace("\r", " ")
    return _ACTIVE.sub(r"\\\g<0>", text) if _ANY_ACTIVE.search(text) else text


def escape_label(text: str) -> str:
    """Escape the text between a link's or an image's brackets."""
    return _close_brackets(escape(text))


def guard_line_start(line: str) -> str:
    """Keep an escaped line from opening a heading, quote, list or rule."""
    line = line.strip()
    if _BLOCK_OPENER.match(line):
        return "\\" + line
    if numbered := _NUMBER_OPENER.match(line):
        return f"{numbered[1]}\\{line[numbered.end(1) :]}"
    return line


def safe_url(url: str | None) -> str | None:
    """Return `url` ready for a link, or None unless it is http, https or mailto without a login."""
    try:
        parts = urlsplit((url or "").strip())
    except ValueError:
        return None
    if parts.scheme not in _LINK_SCHEMES or "@" in parts.netloc:
        return None
    return quote(parts.geturl(), safe="%/:?#@!$&'*+,;=~[]")


def fence_for(text: str, shortest: int) -> str:
    """Return a run of backticks that `text` cannot close."""
    longest = max(map(len, re.findall("`+", text))) if "`" in text else 0
    return "`" * max(shortest, longest + 1)


def inline_markdown(text: str, marks: Sequence[Mark] = ()) -> str:
    if not marks:
        return escape(text)
    line = ""
    for url, runs in groupby(_runs(text, marks), key=lambda run: run[3]):
        part = ""
        for start, end, kinds, _ in runs:
            before = (part or ("[" if url else line) or " ")[-1]
            piece = _styled(text[start:end], kinds, before, text[end : end + 1] or " ", bool(url))
            # After the "]" of the run before, these would complete a link or its definition.
            part += f"\\{piece}" if before == "]" and piece[:1] in ("(", ":") else piece
        if url and part.strip():
            # After "!" a link would turn into an image.
            line = f"{line[:-1]}\\!" if line.endswith("!") else line
            line += f"[{part}]({url})"
        else:
            line += part
    return line


def inline_html(text: str, marks: Sequence[Mark]) -> str:
    """Return a cell's text for an HTML table, where Markdown's signs have no effect."""
    line = ""
    for start, end, kinds, _ in _runs(text, marks):
        piece = html.escape(unicodedata.normalize("NFC", text[start:end]), quote=False)
        for kind, tag in {"strike": "s", **_HTML_TAGS}.items():
            piece = f"<{tag}>{piece}</{tag}>" if kind in kinds else piece
        line += piece
    return line.replace("\n", "<br>")


def _runs(text: str, marks: Sequence[Mark]) -> Iterator[tuple[int, int, set[str], str | None]]:
    """Cut the text wherever a mark starts or ends, and give each piece its kinds and its URL."""
    waiting = sorted(marks, key=lambda mark: mark.start, reverse=True)
    cuts = {min(edge, len(text)) for mark in marks for edge in (mark.start, mark.end)}
    active: list[Mark] = []
    for start, end in pairwise(sorted(cuts | {0, len(text)})):
        while waiting and waiting[-1].start <= start:
            active.append(waiting.pop())
        active = [mark for mark in active if mark.end > start]
        kinds: set[str] = {mark.kind for mark in active}
        link = next(mark for mark in active if mark.kind == "link") if "link" in kinds else None
        yield start, end, kinds, safe_url(link.target) if link else None


def _styled(text: str, kinds: set[str], before: str, after: str, in_link: bool) -> str:
    core = text.strip()
    if not core:
        return escape(text)
    lead, _, trail = text.partition(core)
    before, after = (lead or before)[-1], (trail or after)[0]
    if "code" in kinds and before != "`":
        fence, pad = fence_for(core, 1), " " * ("`" in core)
        styled = f"{fence}{pad}{' '.join(core.split())}{pad}{fence}"
    else:
        styled = escape_label(core) if in_link else escape(core)
    stars = "*" * (2 * ("bold" in kinds) + ("italic" in kinds))
    if stars and _can_delimit(styled, before, after):
        styled = f"{stars}{styled}{stars}"
    if "strike" in kinds:
        styled = f"~~{styled}~~" if _can_delimit(styled, before, after) else f"<s>{styled}</s>"
    for kind, tag in _HTML_TAGS.items() if kinds else ():
        if kind in kinds and not (in_link and kind == "underline"):
            styled = f"<{tag}>{styled}</{tag}>"
    return (lead and escape(lead)) + styled + (trail and escape(trail))


def _can_delimit(styled: str, before: str, after: str) -> bool:
    """Tell whether CommonMark's flanking rules let `*` or `~~` wrap this run."""

    def flanks(inner: str, outer: str) -> bool:
        return inner.isalnum() or outer.isspace() or unicodedata.category(outer)[0] == "P"

    return before not in "*~" and flanks(styled[0], before) and flanks(styled[-1], after)


def _close_brackets(escaped: str) -> str:
    return re.sub(r"\\.|[\[\]]", lambda found: found[0].rjust(2, "\\"), escaped)
