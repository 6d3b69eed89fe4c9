"""Finding what an edit is aimed at. Nothing is changed here, and a doubtful aim is refused."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from rapidfuzz import fuzz, process

from quire_model.errors import Code, QuireError
from quire_model.text import caseless
from quire_model.writing import Edit
from quire_worker.formats.docx.write.styles import Styles
from quire_worker.formats.docx.write.text import Match, find_matches, paragraphs_in, text_of
from quire_worker.formats.docx.xml import W
from quire_worker.ooxml.package import Xml

SHOWN_PLACES = 8
CONTEXT_CHARACTERS = 30
LEAST_LIKENESS = 60  # Per cent, for a passage to be offered as the one that was meant.

_LEADING_NUMBER = re.compile(r"(\d+(?:\.\d+)*)[.)]?(?: |$)")


class Targets:
    """Block numbers are fixed when the file is opened, so they hold through a batch of edits."""

    def __init__(self, blocks: Sequence[Xml], styles: Styles) -> None:
        self._blocks = blocks
        self._numbers = {block: number for number, block in enumerate(blocks, 1)}
        self._styles = styles

    def blocks(self, edit: Edit) -> list[Xml]:
        """Return the blocks of the edit's anchor, or its section with the heading first."""
        if edit.section is not None:
            return self._section(edit.section)
        if edit.blocks is None:
            return []
        first, last = edit.blocks
        if not 1 <= first <= last <= len(self._blocks):
            raise QuireError(
                Code.EDIT_NO_MATCH,
                f"The document has blocks b1 to b{len(self._blocks)}, so b{first}"
                f"{f'-b{last}' if last != first else ''} is not there. Read it again.",
            )
        return list(self._blocks[first - 1 : last])

    def matches(self, scope: Sequence[Xml], wanted: str, expected: int | None) -> list[Match]:
        """Return the matches of some text, if there are as many as the caller expects."""
        paragraphs = paragraphs_in(scope)
        matches = find_matches(paragraphs, wanted)
        real = [match for match in matches if not match.is_copy]
        if not real:
            raise QuireError(
                Code.EDIT_NO_MATCH,
                f"{wanted[:100]!r} was not found. `find` is plain text within one paragraph, and "
                f"case matters.{self._nearest(paragraphs, wanted)}",
            )
        if expected is not None and len(real) != expected:
            places = "; ".join(map(self._excerpt, real[:SHOWN_PLACES]))
            raise QuireError(
                Code.EDIT_AMBIGUOUS,
                f"{wanted[:100]!r} occurs {len(real)} time(s), not {expected}: {places}. Give "
                "more of its text or an `anchor`, or set `count` or `all`.",
            )
        return matches

    def place(self, element: Xml) -> str:
        """Return `b12`, or the name of the header, footer or note that holds the element."""
        holders = [element, *element.iterancestors()]
        if number := next((self._numbers[e] for e in holders if e in self._numbers), None):
            return f"b{number}"
        story = str(holders[-1].tag).removeprefix(W)
        return {"hdr": "header", "ftr": "footer", "document": "new text"}.get(story, story)

    def _excerpt(self, match: Match) -> str:
        start = max(0, match.start - CONTEXT_CHARACTERS)
        end = min(match.end, match.start + 60) + CONTEXT_CHARACTERS
        return f"[{self.place(match.paragraph)}] {text_of(match.paragraph)[start:end]!r}"

    def _nearest(self, paragraphs: Sequence[Xml], wanted: str) -> str:
        wanted = wanted[:200].lower()
        texts = [text_of(paragraph).lower().ljust(len(wanted)) for paragraph in paragraphs]
        best = process.extractOne(
            wanted, texts, scorer=fuzz.partial_ratio, score_cutoff=LEAST_LIKENESS
        )
        span = best and fuzz.partial_ratio_alignment(wanted, best[0])
        if not best or not span:
            return ""
        nearest = Match(paragraphs[best[2]], span.dest_start, span.dest_end)
        return f" Nearest: {self._excerpt(nearest)}."

    def _section(self, name: str) -> list[Xml]:
        levels = [self._styles.heading_level(block) for block in self._blocks]
        titles = {i: text_of(self._blocks[i]).strip() for i, level in enumerate(levels) if level}
        titles = {index: title for index, title in titles.items() if title}
        wanted = caseless(name.lstrip("# "))
        found = [index for index, title in titles.items() if caseless(title) == wanted]
        found = found or [i for i, title in titles.items() if _is_called(caseless(title), wanted)]
        if len(found) > 1:
            places = ", ".join(f"b{index + 1}" for index in found[:SHOWN_PLACES])
            raise QuireError(
                Code.EDIT_AMBIGUOUS,
                f"{len(found)} headings are called {name[:100]!r}: {places}. Pass one of these "
                "as `section`.",
            )
        if not found and re.fullmatch(r"b\d{1,9}", wanted) and int(wanted[1:]) - 1 in titles:
            found = [int(wanted[1:]) - 1]
        if not found:
            near = get_close_matches(name[:200], list(titles.values()), SHOWN_PLACES, cutoff=0)
            raise QuireError(
                Code.EDIT_NO_MATCH,
                f"No heading is called {name[:100]!r}. "
                + (f"Nearest: {[n[:80] for n in near]}." if near else "The file has no headings."),
            )
        start = found[0]
        ends = (index for index in titles if index > start and levels[index] <= levels[start])
        return list(self._blocks[start : next(ends, len(self._blocks))])


def cell_at(table: Xml, row: int, column: int) -> Xml:
    """Return the cell at a place of the table's grid, from 1, as read-doc shows the table."""
    rows = _own(table, "tr")
    if not 1 <= row <= len(rows):
        raise QuireError(Code.EDIT_NO_MATCH, f"The table has {len(rows)} rows, so no row {row}.")
    position = 1 + _count(rows[row - 1].find(f"{W}trPr/{W}gridBefore"), 0)
    for cell in _own(rows[row - 1], "tc"):
        width = _count(cell.find(f"{W}tcPr/{W}gridSpan"), 1)
        merge = cell.find(f"{W}tcPr/{W}vMerge")
        if position == column and (merge is None or merge.get(W + "val") == "restart"):
            return cell
        if position <= column < position + width:
            raise QuireError(
                Code.EDIT_NO_MATCH,
                f"Row {row}, column {column} is covered by a merged cell. Name that cell's top "
                "left position.",
            )
        position += width
    raise QuireError(Code.EDIT_NO_MATCH, f"Row {row} of the table has no cell in column {column}.")


def _own(holder: Xml, tag: str) -> list[Xml]:
    """Return a table's rows or a row's cells, also those inside content controls."""
    return [e for e in holder.iter(W + tag) if next(e.iterancestors(str(holder.tag))) is holder]


def _count(element: Xml | None, default: int) -> int:
    value = "" if element is None else element.get(W + "val", "")
    return int(value) if value.isdecimal() else default


def _is_called(title: str, wanted: str) -> bool:
    """Match `2.1 Scope` to `Scope` or `2.1`. Word's automatic numbers are not in the text."""
    if own := _LEADING_NUMBER.match(title):
        return wanted.rstrip(".") in (own[1], title[own.end() :])
    asked = _LEADING_NUMBER.match(wanted)
    return bool(asked and wanted[asked.end() :] == title)
