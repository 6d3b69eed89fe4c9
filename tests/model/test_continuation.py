import pytest

from quire_model.clean_markdown import with_whole_tables
from quire_model.continuation import continued_table
from quire_model.elements import Block, Cell, Table
from quire_model.geometry import Box
from tests.support.parts import page as page_of
from tests.worker.formats.pdf.tables.drawing import FRUIT, Sheet

HEADER, *DATA = FRUIT


def table(rows, width=300, bottom=780):
    step = width / len(rows[0])
    cells = [
        Cell(r + 1, c + 1, text, box=Box(step * c, 0, step * (c + 1), 10))
        for r, row in enumerate(rows)
        for c, text in enumerate(row)
    ]
    return Table(
        cells=tuple(cells),
        row_count=len(rows),
        column_count=len(rows[0]),
        box=Box(0, 50, width, bottom),
    )


def pages(*contents):
    return [page_of(n, e, 600, 840) for n, e in enumerate(contents, 1)]


def test_a_table_over_three_pages_is_joined_with_one_header():
    joined, *rest = with_whole_tables(
        pages(
            [table([HEADER, DATA[0]]), Block(text="Page 1", layer="footer")],
            [Block(text="Table 1 (continued)"), table([HEADER, DATA[1]])],
            [table(DATA[2:]), Block(text="After")],
        )
    )

    assert joined.rows == FRUIT
    assert [element.text for element in rest] == ["Table 1 (continued)", "After"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([table(FRUIT)], [Block(text="Table 2. Next year", role="caption"), table(FRUIT)]),
        ([table(FRUIT)], [Block(text="Discontinued operations", role="heading"), table(FRUIT)]),
        ([table(FRUIT), Block(text="Prices continue to rise.")], [table(FRUIT)]),
        ([table(FRUIT, bottom=200)], [table(FRUIT)]),
        ([table(FRUIT)], [table([["Port", "Ships", "Tons"], DATA[0]])]),
        ([table(FRUIT)], [table(DATA, width=500)]),
        ([table(FRUIT)], [table([row[:2] for row in DATA])]),
    ],
    ids=["caption", "heading", "text after", "ends early", "own header", "wider", "fewer columns"],
)
def test_separate_tables_are_not_joined(first, second):
    assert continued_table(*pages(first, second)) is None


def test_extracted_pages_join():
    foot, head = Sheet(), Sheet()
    foot.table(FRUIT[:3], "grid", top=700)
    head.table([HEADER, *DATA[2:]], "grid")
    second = head.read()
    second.number = 2

    assert [element.rows for element in with_whole_tables([foot.read(), second])] == [FRUIT]
