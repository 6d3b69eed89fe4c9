"""A paragraph's rows as one text with marks: lines rejoined, hyphens and accents mended."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import median

import msgspec

from quire_model.marks import Mark, MarkKind
from quire_model.text import is_hangul, joins_without_space
from quire_worker.formats.pdf.content import Span
from quire_worker.formats.pdf.layout.rows import Row
from quire_worker.formats.pdf.layout.scripts import is_math_font

MAX_CODE_INDENT = 120
SOFT_HYPHEN = "\u00ad"
HYPHENS = "-\u2010\u2011"

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*(?=.$)")
_UNFINISHED_URL = re.compile(r"(?:https?:|www\.)\S*[/\-_=?&#:.]$")
# First parts that take a hyphen far more often than they are a word's first syllable.
_COMPOUND_STARTS = frozenset(
    {
        "self",
        "well",
        "non",
        "cross",
        "half",
        "high",
        "low",
        "long",
        "short",
        "two",
        "three",
        "third",
    }
)
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder"})  # As in "pre- and post-war".
_COMBINING = dict(
    zip("¨´˜ˆˇ˘˚˝¯", "\u0308\u0301\u0303\u0302\u030c\u0306\u030a\u030b\u0304", strict=True)
)
_LOOSE_ACCENT = re.compile(f"([{''.join(_COMBINING)}])([A-Za-zı])")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_NEEDS_MENDING = re.compile(
    f"[{''.join(_COMBINING)}{SOFT_HYPHEN}\u2010\u2011\ufb00-\ufdff\ufe70-\ufefc]"
)
_SPACED_LEADER = re.compile(r" ?(?:\. ){5,}\.? ?")  # Each of its dots would cost a token.
# Fonts often name their one hyphen after a rarer kind, which nobody would type in a search.
_PLAIN_HYPHENS = str.maketrans(f"{SOFT_HYPHEN}\u2010\u2011", "---")
_SPACES = re.compile(" {2,}")

MarkKey = tuple[MarkKind, str | None]


class Vocabulary:
    """The words of a page, which show whether a hyphen at a line's end belongs to the word."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    @cached_property
    def _words(self) -> frozenset[str]:
        # The halves of a broken word must not pass for words themselves.
        text = "\n".join([row.text for row in self._rows]).lower()
        tokens = set(text.replace("-\n", "").split())
        # Most tokens are words as they stand, which spares the pattern nearly all of the text.
        mixed = " ".join([token for token in tokens if not token.isalpha()])
        return frozenset(filter(str.isalpha, tokens)).union(_WORD.findall(mixed))

    def keeps_hyphen(self, start: str, end: str) -> bool:
        if not end[0].islower() and not (start.isupper() and end.isupper()):
            return True
        if (
            len(start) == 1
            or "-" in start + end
            or (start[1:] != start[1:].lower() and end.islower())
        ):
            return True
        start, end = start.lower(), end.lower()
        words = self._words
        if f"{start}-{end}" in words or start in _COMPOUND_STARTS:
            return True
        return min(len(start), len(end)) > 3 and start in words and end in words


def join_rows(
    rows: Sequence[Row],
    vocabulary: Vocabulary,
    skip: int = 0,
    mark_code: bool = True,
    keep_lines: bool = False,
) -> tuple[str, tuple[Mark, ...]]:
    """Return the text and its marks, leaving out the first `skip` characters."""
    parts: list[str] = []
    length = 0
    spaces_kept = any(row.spans[-1].text.endswith(" ") for row in rows)
    marks: list[Mark] = []
    latest: dict[MarkKey, int] = {}  # Where in `marks` each kind was last used.
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        texts = [span.text for span in row.spans]
        texts[0] = texts[0].lstrip()
        texts[-1] = texts[-1].rstrip()
        if following and keep_lines:
            texts[-1] += "\n"
        elif following and not (spaces_kept and _breaks_korean_word(row, following)):
            texts[-1] = _with_line_end(texts[-1], row.text, following.text, vocabulary)
        for span, text in zip(row.spans, texts, strict=True):
            if skip:
                text, skip = text[skip:], max(0, skip - len(text))
            text = _mended(text.lstrip() if not parts or parts[-1][-1] in " \n" else text)
            if not text:
                continue
            if _is_styled(span) and (end := length + len(text.rstrip())) > length:
                for key in _kinds(span, mark_code):
                    index = latest.get(key)
                    if index is not None and marks[index].end >= length - (parts[-1][-1] == " "):
                        marks[index] = Mark(key[0], marks[index].start, end, key[1])
                    else:
                        latest[key] = len(marks)
                        marks.append(Mark(key[0], length, end, key[1]))
            parts.append(text)
            length += len(text)
    return "".join(parts).rstrip(), tuple(marks)


