from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.geometry import Box
from quire_model.profile import Profile
from quire_worker.formats.pdf.content import Line, Span
from quire_worker.formats.pdf.layout.bidi import Glyph, reading_order
from quire_worker.formats.pdf.layout.blocks import draft_page, finish_page
from quire_worker.formats.pdf.layout.latex import Symbol, formula_latex
from quire_worker.formats.pdf.layout.markers import caption_subject, marker_number, section_depth
from quire_worker.formats.pdf.profile import sample_pages


def line(text, x, y, size=10.0, direction=(1.0, 0.0), **style):
    box = Box(x, y, x + 0.5 * size * len(text), y + size)
    return Line([Span(text, box, size, **style)], box, direction)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "• ", "1. ", "Figure 2: ", "x = ", "Abstract: ", "שלום "]),
            st.sampled_from(["", " of the harbour and all of its boats", ".", " . . . . . . 4"]),
            st.integers(0, 25).map(lambda step: 20 * step),
            st.integers(0, 60).map(lambda step: 6 * step),
            st.sampled_from([0.0, 6.0, 10.0, 24.0]),
            st.sampled_from([(1.0, 0.0), (1.0, 0.0), (0.0, -1.0), (0.7, 0.7)]),
            st.sampled_from([{}, {"bold": True}, {"monospace": True}, {"font": "CMMI10"}]),
        ),
        max_size=40,
    )
)
def test_every_line_comes_out_once_with_its_marks_inside_the_text(specimens):
    lines = [
        line(f"{start}<{index}>{end}", x, y, size, direction, **style)
        for index, (start, end, x, y, size, direction, style) in enumerate(specimens)
    ]
    found = finish_page(draft_page(lines, [], 400), Profile())

    whole = " ".join(block.text for block in found)
    assert Counter(whole.count(f"<{index}>") for index in range(len(lines))).keys() <= {1}
    assert all(0 <= m.start < m.end <= len(block.text) for block in found for m in block.marks)


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Figure 3.1: Tides", "figure"),
        ("Fig. 2 The quay", "figure"),
        ("TABLE IV", "table"),
        ("Cuadro 3. Tarifas", "table"),
        ("Table ES-1 Dues", "table"),
        ("Table 2 shows the dues", None),
        ("Tables are listed below", None),
        ("Map in hand, they left", None),
    ],
)
def test_a_caption_is_told_from_a_mention(text, subject):
    assert caption_subject(text) == subject


def test_numbers_of_items_and_sections():
    assert [marker_number("(i)"), marker_number("(i)", previous=8), marker_number("iv.")] == [
        1,
        9,
        4,
    ]
    assert [section_depth(t) for t in ("3.1 Scope", "A.2.1 Keys", "IV. End", "1984 was")] == [
        2,
        3,
        0,
        None,
    ]


def test_a_ligature_and_a_number_read_in_order_among_right_to_left_letters():
    # As MuPDF lists them: the ligature's second letter has no width and comes first.
    painted = [
        Glyph("1", 0, 5),
        Glyph("2", 5, 10),
        Glyph(" ", 10, 15),
        Glyph("ا", 25, 25),
        Glyph("ل", 15, 25),
    ]

    assert "".join(glyph.text for glyph in reading_order(painted)) == "لا 12"


def test_a_stack_that_is_not_understood_gets_no_latex():
    stacked = [Symbol("x", 0, 5, 20, 10), Symbol("a", 8, 13, 14, 10), Symbol("b", 8, 13, 27, 10)]

    assert formula_latex(stacked, []) is None
    assert formula_latex(stacked, [Box(7, 17.5, 14, 17.5)]) == r"x\frac{a}{b}"


@given(st.integers(1, 5000))
def test_the_sample_is_small_and_holds_real_pages_once_each(page_count):
    sample = sample_pages(page_count)

    assert sample == sorted(set(sample))
    assert sample[0] == 1 and sample[-1] <= page_count and len(sample) <= 18
