import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.anchors import Anchor, parse_anchor, quotable_path
from quire_model.errors import QuireError
from quire_model.places import Area, BlockPlace, PagePlace, SheetPlace


@pytest.mark.parametrize(
    ("text", "anchor"),
    [
        ("[10k.pdf#p39.4]", Anchor("10k.pdf", PagePlace(39, 4))),
        ("Invoice #12.PDF#P3", Anchor("Invoice #12.PDF", PagePlace(3))),
        ("#12.pdf#p3", Anchor("#12.pdf", PagePlace(3))),
        ("notes#p3.pdf", Anchor("notes#p3.pdf")),
        ("C#/offer.docx#b112", Anchor("C#/offer.docx", BlockPlace(112))),
        ("plan.xlsx#Q3!$F$20:a1", Anchor("plan.xlsx", SheetPlace("Q3", Area(1, 1, 20, 6)))),
        (
            "plan.xlsx#'Jo''s #1'!3:9",
            Anchor("plan.xlsx", SheetPlace("Jo's #1", Area(3, 1, 9, 16384))),
        ),
    ],
)
def test_anchors_as_people_type_them(text, anchor):
    assert parse_anchor(text) == anchor


@pytest.mark.parametrize("text", ["", "#p3", "a.pdf#p0", "a.pdf#x1", "a.docx#b", "a.xlsx#S!A0"])
def test_a_bad_anchor_is_refused(text):
    with pytest.raises(QuireError, match="such as"):
        parse_anchor(text)


@given(st.lists(st.text() | st.sampled_from(["#", ".pdf", ".xlsx", "p1", "!", "A1", "'"])))
def test_any_string_gives_an_anchor_or_our_error(pieces):
    try:
        assert parse_anchor("".join(pieces)).path
    except QuireError as error:
        assert error.code == "invalid_anchor"


@given(
    st.text("ab#! .[]", min_size=1),
    st.text("ab#!' ", min_size=1),
    st.integers(1, 16384),
    st.booleans(),
)
def test_a_formatted_anchor_parses_to_itself(stem, sheet, number, has_area):
    area = Area(number, number, number + 1, number) if has_area else None
    places = {
        "xlsx": SheetPlace(sheet, area),
        "pdf": PagePlace(number, 2),
        "md": BlockPlace(number),
    }
    for extension, place in places.items():
        anchor = Anchor(f"x{stem}.{extension}", place)
        assert parse_anchor(str(anchor)) == Anchor(quotable_path(anchor.path), place)
