import pymupdf

from quire_model.elements import Block, Table
from quire_model.geometry import Box
from quire_worker.formats.pdf.figures import clusters
from tests.worker.formats.pdf.tables.drawing import FRUIT, Sheet

GREY = pymupdf.Pixmap(pymupdf.csGRAY, 8, 8, bytes([235] * 64), False)


def chart(draw_series):
    sheet = Sheet()
    sheet.paragraph(72, 30, 520)
    for step in range(5):
        sheet.rule(100, 260 - 35 * step, 400, 260 - 35 * step)
        sheet.text(94, 263 - 35 * step, str(10 * step), size=8, right=True)
    for index, season in enumerate(["Spring", "Summer", "Autumn", "Winter"]):
        sheet.rule(100 + 75 * index, 120, 100 + 75 * index, 260)
        sheet.text(122 + 75 * index, 272, season, size=8)
    draw_series(sheet)
    sheet.text(100, 292, "Figure 1. Calls by season")
    return sheet


def bars(sheet):
    for index, height in enumerate([40, 95, 130, 62]):
        sheet.fill(120 + 75 * index, 260 - height, 150 + 75 * index, 260, color=(0.2, 0.3, 0.7))
        sheet.text(128 + 75 * index, 256 - height, str(height), size=8)


def curve(sheet):
    sheet.page.draw_polyline([(135, 220), (210, 165), (285, 130), (360, 198)])


def test_a_chart_is_one_figure_that_holds_its_labels_but_not_its_caption():
    for series in (bars, curve):
        body = chart(series).read().content

        paragraph, figure, caption = body
        assert isinstance(paragraph, Block)
        assert figure.kind == "drawing"
        assert {"0", "40", "Spring", "Winter"} <= set(figure.labels)
        assert caption.text == "Figure 1. Calls by season"


def test_strips_of_one_picture_are_one_figure():
    sheet = Sheet()
    for top in (100, 110, 120, 130):
        sheet.page.insert_image((72, top, 272, top + 10), pixmap=GREY, keep_proportion=False)

    assert [figure.box for figure in sheet.figures()] == [Box(72, 100, 272, 140)]


def test_a_page_sized_background_swallows_no_text():
    sheet = Sheet()
    sheet.page.insert_image(sheet.page.rect, pixmap=GREY, keep_proportion=False)
    sheet.text(72, 100, "Harbour report")

    page = sheet.read()

    assert [e.text for e in page.content if isinstance(e, Block)] == ["Harbour report"]


def test_shading_and_rules_of_a_table_are_no_figure():
    sheet = Sheet()
    sheet.table(FRUIT, "shaded")

    assert [type(element) for element in sheet.read().content] == [Table]


def test_clusters_join_neighbours_and_keep_distant_marks_apart():
    marks = [Box(10, 10, 50, 50), Box(53, 40, 90, 80), Box(300, 20, 340, 60)]

    near, far = sorted(clusters(marks, Box(0, 0, 600, 800)), key=lambda box: box.left)

    assert all(mark.share_inside(near) == 1 for mark in marks[:2])
    assert marks[2].share_inside(far) == 1
    assert not near.touches(far)
