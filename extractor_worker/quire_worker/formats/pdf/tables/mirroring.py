"""Right-to-left tables, turned about their middle so that one set of rules reads both kinds."""

from collections.abc import Sequence

from msgspec.structs import replace

from quire_model.elements import Table
from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Word
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.layout.scripts import has_right_to_left
from quire_worker.formats.pdf.tables.phrases import Phrase
from quire_worker.formats.pdf.tables.ruling import Ruling


def reads_right_to_left(phrases: Sequence[Phrase]) -> bool:
    count = sum(has_right_to_left(phrase.text) for phrase in phrases)
    return count > 0 and 2 * count > sum(any(map(str.isalpha, p.text)) for p in phrases)


def mirror(phrases: Sequence[Phrase], ruling: Ruling, frame: Box) -> tuple[list[Phrase], Ruling]:
    axis = frame.left + frame.right
    mirrored = [
        replace(
            phrase,
            left=axis - phrase.right,
            right=axis - phrase.left,
            words=[Word(word.text, _flipped(word.box, axis)) for word in reversed(phrase.words)],
        )
        for phrase in phrases
    ]
    return mirrored, Ruling(
        [Rule(rule.position, axis - rule.end, axis - rule.start) for rule in ruling.horizontals],
        [Rule(axis - rule.position, rule.start, rule.end) for rule in reversed(ruling.verticals)],
    )


def mirror_cells(table: Table, frame: Box) -> Table:
    """Put the cells' boxes back where they are on the page. Column 1 is then the rightmost."""
    axis = frame.left + frame.right
    cells = [replace(cell, box=cell.box and _flipped(cell.box, axis)) for cell in table.cells]
    return replace(table, cells=tuple(cells))


def _flipped(box: Box, axis: float) -> Box:
    return Box(axis - box.right, box.top, axis - box.left, box.bottom)
