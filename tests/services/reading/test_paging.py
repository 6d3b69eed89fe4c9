import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_services.reading.filling import Filling
from quire_services.reading.request import Cursor, Position
from quire_services.reading.selection import parse_pages
from quire_services.reading.view import ReplyPiece

TEXTS = st.builds(
    lambda text, times: text * times, st.text("aé漢 \n", min_size=1), st.integers(1, 90)
)


@given(st.lists(TEXTS, max_size=12), st.integers(100, 900))
def test_a_chain_of_replies_delivers_everything_once_within_the_budget(texts, budget):
    pieces, position, received = [ReplyPiece(text) for text in texts], Position(1), ""
    while position:
        filling = Filling(budget)
        following = filling.add(pieces, position, "[p1]")
        assert following != position
        assert len(filling.text.encode()) <= budget
        position, received = following, received + filling.text.replace("[p1]", "")

    assert "".join(received.split()) == "".join("".join(texts).split())


@given(st.integers(0, 10**9 - 1), st.integers(0, 40))
def test_a_cursor_is_short_and_a_slip_is_noticed(number, slip):
    text = str(Cursor("abcdef", "012345", Position(number, number, number)))

    assert len(text) <= 80
    assert Cursor.parse(text).position.offset == number
    with pytest.raises(QuireError, match="mistyped"):
        Cursor.parse(text[: slip % len(text)] + text[slip % len(text) + 1 :])


@pytest.mark.parametrize(
    ("text", "pages"), [("7, 3–4,4", [3, 4, 7]), ("8-", [8, 9]), ("p8-99", [8, 9])]
)
def test_page_ranges(text, pages):
    assert parse_pages(text, 9).parts == pages


@pytest.mark.parametrize(
    "text", ["0", "5-2", "x", "10", "1,,2", "9" * 5000], ids=lambda text: text[:5]
)
def test_bad_page_ranges_are_refused(text):
    with pytest.raises(QuireError):
        parse_pages(text, 9)
