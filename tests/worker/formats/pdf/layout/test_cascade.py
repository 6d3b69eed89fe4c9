import pymupdf
import pytest

import fixtures
from fixtures.sheet import Pdf
from quire_model.geometry import Box
from quire_worker.formats.pdf.content_reader import read_content
from quire_worker.formats.pdf.layout.orientation import turn_upright
from quire_worker.formats.pdf.native.layout_model import PageModel
from tests.worker.formats.pdf.layout.reading import prose, read


def page_under(title, size, font, entries=""):
    sheet = Pdf().sheet(entries=entries)
    y = sheet.paragraph(72, 120, 460, prose("Before"))
    sheet.text(72, y + 8, title, size, font)
    sheet.paragraph(72, y + 30, 460, prose("After"))
    return sheet.pdf


@pytest.mark.parametrize(
    ("effort", "style", "expected"),
    [
        ("fast", (11, "sans"), []),
        ("auto", (11, "sans"), ["layout"]),
        ("auto", (18, "sans-bold"), []),
        ("best", (18, "sans-bold"), ["layout"]),
    ],
)
def test_the_model_runs_by_effort_and_doubt(effort, style, expected):
    announced = []
    read(page_under("Dues for small boats", *style), effort, announced.append)

    assert announced == expected


@pytest.mark.parametrize("rotation", [90, 180])
def test_the_model_sees_a_rotated_page_upright_and_leaves_it_unchanged(rotation):
    pdf = page_under("Dues", 18, "sans-bold", f"/Rotate {rotation}/CropBox[30 100 590 770]")
    page = pymupdf.open(stream=bytes(pdf))[0]
    before = page.read_contents()
    content = turn_upright(read_content(page))
    regions = PageModel(content, lambda engine: None).regions

    assert all(any(r.box.holds_center_of(line.box) for r in regions) for line in content.lines)
    assert all(region.box.share_inside(Box(0, 0, 560, 300)) > 0.99 for region in regions)
    assert (page.rotation, page.read_contents()) == (rotation, before)


def test_a_page_is_the_same_in_any_order_and_after_the_model_has_run():
    document = pymupdf.open(stream=fixtures.build("sample-report.pdf"))
    forwards = read(document, "auto")
    read(document, "best", numbers=[2])

    assert read(document, "auto", numbers=range(len(document), 0, -1)) == forwards[::-1]
