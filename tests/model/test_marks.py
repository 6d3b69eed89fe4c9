from quire_model.elements import Cell, Table
from quire_model.markdown import table_markdown
from quire_model.marks import Mark, without

MARKED = Cell(1, 1, "3045\n102", marks=(Mark("strike", 0, 2), Mark("superscript", 7, 8)))


def test_a_cell_is_drawn_by_its_marks_and_its_own_tildes_stay_text():
    cells = (MARKED, Cell(1, 2, "~~a~~"))

    row = table_markdown(Table(cells=cells, row_count=1, column_count=2)).splitlines()[0]

    assert row == r"| ~~30~~45<br>10<sup>2</sup> | \~\~a\~\~ |"


def test_an_html_table_shows_marks_as_tags():
    cells = (MARKED, Cell(2, 1, "<b>", column_span=2))

    html = table_markdown(Table(cells=cells, row_count=2, column_count=2))

    assert "<th><s>30</s>45<br>10<sup>2</sup></th>" in html and "&lt;b&gt;" in html


def test_plain_rows_keep_the_spelling_that_baselines_hold():
    assert Table(cells=(MARKED,), row_count=1, column_count=1).rows == [["~~30~~45\n10²"]]


def test_cutting_a_passage_moves_the_marks_after_it():
    marks = [Mark("deleted", 1, 3), Mark("strike", 2, 5)]

    assert without("deleted", "abcdef", marks) == ("adef", [Mark("strike", 1, 3)])
