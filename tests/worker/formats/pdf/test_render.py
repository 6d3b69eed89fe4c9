import io

import pytest
from PIL import Image, ImageChops

from fixtures.parts import TIDES
from fixtures.sheet import Pdf, width_of, wrap
from quire_model.errors import QuireError
from quire_model.geometry import Box
from quire_model.jobs import Outline, RenderPage
from quire_model.pictures import pixel_size, zoom_for


def image_of(picture):
    image = Image.open(io.BytesIO(picture.data))
    assert (image.format.lower(), image.size) == (picture.format, (picture.width, picture.height))
    return image


def changed(one, other):
    return ImageChops.difference(image_of(one), image_of(other)).getbbox()


@pytest.mark.parametrize("image_format", ["png", "jpeg"])
def test_a_request_gives_the_same_bytes_whatever_came_before(opened, image_format):
    job = RenderPage(page=4, max_dimension=600, format=image_format)
    used = opened("sample-report.pdf")
    used.page(4, effort="fast")
    used.ask(RenderPage(page=4, max_dimension=601))

    assert used.ask(job) == opened("sample-report.pdf").ask(job)


@pytest.mark.parametrize(
    ("entries", "crop"),
    [
        ("", Box(100, 200, 140, 220)),
        ("/Rotate 90", Box(572, 100, 592, 140)),
        ("/CropBox[50 300 550 700]/Rotate 270", Box(108, 410, 128, 450)),
    ],
)
def test_a_crop_is_taken_from_the_displayed_page_and_enlarged(opened, entries, crop):
    sheet = Pdf().sheet(entries=entries)
    sheet.rect((100, 200, 140, 220), "#ff0000")

    image = image_of(opened(sheet.pdf).ask(RenderPage(page=1, max_dimension=200, crop=crop)))

    assert image.size == pixel_size(crop, zoom_for(crop, 200))
    assert image.getcolors() == [(200 * 100, (255, 0, 0))]


def test_a_huge_page_is_drawn_within_the_dimension(opened):
    assert image_of(opened("huge-page.pdf").ask(RenderPage(page=1, max_dimension=500))).size == (
        500,
        500,
    )


def test_a_crop_outside_the_page_names_the_pages_size(opened):
    with pytest.raises(QuireError, match="612 by 792"):
        opened("blank.pdf").ask(RenderPage(page=1, max_dimension=64, crop=Box(700, 0, 800, 50)))


def test_a_picture_shrinks_to_its_byte_limit(opened):
    document = opened("sample-report.pdf")

    picture = document.ask(RenderPage(page=3, max_dimension=1200, max_bytes=30_000))

    assert 20_000 < len(picture.data) <= 30_000
    assert image_of(picture).format == "JPEG"
    with pytest.raises(QuireError, match="100 bytes"):
        document.ask(RenderPage(page=3, max_dimension=200, max_bytes=100))


def test_a_highlight_marks_a_phrase_across_lines_on_a_rotated_page(opened):
    document = opened("rotated-pages.pdf")
    phrase = "north PIER measures the  water once"

    marked = document.ask(RenderPage(page=1, max_dimension=792, highlight=phrase))
    missed = document.ask(RenderPage(page=1, max_dimension=792, highlight="south pier"))

    assert (marked.highlight_count, missed.highlight_count) == (1, 0)
    line_end = 72 + width_of(next(wrap(TIDES, 440, 12, "sans")), 12)
    assert changed(marked, missed) == pytest.approx((572, 72, 605, line_end), abs=3)


def test_outlines_are_joined_in_order(opened):
    boxes = (Box(100, 100, 200, 200), Box(100, 500, 200, 600))
    outlines = tuple(Outline(box=box, label="1 text", kind="text") for box in boxes)

    image = image_of(
        opened("blank.pdf").ask(RenderPage(page=1, max_dimension=792, outlines=outlines))
    )

    white = (255, 255, 255)
    assert image.getpixel((150, 350)) != white == image.getpixel((180, 350))
    assert image.getpixel((180, 180)) != white
