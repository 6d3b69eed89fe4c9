"""Drift from a baseline that MCP Document Processor took.

Its hashes are of a text that we do not reproduce, its headings are every line, and its lines break
elsewhere than ours: at each table cell in DOCX, and at each printed line in PDF. So each stored
line is struck out of the document's text, white space aside. A line that is not found was removed,
and body text that is left over was added.
"""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from quire_model.elements import Block, Figure
from quire_model.errors import Code, QuireError
from quire_model.parts import Entry
from quire_model.places import PagePlace
from quire_services.projects import changes
from quire_services.projects.blueprints import heading_of
from quire_services.projects.categories import classify
from quire_services.projects.changes import Change
from quire_services.projects.fingerprint import is_truncated, lines_of
from quire_services.projects.records import Watch

_PAGE_MARKER = re.compile(r"-- \d+ of \d+ --|--- Page \d+ ---")
_SHEET_MARKER = "## Sheet: "
_UNSEEN = re.compile("[\\s\u00ad\u200b\ue000-\uf8ff]+")  # The last are symbol fonts' bullets.
_LIST_MARKER = re.compile(r"^(?:[•◦▪■●○·‣–*-]|\(?\w{1,4}[.)])\s+|^[•◦▪■●○·‣]")
_CELL_LIST_MARKER = re.compile(r"•|\d{1,2}\.")
_STRUCK = "\0"
_NOTE_ON_PART = (
    "This older baseline holds only the first {} lines, so the rest was not compared. Watch the "
    "document again to cover all of it."
)
_NOTE_ON_READER = (
    "This older baseline was made by another reader, so equations and form controls may show as "
    "changes. Watch the document again for an exact comparison."
)


class _Line(NamedTuple):
    text: str
    is_heading: bool
    expected: bool  # False for what the old reader may not have seen, such as a header.


def compare_old(watch: Watch, entries: Sequence[Entry]) -> tuple[list[Change], float, str | None]:
    """Return the changes, the similarity, and a note on what could not be compared."""
    baseline = watch.fingerprint
    lines = [line for entry in entries for line in _lines_of(entry)]
    if baseline.paragraphs is None:
        return _compare_words(watch, lines)
    stored = [
        line.removeprefix("## ") if line.startswith(_SHEET_MARKER) else line
        for line in baseline.paragraphs
        if not _PAGE_MARKER.fullmatch(line)
    ]
    note = _NOTE_ON_PART.format(len(baseline.paragraphs)) if is_truncated(baseline) else None
    kept = _squashed("".join(stored))
    current = _squashed("".join(line.text for line in lines if line.expected))
    if current.startswith(kept) if note else current == kept:
        return [], 1.0, note
    paged = bool(entries) and isinstance(entries[0].place, PagePlace)
    removed, leftovers, reordered = _strike_out(stored, lines, paged)
    touched = [left != _squashed(line.text) for line, left in zip(lines, leftovers, strict=True)]
    if is_truncated(baseline):
        lines = lines[: _reach(lines, leftovers)]
    added = [
        line
        for line, left in zip(lines, leftovers, strict=False)
        if line.expected and _is_new(left, line)
    ]
    moved = reordered and not paged  # Two readers order a PDF page differently.
    if not (added or removed or moved):
        return [], 1.0, note
    before = "\n".join(stored)
    after = "\n".join(
        line.text for line, seen in zip(lines, touched, strict=False) if seen or line.expected
    )
    similarity = _shared(set(before.lower().split()), set(after.lower().split()))
    found = [
        *changes.word_count(len(before.split()), len(after.split())),
        *changes.sections("added", [line.text for line in added if line.is_heading]),
        *changes.category(classify(before).category, classify(after).category),
        *changes.paragraphs([line.text for line in added], removed, moved),
        *changes.divergence(similarity),
    ]
    return found, similarity, note or _NOTE_ON_READER


def _lines_of(entry: Entry) -> Iterator[_Line]:
    element = entry.element
    is_note = isinstance(element, Block) and element.role in ("footnote", "field", "formula")
    expected = element.layer == "body" and not is_note and not isinstance(element, Figure)
    for text in lines_of(entry):
        yield _Line(text, heading_of(entry) is not None, expected)


def _is_new(leftover: str, line: _Line) -> bool:
    """The list markers that we write into a cell are not new text, but the "12." of 12.5 is."""
    words = line.text.split()
    return bool(_CELL_LIST_MARKER.sub(lambda it: "" if it[0] in words else it[0], leftover))


def _strike_out(
    stored: Sequence[str], lines: Sequence[_Line], paged: bool
) -> tuple[list[str], list[str], bool]:
    """Return the stored lines not found, what is left of each line, and whether the order changed.

    Whole lines go first and then the longest, so that a short one is not taken out of a long one.
    """
    pieces = [_squashed(line.text) for line in lines]
    positions: defaultdict[str, deque[int]] = defaultdict(deque)
    for position in sorted(range(len(lines)), key=lambda at: not lines[at].expected):
        positions[pieces[position]].append(position)
    unique = {piece for piece, found in positions.items() if len(found) == 1}
    order, pending = [], []
    for number, line in enumerate(stored):
        if positions.get(piece := _squashed(line)):
            position = positions[piece].popleft()
            pieces[position] = _STRUCK * len(piece)
            order += [position] if piece in unique and lines[position].expected else []
        else:
            pending.append(number)
    text, missing = "".join(pieces), []
    for number in sorted(pending, key=lambda at: -len(stored[at])):
        spellings = _printed_spellings(stored[number]) if paged else [_squashed(stored[number])]
        spelling = next((spelling for spelling in spellings if spelling in text), None)
        if spelling is None:
            missing.append(number)
        else:
            text = text.replace(spelling, _STRUCK * len(spelling), 1)
    ends = list(accumulate(map(len, pieces)))
    leftovers = [text[a:b].replace(_STRUCK, "") for a, b in zip([0, *ends], ends, strict=False)]
    return [stored[number] for number in sorted(missing)], leftovers, order != sorted(order)


def _printed_spellings(line: str) -> Iterator[str]:
    """Our text has no list markers, and no hyphen where a word was broken at the end of a line."""
    for text in (line, _LIST_MARKER.sub("", line)):
        yield _squashed(text)
        yield _squashed(text.removesuffix("-"))


def _reach(lines: Sequence[_Line], leftovers: Sequence[str]) -> int:
    """Return where a baseline that holds only the document's beginning ends.

    That is where the struck-out text leads the text that is left by most.
    """
    gains = (
        len(_squashed(line.text)) - 2 * len(left) if line.expected else 0
        for line, left in zip(lines, leftovers, strict=True)
    )
    leads = list(accumulate(gains, initial=0))
    end = leads.index(max(leads))
    return end - 1 if end and leftovers[end - 1] else end  # It may end inside a paragraph.


def _compare_words(watch: Watch, lines: Sequence[_Line]) -> tuple[list[Change], float, str]:
    if watch.baseline_words is None:
        raise QuireError(
            Code.BASELINE_UNUSABLE,
            "The baseline holds no text to compare. Watch the document again.",
        )
    words = " ".join(line.text for line in lines if line.expected).lower().split()
    similarity = _shared(set(watch.baseline_words), set(words))
    found = [
        *changes.word_count(watch.fingerprint.word_count, len(words)),
        *changes.divergence(similarity),
    ]
    note = (
        "This older baseline holds only a word list. Watch the document again to see small edits."
    )
    return found, similarity, note


def _shared(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1.0


def _squashed(text: str) -> str:
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", text))
