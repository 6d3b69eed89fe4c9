import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fixtures
from fixtures.parts import BIRDS, TIDES, prose, write_prose
from quire_model.errors import Code, QuireError
from quire_model.jobs import ReadPlainText, RenderPage
from quire_worker.formats.pdf.labels import spell_number
from quire_worker.formats.pdf.text import clean
from tests.worker.formats.pdf.reading import Opened, codes_of, text_of


def code_of(action):
    with pytest.raises(QuireError) as failure:
        action()
    return failure.value.code


def test_the_report_is_described(opened):
    info = opened("sample-report.pdf").info()

    assert info.metadata.title == "Northwind Ferries Annual Report 2025"
    assert [(e.level, e.title, e.part) for e in info.outline] == list(fixtures.report.OUTLINE)


def test_only_a_document_that_needs_its_password_says_so(opened):
    locked = opened("encrypted.pdf", "open sesame")
    unlocked = opened("encrypted-empty-password.pdf", "not needed").info()

    assert (locked.info().encrypted, locked.info().needs_password) == (True, True)
    assert text_of(locked.page()) == TIDES
    assert (unlocked.encrypted, unlocked.needs_password) == (True, False)
    assert code_of(lambda: opened("encrypted.pdf", "wrong")) == Code.PDF_PASSWORD_REQUIRED


def test_a_header_that_a_mail_program_added_is_passed_over(opened):
    data = b"Content-Type: application/pdf\r\n\r\n" + fixtures.build("plain-text.pdf")

    assert TIDES in text_of(opened(data).page())


def test_the_page_limit_is_exact(opened):
    assert opened("sample-report.pdf", max_pages=6).info().part_count == 6
    assert code_of(lambda: opened("sample-report.pdf", max_pages=5)) == Code.PDF_PAGE_LIMIT


@pytest.mark.parametrize("stated", [b"2", b"9"])
def test_a_wrong_page_count_is_corrected(opened, stated):
    data = fixtures.build("page-labels.pdf").replace(b"/Count 4", b"/Count " + stated)

    document = opened(data)

    assert document.info().part_count == 4
    assert BIRDS in text_of(document.page(4))


@pytest.mark.parametrize("number", [0, -1, 2])
def test_a_page_that_is_not_there_is_named(opened, number):
    assert code_of(lambda: opened("plain-text.pdf").page(number)) == "page_unavailable"


def test_a_bomb_in_a_shared_form_fails_only_the_page_that_draws_it(opened):
    first = prose(TIDES)
    second = first.pdf.sheet()
    write_prose(second, BIRDS)
    form = "/Subtype/Form/BBox[0 0 9 9]"
    inner = first.pdf.stream(zlib.compress(b" " * 2**21), f"{form}/Filter/FlateDecode")
    outer = first.pdf.stream("/Inner Do", f"{form}/Resources<</XObject<</Inner {inner}>>>>")
    for sheet in (first, second):
        sheet.use("XObject", "Outer", outer)
    second.raw("/Outer Do")
    document = opened(first.pdf, max_decompressed_bytes=2**20)

    for job in (ReadPlainText(pages=(2,)), RenderPage(page=2, max_dimension=64)):
        assert code_of(lambda job=job: document.ask(job)) == Code.PDF_DECOMPRESSION_LIMIT
    assert text_of(document.page(1)) == TIDES
    assert text_of(opened(first.pdf, max_decompressed_bytes=2**22).page(2)) == BIRDS


def test_a_cyclic_outline_lists_each_bookmark_once(opened):
    assert [entry.title for entry in opened("cyclic-outline.pdf").info().outline] == [
        "Ebb",
        "Flood",
    ]


def test_an_outline_too_deep_for_any_stack_is_flattened_and_cut(opened):
    pdf = prose(TIDES).pdf
    child = "null"
    for _ in range(60_000):
        child = pdf.add(f"<</Title(Deeper)/First {child}>>")
    pdf.catalog = f"/Outlines<</First {child}>>"

    info = opened(pdf).info()

    assert (len(info.outline), info.outline[-1].level) == (20_000, 32)
    assert codes_of(info) == ["outline_truncated"]


def test_a_page_tree_that_contains_itself_is_an_enumerated_error(opened):
    data = fixtures.build("plain-text.pdf").replace(b"/Kids[3 0 R]", b"/Kids[2 0 R]")

    assert code_of(lambda: opened(data).page()) == Code.PDF_MALFORMED_UNKNOWN


def test_forms_nested_past_the_interpreters_limit_fail_their_page(opened):
    sheet = prose(TIDES)
    form = sheet.pdf.stream("", "/Subtype/Form/BBox[0 0 9 9]")
    for _ in range(5000):
        resources = f"/Resources<</XObject<</Next {form}>>>>"
        form = sheet.pdf.stream("/Next Do", f"/Subtype/Form/BBox[0 0 9 9]{resources}")
    sheet.use("XObject", "Next", form)
    sheet.raw("/Next Do")

    assert code_of(opened(sheet.pdf).page) == Code.PDF_UNSUPPORTED_FEATURE


def test_unsafe_characters_reach_no_result(opened):
    document = opened("unsafe-characters.pdf")
    info = document.info()
    plain = document.ask(ReadPlainText(pages=(1,))).text.replace("\n", "")

    for text in (info.metadata.title, info.outline[0].title, plain, text_of(document.page())):
        assert text
        assert text.isprintable()


@given(st.text(st.characters(exclude_categories=())))
def test_cleaning_keeps_offsets_and_leaves_text_that_can_be_sent(text):
    cleaned = clean(text)

    assert len(cleaned) == len(text)
    assert not any(byte < 32 and byte not in b"\t\n" for byte in cleaned.encode())


def test_declared_page_labels_are_given(opened):
    document = opened("page-labels.pdf")

    assert [document.page(number).label for number in (1, 2, 3, 4)] == ["i", "ii", "7", "A-1"]


@pytest.mark.parametrize(
    ("number", "style", "label"),
    [(1994, "R", "MCMXCIV"), (26, "a", "z"), (28, "A", "BB"), (2**30, "r", "1073741824")],
)
def test_page_numbers_are_spelt_in_each_style(number, style, label):
    assert spell_number(number, style) == label


@settings(max_examples=40)
@given(
    name=st.sampled_from(["links.pdf", "comments.pdf", "filled-form.pdf", "hidden-patched.pdf"]),
    edits=st.lists(st.tuples(st.floats(0.01, 0.99), st.sampled_from(b"09-. /[]<(R")), max_size=12),
)
def test_a_mutated_file_gives_a_page_or_an_enumerated_error(tmp_path_factory, name, edits):
    data = bytearray(fixtures.build(name))
    for place, byte in edits:
        data[int(place * len(data))] = byte

    try:
        page = Opened(tmp_path_factory.mktemp("mutant"), data).page(effort="fast")
    except QuireError as error:
        assert error.code in set(Code)
    else:
        assert page.number == 1
