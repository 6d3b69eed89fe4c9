"""Finding text as read-doc shows it, or as somebody would type it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from quire_model.marks import raised
from quire_worker.formats.docx.walker import Piece
from quire_worker.formats.docx.write.shown import FIXED, ShownText
from quire_worker.ooxml.package import Xml

# Word turns typed quotes, hyphens and spaces into these. Each maps to one character.
AS_TYPED = str.maketrans("‘’“”‐‑–\u00a0\u202f\t\n", "''\"\"---    ")
_RAISED = frozenset(raised("0123456789+-()"))


class Match(NamedTuple):
    """Offsets count in `ShownText.of(paragraph)`."""

    paragraph: Xml
    start: int
    end: int
    marker: str = ""  # The automatic number or bullet before it, if that was searched for too.


def find_matches(shown: ShownText, paragraphs: Iterable[Xml], wanted: str) -> list[Match]:
    wanted = _as_typed(wanted)
    pattern = re.compile(" +".join(map(re.escape, re.split(" +", wanted))))
    has_raised = not _RAISED.isdisjoint(wanted)
    longest_word = max(re.findall(r"\w+", wanted), key=len, default="")
    matches = []
    for paragraph in shown.may_hold(paragraphs, "" if has_raised else longest_word):
        text, _, is_plain = shown.wording(paragraph)
        if text and (has_raised or not is_plain):
            letters = _letters(shown.pieces(paragraph), wanted, has_raised)
            spans = _spans_among(list(letters), pattern)
        elif longest_word in text:
            spans = (found.span() for found in pattern.finditer(text.translate(AS_TYPED)))
        else:
            continue
        matches += [Match(paragraph, *span) for span in spans]
    return matches


def find_numbered(shown: ShownText, paragraphs: Iterable[Xml], wanted: str) -> list[Match]:
    """Find the opening words of paragraphs by the number that Word draws before them."""
    matches = []
    for paragraph in paragraphs:
        marker = shown.markers.get(paragraph)
        if marker and wanted.startswith(f"{marker} ") and (words := wanted[len(marker) :].lstrip()):
            for match in find_matches(shown, [paragraph], words)[:1]:
                if not shown.of(paragraph)[: match.start].strip():
                    matches.append(match._replace(marker=marker))
    return matches


def is_named(piece: Piece, text: str) -> bool:
    return _as_typed(piece.text) in _as_typed(text)


def _as_typed(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(AS_TYPED)


def _letters(pieces: Iterable[Piece], wanted: str, has_raised: bool) -> Iterator[tuple[str, int]]:
    """Yield each character or fixed piece as it is searched, with its length in the text."""
    for piece in pieces:
        if piece.kind not in FIXED:
            # Where read-doc has no marks, as in a note, it spells a superscript in raised digits.
            is_raised = has_raised and piece.look.get("vertAlign") == "superscript"
            yield from ((letter, 1) for letter in (raised(piece.text) if is_raised else piece.text))
        elif is_named(piece, wanted):
            yield piece.text, len(piece.text)
        else:  # A phrase is found across a note's mark, but "1" is not found in [^1].
            yield "" if piece.kind == "note" else "\0", len(piece.text)


def _spans_among(
    letters: Sequence[tuple[str, int]], pattern: re.Pattern[str]
) -> Iterator[tuple[int, int]]:
    """Search letters composed with their accents, as Markdown shows them."""
    clusters: list[tuple[str, int, int]] = []
    offset = 0
    for letter, length in letters:
        start, offset = offset, offset + length
        if clusters and len(letter) == 1 and _joins(clusters[-1][0], letter):
            before, start, _ = clusters.pop()
            letter = before + letter
        clusters.append((unicodedata.normalize("NFC", letter), start, offset))
    spans = [(start, end) for letter, start, end in clusters for _ in letter]
    reached = 0
    for found in pattern.finditer("".join(cluster[0] for cluster in clusters).translate(AS_TYPED)):
        if found[0] and spans[found.start()][0] >= reached:  # Not twice in one cluster.
            reached = spans[found.end() - 1][1]
            yield spans[found.start()][0], reached


def _joins(cluster: str, letter: str) -> bool:
    return not unicodedata.is_normalized("NFC", cluster + letter)
