"""Finding what an edit is aimed at. Nothing is changed here, and a doubtful aim is refused."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property

from rapidfuzz import fuzz, process

from quire_model.comparison import cuts_a_figure
from quire_model.errors import Code, QuireError
from quire_model.sections import Opening, find_clauses, is_clause_number, opening_of
from quire_model.text import caseless
from quire_model.writing import Edit
from quire_worker.formats.docx.blocks import children_among, is_copy
from quire_worker.formats.docx.headings import has_styled_headings, level_by_look
from quire_worker.formats.docx.tables import read_grid
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.matches import Match, find_matches, find_numbered
from quire_worker.formats.docx.write.shown import paragraphs_in, without_note_marks
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import W

SHOWN_PLACES = 8
CONTEXT_CHARACTERS = 30
LEAST_LIKENESS = 60  # Per cent, for a passage to be offered as the one that was meant.

_LEADING_NUMBER = re.compile(r"(\d+(?:\.\d+)*)[.)]?(?: |$)")


class Targets:
    def __init__(self, file: WordFile) -> None:
        self._shown = file.shown
        self._blocks = file.shown.blocks
        self._styles = file.styles
        self._file = file
        self._rows: dict[Xml, list[Xml]] = {}
        self.warnings: list[str] = []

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
        """Return the matches of some text, if there are as many as the caller expects.

        Without a scope, all that the document shows is searched.
        """
        paragraphs = paragraphs_in(scope) if scope else self._everywhere
        matches = find_matches(self._shown, paragraphs, wanted)
        matches = self._without_cut_figures(matches, wanted)
        matches = matches or find_numbered(self._shown, paragraphs, wanted)
        real = [match for match in matches if not is_copy(match.paragraph)]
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

    def _without_cut_figures(self, matches: list[Match], wanted: str) -> list[Match]:
        """To replace "30 days" in "130 days" would make a figure that nobody wrote."""
        if not (wanted[:1].isdigit() or wanted[-1:].isdigit()):
            return matches
        whole, cut = list[Match](), list[Match]()
        for it in matches:
            is_cut = cuts_a_figure(self._shown.of(it.paragraph), it.start, it.end)
            (cut if is_cut else whole).append(it)
        if cut := [it for it in cut if not is_copy(it.paragraph)]:
            places = "; ".join(map(self._excerpt, cut[:SHOWN_PLACES]))
            message = f"part of a longer figure: {places}. To aim there, give the whole figure."
            if not whole:
                raise QuireError(Code.EDIT_NO_MATCH, f"{wanted[:100]!r} is only {message}")
            self.warnings.append(f"{wanted[:100]!r} was passed over where it is {message}")
        return whole

    @cached_property
    def _everywhere(self) -> Sequence[Xml]:
        return paragraphs_in(self._file.stories())

    def forget_paragraphs(self) -> None:
        """Call this when any were added or removed."""
        self.__dict__.pop("_everywhere", None)

    def row(self, table: Xml, number: int | None) -> Xml:
        """Count from 1, as before any edit of this call. Without a number, give the last."""
        rows = self._rows.setdefault(table, list(children_among(table, W + "tr")))
        if not 1 <= (len(rows) if number is None else number) <= len(rows):
            raise QuireError(
                Code.EDIT_NO_MATCH, f"The table has {len(rows)} rows, so no row {number}."
            )
        if table not in (row := rows[(number or 0) - 1]).iterancestors():
            raise QuireError(Code.EDIT_NO_MATCH, "An earlier edit of this call removed the row.")
        return row

    def place(self, element: Xml) -> str:
        """Return `b12`, or the name of the header, footer or note that holds the element."""
        if number := self._shown.block_number(element):
            return f"b{number}"
        story = local_name([element, *element.iterancestors()][-1])
        return {"hdr": "header", "ftr": "footer", "document": "new text"}.get(story, story)

    def _excerpt(self, match: Match) -> str:
        start = max(0, match.start - CONTEXT_CHARACTERS)
        end = min(match.end, match.start + 60) + CONTEXT_CHARACTERS
        return f"[{self.place(match.paragraph)}] {self._shown.of(match.paragraph)[start:end]!r}"

    def _nearest(self, paragraphs: Sequence[Xml], wanted: str) -> str:
        if hiding := [p for p in paragraphs if wanted in self._shown.wording(p).hidden]:
            return (
                f" It is in hidden text at {self.place(hiding[0])}, which goes only with its block."
            )
        wanted = wanted[:200].lower()
        texts = [self._shown.of(paragraph).lower().ljust(len(wanted)) for paragraph in paragraphs]
        best = process.extractOne(
            wanted, texts, scorer=fuzz.partial_ratio, score_cutoff=LEAST_LIKENESS
        )
        span = best and fuzz.partial_ratio_alignment(wanted, best[0])
        if not best or not span:
            return ""
        nearest = Match(paragraphs[best[2]], span.dest_start, span.dest_end)
        return f" Nearest: {self._excerpt(nearest)}."

    def heading_level(self, block: Xml) -> int:
        look = self._styles.paragraph(block)
        if look.heading_level or self._has_headings or block.tag != W + "p":
            return look.heading_level
        return level_by_look(self._shown.pieces(block), look, self._shown.markers.get(block, ""))

    @cached_property
    def _has_headings(self) -> bool:
        return has_styled_headings(self._file.package, self._styles)

    def _number(self, index: int) -> str:
        return self._shown.markers.get(self._blocks[index], "").rstrip(".") + " "

    def _clause(self, name: str, levels: list[int]) -> list[Xml]:
        openings: dict[int, Opening] = {}
        for index, block in enumerate(self._blocks if is_clause_number(name) else ()):
            text = self._shown.of(block).strip() if block.tag == W + "p" else ""
            marker, level = (
                self._shown.markers.get(block, ""),
                self._styles.paragraph(block).list_level,
            )
            if (
                text
                and marker != "•"
                and (opening := opening_of(text, levels[index], marker, level or 0))
            ):
                openings[index] = opening
        indexes = [*openings, len(self._blocks)]
        spans = find_clauses(list(openings.values()), name)
        if len(spans) > 1:
            places = ", ".join(
                f"b{indexes[it.start] + 1}-b{indexes[it.stop]}" for it in spans[:SHOWN_PLACES]
            )
            raise QuireError(
                Code.EDIT_AMBIGUOUS,
                f"{len(spans)} clauses have the number {name}: {places}. Pass one as `anchor`.",
            )
        return self._blocks[indexes[spans[0].start] : indexes[spans[0].stop]] if spans else []

    def _section(self, name: str) -> list[Xml]:
        levels = list(map(self.heading_level, self._blocks))
        if clause := self._clause(name, levels):
            return clause
        texts = {i: self._shown.of(self._blocks[i]) for i, level in enumerate(levels) if level}
        titles = {i: without_note_marks(text).strip() for i, text in texts.items() if text.strip()}
        wanted = caseless(without_note_marks(name).lstrip("# "))
        found = [index for index, title in titles.items() if caseless(title) == wanted]
        found = found or [i for i, title in titles.items() if _is_called(caseless(title), wanted)]
        if len(found) > 1 and (
            numbered := [i for i in found if wanted.startswith(self._number(i))]
        ):
            found = numbered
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


def cell_at(table: Xml, line: Xml, column: int) -> Xml:
    """Return the cell at a place of the table's grid, from 1, as read-doc shows the table."""
    grid = read_grid(table)[0]
    row = list(children_among(table, W + "tr")).index(line) + 1
    for top, cells in enumerate(grid[:row], 1):
        for cell in cells:
            if (top, cell.column) == (row, column):
                return cell.nodes[0]
            if row < top + cell.row_span and 0 <= column - cell.column < cell.column_span:
                raise QuireError(
                    Code.EDIT_NO_MATCH,
                    f"Row {row}, column {column} is covered by a merged cell. Name that cell's "
                    "top left position.",
                )
    raise QuireError(Code.EDIT_NO_MATCH, f"Row {row} of the table has no cell in column {column}.")


def _is_called(title: str, wanted: str) -> bool:
    """Match `2.1 Scope` to `Scope` or `2.1`. Word's automatic numbers are not in the text."""
    if own := _LEADING_NUMBER.match(title):
        return wanted.rstrip(".") in (own[1], title[own.end() :])
    asked = _LEADING_NUMBER.match(wanted)
    return bool(asked and wanted[asked.end() :] == title)
