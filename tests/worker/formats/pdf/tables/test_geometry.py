"""The finder's steps, on hand-written boxes."""

from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line, PageContent, Span
from quire_worker.formats.pdf.graphics import Fill, Graphics, Rule, join_rules
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.cascade import extract_tables
from quire_worker.formats.pdf.tables.columns import find_gutters
from quire_worker.formats.pdf.tables.grid import build_grid
from quire_worker.formats.pdf.tables.phrases import Phrase, text_rows
from quire_worker.formats.pdf.tables.refined import refined_tables
from quire_worker.formats.pdf.tables.ruling import Ruling, visible_ruling


def phrase(text, left, right, top):
    return Phrase(left, top, right, top + 10, text)


def test_dashes_join_into_a_rule_and_specks_vanish():
    dashes = [Rule(50, x, x + 2) for x in range(0, 100, 4)]

    assert join_rules([*dashes, Rule(80, 10, 11)]) == [Rule(50, 0, 98)]


def test_shading_has_no_edge_where_one_colour_meets_itself():
    fills = [Fill(Box(x, 0, x + 50, 20), (0.8,)) for x in (0, 50)]

    verticals = visible_ruling(Graphics(fills=fills), []).verticals

    assert [rule.position for rule in verticals] == [0, 100]


def test_a_spanning_heading_does_not_close_a_gutter():
    rows = [[phrase("Item", 0, 30, 0), phrase("Both years", 110, 170, 0)]]
    rows += [
        [phrase("a", 0, 30, y), phrase("1", 100, 120, y), phrase("2", 160, 180, y)]
        for y in (15, 30)
    ]

    assert find_gutters(rows) == [65, 140]


def test_a_heading_set_beside_its_numbers_opens_no_column():
    rows = [[phrase("Item", 0, 30, 0), phrase("N", 100, 108, 0)]]
    rows += [[phrase("a", 0, 30, y), phrase("1", 120, 130, y)] for y in (15, 30)]

    assert find_gutters(rows) == [65]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("1,040", "1,120", True), ("12", "500", False), ("12", "(4%)", False), ("31,", "2030", False)],
)
def test_numbers_side_by_side(first, second, expected):
    assert wording.are_two_amounts(first, first, second) is expected


def test_refined_cells_are_placed_around_spans_and_kept_inside_the_table():
    def placed(text, rowspan=1):
        return SimpleNamespace(text=text, rowspan=rowspan, colspan=1, bbox=None)

    rows = [[placed("a", rowspan=5), placed("b\nc")], [placed("d")]]
    found = SimpleNamespace(
        tables=[SimpleNamespace(placements=rows, bbox=(0, 0, 9, 9), header_rows=1)]
    )
    model = SimpleNamespace(page=SimpleNamespace(find_tables=lambda **_: found))

    assert [table.rows for table in refined_tables(model)] == [[["a", "b c"], ["", "d"]]]


TEXTS = st.sampled_from(
    ["12", "3.5", "$", ")", "-", "Total", "and so", "Net income of the", "2030", "•", "שם"]
)
PLACES = st.dictionaries(
    st.tuples(st.integers(0, 11), st.integers(0, 4)), TEXTS, min_size=1, max_size=40
)


def rules(step):
    spans = st.tuples(st.integers(0, 6), st.integers(0, 2), st.sampled_from([60, 120, 300]))
    return st.lists(spans, max_size=8).map(
        lambda found: join_rules(Rule(at * step, a * 60, a * 60 + n) for at, a, n in found)
    )


def characters(texts):
    return Counter("".join("".join(texts).split()))


@given(PLACES, rules(24), rules(60))
def test_a_grid_is_a_valid_table_with_every_character_once(places, horizontals, verticals):
    phrases = [
        phrase(t, 60 * x + 3, 60 * x + 3 + 5 * len(t), 12 * y + 1) for (y, x), t in places.items()
    ]

    grid = build_grid(
        text_rows(phrases, verticals), Ruling(horizontals, verticals), Box(0, 0, 400, 150)
    )
    table = grid.as_table(1.0)

    assert characters(cell.text for cell in table.cells) == characters(places.values())
    assert (
        sum(c.row_span * c.column_span for c in table.cells) == table.row_count * table.column_count
    )


@given(PLACES, rules(24), rules(60))
def test_a_page_neither_loses_nor_repeats_text(places, horizontals, verticals):
    lines = []
    for (y, x), text in sorted(places.items()):
        box = Box(60 * x + 3, 12 * y + 1, 60 * x + 3 + 5 * len(text), 12 * y + 11)
        lines.append(Line([Span(text, box, 10)], box))
    content = PageContent(600, 800, lines, [])

    tables, rest = extract_tables(content, Graphics(horizontals, verticals), "fast", None, print)

    texts = [cell.text for table in tables for cell in table.cells] + [line.text for line in rest]
    assert characters(texts) == characters(places.values())


def test_a_caption_ends_a_table_in_any_language_but_a_named_row_does_not():
    assert all(map(wording.is_caption, ("Cuadro 3", "Abbildung 2", "Fig 4", "Tabel 1")))
    assert not any(map(wording.is_caption, ("Algorithm 1", "Plate 2", "ABB 3")))


def test_a_cell_that_wraps_in_thai_gains_no_space():
    assert wording.join_lines("ภาษา", "ไทย") == "ภาษาไทย"
