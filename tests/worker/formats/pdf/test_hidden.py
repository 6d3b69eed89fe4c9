import pytest

from fixtures.hidden import SECRET
from fixtures.parts import TIDES, draw_photo, prose
from fixtures.sheet import WHITE, Pdf
from tests.worker.formats.pdf.reading import codes_of, text_of


def hidden_in(page):
    return [(e.hidden_reason, e.text) for e in page.elements if e.layer == "hidden"]


@pytest.mark.parametrize(
    ("name", "reason", "text"),
    [
        ("hidden-white.pdf", "same_color", SECRET),
        ("hidden-between-lines.pdf", "same_color", SECRET),
        ("hidden-on-band.pdf", "same_color", SECRET),
        ("hidden-transparent.pdf", "transparent", SECRET),
        ("hidden-covered.pdf", "covered", SECRET),
        ("hidden-under-image.pdf", "covered", SECRET),
        ("hidden-patched.pdf", "covered", "$120"),
        ("hidden-tiny.pdf", "tiny", SECRET),
        ("hidden-off-page.pdf", "off_page", SECRET),
        ("cropped-pages.pdf", "off_page", "Printer's proof"),
        ("hidden-layer.pdf", "layer_off", SECRET),
        ("hidden-field.pdf", "marked_hidden", f"note: {SECRET}"),
    ],
)
def test_hidden_text_is_kept_with_its_reason(opened, name, reason, text):
    document = opened(name)
    page = document.page(effort="fast")

    assert set(hidden_in(page)) == {(reason, text)}
    assert document.page(effort="fast") == page


def test_the_words_beside_a_black_bar_stay(opened):
    assert text_of(opened("hidden-covered.pdf").page()).endswith("He wrote: and signed it.")


@pytest.mark.parametrize("entries", ["/Rotate 90", "/CropBox[40 100 600 760]/Rotate 180"])
def test_pixels_are_checked_in_the_right_place_on_a_turned_page(opened, entries):
    sheet = prose(TIDES, entries=entries)
    sheet.rect((60, 280, 400, 312), "#000000")
    sheet.text(72, 300, "White on black", color=WHITE)
    sheet.text(72, 400, SECRET, color=WHITE)
    sheet.rect(sheet.text(72, 500, "Covered over"), "#888888")

    page = opened(sheet.pdf).page(effort="fast")

    assert hidden_in(page) == [("same_color", SECRET), ("covered", "Covered over")]
    assert "White on black" in text_of(page)


def test_a_background_picture_does_not_make_clear_text_an_ocr_layer(opened):
    sheet = Pdf().sheet()
    draw_photo(sheet, (0, 0, 612, 792))
    sheet.text(72, 120, "Agenda", 24, color=WHITE)
    sheet.text(72, 300, SECRET, state="3 Tr")

    page = opened(sheet.pdf).page(ocr_policy="off")

    assert hidden_in(page) == [("transparent", SECRET)]
    assert "Agenda" in text_of(page)


def test_white_text_on_a_white_box_on_a_dark_page_is_hidden(opened):
    sheet = Pdf().sheet()
    sheet.rect((0, 0, 612, 792), "#101010")
    sheet.image((60, 280, 400, 312), (1, 1), b"\xff")
    sheet.text(72, 300, SECRET, color=WHITE)

    assert hidden_in(opened(sheet.pdf).page(effort="fast")) == [("same_color", SECRET)]


def test_white_spacers_raise_no_warning(opened):
    sheet = prose(TIDES)
    sheet.text(72, 300, ". . . )", color=WHITE)

    page = opened(sheet.pdf).page()

    assert (text_of(page), codes_of(page)) == (TIDES, [])


def test_a_rule_through_clear_text_does_not_make_it_visible(opened):
    sheet = prose(TIDES)
    sheet.line((150, 280), (150, 320), width=1.5)
    sheet.text(72, 300, SECRET, state="3 Tr")

    assert hidden_in(opened(sheet.pdf).page(effort="fast")) == [("transparent", SECRET)]


def test_text_that_a_clipping_path_cuts_off_is_hidden(opened):
    sheet = prose(TIDES)
    sheet.raw(f"q {sheet.point((60, 320))} 300 40 re W n")
    sheet.text(72, 300, "In the frame")
    sheet.text(72, 400, SECRET)
    sheet.raw("Q")

    page = opened(sheet.pdf).page(effort="fast")

    assert hidden_in(page) == [("clipped", SECRET)]
    assert "In the frame" in text_of(page)
