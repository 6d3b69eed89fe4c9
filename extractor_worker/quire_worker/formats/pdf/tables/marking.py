"""Raised and struck-out text in cells, without which 415 and its note 3 would read 4153."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from quire_model.elements import Cell, Table
from quire_model.marks import Mark, MarkKind
from quire_worker.formats.pdf.content import Line, Span

CONTEXT_SPANS = 3
MAX_MARKED_SPANS = 2000


def with_marks(table: Table, lines: Sequence[Line]) -> Table:
    """A cell's text is made of words, so each span is found in it by the letters around it."""
    spans = [span for line in lines for span in line.spans if not span.is_recognised]
    marked = [at for at, span in enumerate(spans) if span.superscript or span.struck]
    marks: defaultdict[Cell, list[Mark]] = defaultdict(list)
    for at in marked[:MAX_MARKED_SPANS]:
        span = spans[at]
        before = _letters(spans[max(at - CONTEXT_SPANS, 0) : at])
        after = _letters(spans[at + 1 : at + 1 + CONTEXT_SPANS])
        places = [
            (fit, cell.box.intersection(span.box).area, start, end, index)
            for index, cell in enumerate(table.cells)
            if cell.box and cell.box.touches(span.box)
            for fit, start, end in _places(cell.text, before, _letters([span]), after)
        ]
        if places:
            _, _, start, end, index = max(places)
            kind: MarkKind = "strike" if span.struck else "superscript"
            _add(marks[table.cells[index]], Mark(kind, start, end))
    if not marks:
        return table
    cells = (replace(it, marks=tuple(marks[it])) if it in marks else it for it in table.cells)
    return replace(table, cells=tuple(cells))


def _letters(spans: Sequence[Span]) -> str:
    return "".join(word for span in spans for word in span.text.split())


def _places(text: str, before: str, own: str, after: str) -> Iterator[tuple[int, int, int]]:
    """Yield where `own` stands in the text, after how many of the letters around it agree."""
    from rapidfuzz.distance import Postfix, Prefix

    offsets = [at for at, letter in enumerate(text) if not letter.isspace()]
    letters, start = "".join(text.split()), -1
    while own and (start := letters.find(own, start + 1)) >= 0:
        end = start + len(own)
        fit = Postfix.similarity(letters[:start], before)
        yield fit + Prefix.similarity(letters[end:], after), offsets[start], offsets[end - 1] + 1


def _add(marks: list[Mark], mark: Mark) -> None:
    if marks and marks[-1].kind == mark.kind and marks[-1].end == mark.start:
        mark = Mark(mark.kind, marks.pop().start, mark.end)
    if not any(it.start < mark.end and mark.start < it.end for it in marks):
        marks.append(mark)
