import pytest

from fixtures.parts import STOCK, prose, write_table
from fixtures.sheet import Pdf
from quire_model.elements import Annotation, Block, Destination, FormField, Link, Table
from quire_model.geometry import Box
from quire_model.jobs import ReadPlainText
from quire_worker.formats.pdf.annotations import iso_date
from quire_worker.formats.pdf.clipping import clip
from tests.worker.formats.pdf.reading import of_type, text_of


def marked(page):
    blocks = of_type(page, Block)
    return [(m.kind, b.text[m.start : m.end], m.target) for b in blocks for m in b.marks]


def test_links_have_their_own_words_and_targets(opened):
    page = opened("links.pdf").page()

    assert [(link.text, link.url, link.destination) for link in of_type(page, Link)] == [
        ("tide tables", "https://example.com/tides", None),
        ("appendix", None, Destination(kind="explicit", page=2, x=72, y=100, zoom=2)),
        ("index", None, Destination(kind="named", name="index", page=2, y=292)),
    ]
    assert of_type(page, Link)[2].annotation_text == "Go to the index"
    assert marked(page) == [("link", "tide tables", "https://example.com/tides")]


def test_boxes_and_destinations_are_on_the_displayed_page(opened):
    (link,) = of_type(opened("rotated-annotations.pdf").page(), Link)

    assert link.box == Box(372, 72, 392, 172)
    assert (link.destination.x, link.destination.y) == (692, 72)


def test_comments_keep_their_fields_and_stay_out_of_the_text(opened):
    page = opened("comments.pdf").page()
    highlight, note, reply, typed, square = of_type(page, Annotation)

    assert (highlight.quoted_text, highlight.author) == ("tide tables", "Reviewer")
    assert (highlight.color, highlight.flags, square.color) == ((255, 255, 0), 4, (255, 0, 0))
    assert highlight.created_at == "2025-03-01T08:30:00.000Z"
    assert reply.reply_to_source_id == note.source_id is not None
    assert text_of(page).count(typed.text) == 1


@pytest.mark.parametrize(
    ("date", "iso"),
    [
        ("D:2024", "2024-01-01T00:00:00.000Z"),
        ("D:20241231233000-05'00'", "2025-01-01T04:30:00.000Z"),
        ("20240229120000Z00'00'", "2024-02-29T12:00:00.000Z"),
        ("D:20230229", None),
        ("D:00010101000000+05", None),
    ],
)
def test_dates_are_given_in_utc(date, iso):
    assert iso_date(date) == iso


def test_comments_are_in_the_plain_text_once(opened):
    text = opened("comments.pdf").ask(ReadPlainText(pages=(1,))).text

    assert [text.count(note) for note in ("Add a map.", "Typed in later")] == [1, 1]


def test_a_form_says_each_label_and_value_once(opened):
    page = opened("filled-form.pdf").page()

    assert [block.field for block in of_type(page, Block) if block.field] == [
        FormField(name="f1", kind="text", value="Sea Pink"),
        FormField(name="f2", kind="text", value="Port Alder"),
        FormField(name="f3", kind="choice", value="North quay"),
        FormField(name="c1", kind="checkbox", value="Insured"),
        FormField(name="c2", kind="checkbox", value="Off"),
        FormField(name="drive", kind="radio", value="Off"),
        FormField(name="drive", kind="radio", value="Motor"),
    ]
    assert [text_of(page).count(words) for words in ("Sea Pink", "Vessel", "Insured")] == [1, 1, 1]
    assert page.page.widget_count == 8


def test_a_value_typed_into_a_table_is_in_its_cell(opened):
    sheet = Pdf().sheet()
    write_table(sheet, 120, (*STOCK, ("Flag", "West", "", "9.00")), ruled=True)
    sheet.annotate("Widget", (294, 232, 400, 250), "/F 4/FT/Tx/T(n)/TU(Flags)/V(33)/DA(/Helv 9 Tf)")

    page = opened(sheet.pdf).page(effort="fast")

    assert of_type(page, Table)[0].rows[-1] == ["Flag", "West", "33", "9.00"]
    assert page.content[-1].text == "Flags: 33"


def test_a_password_field_shows_what_a_viewer_would(opened):
    sheet = prose("Passcode:")
    sheet.annotate("Widget", (140, 107, 300, 125), "/F 4/FT/Tx/Ff 8192/T(p)/V(1234)/DA(/Helv 9 Tf)")

    assert text_of(opened(sheet.pdf).page()) == "Passcode: ****"


def test_struck_and_underlined_words_are_marked(opened):
    assert marked(opened("struck-and-underlined.pdf").page()) == [
        ("strike", "forty", None),
        ("underline", "in advance", None),
    ]


def test_a_rule_or_a_fraction_bar_is_no_underline(opened):
    sheet = prose("A heading above a long rule")
    sheet.line((72, 122), (540, 122))
    left, _, right, _ = sheet.text(200, 300, "a + b")
    sheet.line((left, 302.5), (right, 302.5))
    sheet.text(200, 312, "a + c")

    assert marked(opened(sheet.pdf).page(effort="fast")) == []


@pytest.mark.parametrize(
    ("box", "clipped"),
    [
        (Box(1.23449, 2, 3, 4), Box(1.234, 2, 3, 4)),
        (Box(-0.5, 0, 100.5, 50), Box(0, 0, 100, 50)),
        (Box(-0.6, 0, 10, 10), None),
        (Box(5, 5, 5, 10), None),
        (Box(float("nan"), 0, 10, 10), None),
    ],
)
def test_only_a_slight_overhang_is_clipped(box, clipped):
    assert clip(box, 100, 50) == clipped
