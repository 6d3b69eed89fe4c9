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

    assert found.text == "| Cost | 2025 |\n(more rows)\n| Diesel | 1,234.50 |\n(more rows)"


def test_a_row_comes_with_its_group_and_the_unit():
    table = table_of(
        ("", "2025"),
        *(("Landings:", ""), ("Cod", "410"), ("Hake", "95"), ("Total landings", "505")),
        *(("Discards:", ""), ("Hake", "7"), ("Cod", "12"), ("Total discards", "19")),
    )

    [found] = passages(
        "cod discards", "Catch (in tonnes) by kind.", "See below.", table, max_bytes=140
    )

    assert found.text.splitlines() == [
        "(in tonnes)",
        "|  | 2025 |",
        "(more rows)",
        "| Discards: |  |",
        "(more rows)",
        "| Cod | 12 |",
        "(more rows)",
    ]


def test_a_group_and_a_unit_hold_through_the_slices_of_a_long_table():
    header, rows = ("Ship", "Load"), [(f"Hull {n}", "5") for n in range(300)]
    first = table_of(header, ("Laid up", ""), *rows)
    entries = [
        Entry(place=BlockPlace(1), element=Block(text="All amounts in EUR")),
        Entry(place=BlockPlace(2), element=first),
        Entry(place=BlockPlace(2), element=table_of(header, *rows, ("Alder", "9")), continued=True),
    ]
    parts = [Part(number=1, entries=tuple(entries[:2])), Part(number=2, entries=(entries[2],))]

    [found] = rank_passages(parts, "alder", 5)

    assert found.text == (
        "amounts in EUR\n| Ship | Load |\n| Laid up |  |\n(more rows)\n| Alder | 9 |"
    )
    assert all(it.text.endswith("(more rows)") for it in rank_passages(parts, '"hull 299"', 5))


def test_a_row_that_is_too_wide_loses_columns_and_keeps_its_header():
    header = ("Ship", *(f"Week {n}" for n in range(60)))
    row = ("Alder", *(f"{n},500" for n in range(60)))

    [found] = passages("41,500", table_of(header, row), max_bytes=130)

    assert found.text.splitlines() == [
        "| Ship | Week 0 | … | Week 41 | … |",
        "| Alder | 0,500 | … | 41,500 | … |",
    ]


@given(st.integers(60, 200))
def test_a_passage_never_cuts_a_number(max_bytes):
    [found] = passages(
        "walrus", "1,234,567 " * 12 + "walrus " + "1,234,567 " * 12, max_bytes=max_bytes
    )

    assert set(found.text.strip("…").split()) <= {"1,234,567", "walrus"}


def test_a_page_header_is_found_and_named_as_one():
    [found] = passages("KX-12", heading("Terms"), "Pay.", Block(text="Ref KX-12", layer="header"))

    assert (found.text, found.headings) == ("Page header: Ref KX-12", ())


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