def with_small_capitals_lowered(row: Row) -> Row:
    """Give back their case to words whose small letters are imitated with smaller capitals."""
    if len(row.spans) < 2 or not row.text.isupper():
        return row
    small = [
        0.65 * row.size < span.size < 0.9 * row.size
        and span.font == row.font
        and not span.superscript
        for span in row.spans
    ]
    pairs = zip(row.spans, small, small[1:], strict=False)
    if not any(span.text[-1].isalpha() and after and not own for span, own, after in pairs):
        return row
    spans = [
        msgspec.structs.replace(span, text=span.text.lower()) if is_small else span
        for span, is_small in zip(row.spans, small, strict=True)
    ]
    return msgspec.structs.replace(row, spans=spans)


def code_text(rows: Sequence[Row]) -> str:
    """Return the rows with their indents, inner alignment and blank lines."""
    rows = _without_line_numbers(rows)
    left = min(row.left for row in rows)
    advance = max(0.3 * rows[0].size, median(row.width / max(1, len(row.text)) for row in rows))
    advance = min(advance, 0.62 * rows[0].size)
    pitches = [below.bottom - above.bottom for above, below in pairwise(rows)]
    usual_pitch = min([*pitches, 1.6 * rows[0].size])
    lines = []
    for row, pitch in zip(rows, [0.0, *pitches], strict=True):
        if pitch > 1.6 * max(usual_pitch, row.size):
            lines.append("")
        line = ""
        for span in row.spans:
            column = min(MAX_CODE_INDENT, round((span.box.left - left) / advance))
            aligned = not line or (line.endswith(" ") and row.widest_gap > advance)
            line = (line.ljust(column) if aligned else line) + span.text
        lines.append(line.rstrip())
    return "\n".join(lines)


def _without_line_numbers(rows: Sequence[Row]) -> Sequence[Row]:
    """Leave out a listing's line numbers, which are set smaller or in another face."""
    numbered = [row for row in rows if is_line_number(row.spans[0], row)]
    if 2 * len(numbered) < len(rows):
        return rows
    stripped = [
        msgspec.structs.replace(row, spans=row.spans[1:], left=row.spans[1].box.left)
        if is_line_number(row.spans[0], row) and len(row.spans) > 1
        else row
        for row in rows
        if not (row.text.isdigit() and not row.monospace)
    ]
    return stripped or rows


def is_line_number(span: Span, row: Row) -> bool:
    return span.text.strip().isdigit() and (not span.monospace or span.size < 0.9 * row.size)


def _breaks_korean_word(row: Row, following: Row) -> bool:
    """Korean wraps anywhere, so only a space kept at the line's end shows where a word ends."""
    return is_hangul(row.spans[-1].text[-1:]) and is_hangul(following.text[:1])


def _with_line_end(tail: str, text: str, following: str, vocabulary: Vocabulary) -> str:
    """Return the end of a row as it must be for the next row to be appended."""
    last = text[-1:]
    if "a" <= last <= "z":
        return tail + " "
    if last == SOFT_HYPHEN:
        return tail[:-1]
    if last in HYPHENS and text[-2:-1].isalnum():
        start, end = _LAST_WORD.search(text[-40:]), _WORD.match(following)
        if end and end[0] in _CONJUNCTIONS:
            return tail + " "
        whole = not start or not end or _UNFINISHED_URL.search(text)
        return tail if whole or vocabulary.keeps_hyphen(start[0], end[0]) else tail[:-1]  # type: ignore[index]
    if last in "—–/" and text[-2:-1] != " ":
        return tail
    if last in "_=?&#:." and _UNFINISHED_URL.search(text) and not following[0].isupper():
        return tail
    return tail if joins_without_space(text, following) else tail + " "


def _mended(text: str) -> str:
    if not text.isascii() and _NEEDS_MENDING.search(text):
        text = _LOOSE_ACCENT.sub(_accented, text.translate(_PLAIN_HYPHENS))
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    if ". . ." in text:
        text = _SPACED_LEADER.sub(" … ", text)
    return _SPACES.sub(" ", text) if "  " in text else text


def _accented(match: re.Match[str]) -> str:
    """TeX paints an accent as a character of its own, before the letter."""
    composed = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _COMBINING[match[1]])
    is_apostrophe = match[1] == "´" and match[2] in "stm"
    return composed if len(composed) == 1 and not is_apostrophe else match[0]


def _is_styled(span: Span) -> bool:
    return (
        span.bold
        or span.italic
        or span.monospace
        or span.superscript
        or span.struck
        or span.underlined
        or span.url is not None
    )


def _kinds(span: Span, mark_code: bool) -> Iterator[MarkKey]:
    if not is_math_font(span.font):  # A variable is italic without being stressed.
        if span.bold:
            yield "bold", None
        if span.italic:
            yield "italic", None
    if span.monospace and mark_code:
        yield "code", None
    if span.superscript:
        yield "superscript", None
    if span.struck:
        yield "strike", None
    if span.underlined:
        yield "underline", None
    if span.url:
        yield "link", span.url
