import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.elements import Block
from quire_model.geometry import Box
from quire_model.rejoining import rejoin_paragraphs
from quire_model.text import caseless, fold, joins_without_space, letters, unify_typography

LEVELS = [unify_typography, caseless, lambda text: " ".join(fold(text).split()), letters]


@pytest.mark.parametrize(
    ("one", "other", "first_level"),
    [
        ("The ﬁ\u200brm", "The firm", 0),
        ("Cafe\u0301 ＡＢ", "Café AB", 0),
        ("STRASSE  1", "Straße 1", 1),
        ("Résumé", "resume", 2),
        ("5 m²", "5 m2", 2),
        ("−5 %", "5%", 3),
        ("かき", "がき", 4),
    ],
)
def test_each_level_ignores_more(one, other, first_level):
    same = [level(one) == level(other) for level in LEVELS]

    assert same == [index >= first_level for index in range(len(LEVELS))]


@given(st.text("aAßéﬁµ…’´“–\u00ad\u200b\u0301 \n1²Ａｶﾞﻻ"))
def test_what_a_quote_may_differ_in_never_hides_its_page(text):
    assert letters(caseless(text)) == letters(unify_typography(text)) == letters(text)


@pytest.mark.parametrize(
    ("before", "after", "joins"),
    [
        ("ภาษา", "ไทย", True),
        ("ភាសា", "ខ្មែរ", True),
        ("收入，", "增长", True),
        ("한국", "어", False),
        ("收入", "GDP", False),
    ],
)
def test_a_line_break_is_no_space_in_a_script_without_spaces(before, after, joins):
    assert joins_without_space(before, after) == joins


@pytest.mark.parametrize(("letter", "count"), [("增", 1), ("ก", 2)])
def test_a_paragraph_runs_on_only_where_a_full_stop_could_have_ended_it(letter, count):
    halves = [Block(text=letter * 50, box=Box(0, top, 200, top + 40)) for top in (700, 50)]

    assert len(list(rejoin_paragraphs(halves))) == count
