from hypothesis import given, settings
from hypothesis import strategies as st

from quire_model.elements import Block, Cell, Table
from quire_model.marks import Mark
from quire_model.parts import Entry, Heading, Part
from quire_model.places import Area, BlockPlace, SheetPlace
from quire_services.search.outline import page_pieces
from quire_services.search.passages import rank_passages
from tests.support.parts import page as page_of


def heading(text, level=1):
    return Block(text=text, role="heading", heading_level=level)


def table_of(*rows):
    cells = tuple(
        Cell(row, column, text)
        for row, texts in enumerate(rows, 1)
        for column, text in enumerate(texts, 1)
    )
    return Table(cells=cells, row_count=len(rows), column_count=len(rows[0]))


def passages(query, *elements, max_bytes=1000):
    entries = tuple(
        Entry(place=BlockPlace(number), element=Block(text=it) if isinstance(it, str) else it)
        for number, it in enumerate(elements, 1)
    )
    return rank_passages([Part(number=1, entries=entries)], query, 5, max_bytes)


def test_a_passage_has_its_place_and_heading_path():
    [found] = passages(
        "notice", heading("Terms"), heading("Pay", 2), "Monthly.", heading("Exit", 2), "Notice."
    )

    assert found.headings == ("Terms", "Exit")
    assert (found.place, found.text) == (BlockPlace(5), "Notice.")


def test_a_table_gives_its_header_and_the_matching_rows():
    rows = [(f"Item {n}", "0") for n in range(400)]
    rows[300] = ("Diesel", "1,234.50")

    [found] = passages("diesel", table_of(("Cost", "2025"), *rows))

    assert found.text == "| Cost | 2025 |\n| Diesel | 1,234.50 |\n(more rows)"


def test_a_matching_header_or_heading_brings_what_follows():
    [by_header] = passages("tonnage", table_of(("Ship", "Tonnage"), ("Alder", "900")))
    [by_heading] = passages("fleet", heading("Fleet"), "Nine ships.")

    assert "| Alder | 900 |" in by_header.text
    assert "Nine ships." in by_heading.text


def test_the_table_that_a_match_introduces_goes_before_lesser_matches():
    table = table_of(("Route", "2025"), ("North", "4"), ("South", "5"))
    chatter = [f"Tonnage was discussed at meeting {number} of the board." for number in range(9)]

    [found] = passages("tonnage by route", "Tonnage by route:", table, *chatter, max_bytes=250)

    assert "| North | 4 |\n| South | 5 |" in found.text


def test_a_sheet_is_cited_by_the_rows_shown():
    entry = Entry(
        place=SheetPlace("Q3", Area(1, 2, 9, 3)),
        element=table_of(("Cost", "Sum"), ("Fuel", "1"), ("Crew", "2")),
        rows=(1, 5, 9),
        columns=(2, 3),
    )

    [found] = rank_passages([Part(number=1, entries=(entry,))], "crew", 5)

    assert str(found.place) == "Q3!B9:C9"


def test_struck_text_is_shown_as_such_and_deleted_text_is_not_found():
    struck = Block(text="Rent is 900 950", marks=(Mark("strike", 8, 11),))
    deleted = Block(text="Pets walrus allowed", marks=(Mark("deleted", 5, 12),))

    assert passages("rent", struck)[0].text == "Rent is ~~900~~ 950"
    assert passages("walrus", deleted, Block(text="walrus", layer="hidden")) == []


@settings(max_examples=30)
@given(st.integers(0, 300), st.integers(0, 300), st.integers(100, 900), st.sampled_from(" 。"))
def test_a_passage_fits_and_shows_the_match(before, after, max_bytes, gap):
    text = f"été{gap}" * before + " walrus " + f"été{gap}" * after

    [found] = passages("walrus", text, max_bytes=max_bytes)

    assert "walrus" in found.text
    assert len(found.text.encode()) <= max_bytes
    assert ("…" in found.text) == (found.text != text.strip())


def test_bookmarks_give_the_sections_that_began_on_earlier_pages():
    outline = [
        Heading(title="Fleet", level=1, part=1),
        Heading(title="Ships", level=2, part=1),
        Heading(title="Crews", level=2, part=2),
        Heading(title="Money", level=1, part=3),
    ]
    elements = (Block(text="a"), heading("1.2 Crews"), heading("Officers"), Block(text="b"))

    pieces = page_pieces(page_of(2, elements), outline)

    assert pieces[0].headings == ("Fleet", "Ships")
    assert pieces[-1].headings == ("Fleet", "1.2 Crews", "Officers")
