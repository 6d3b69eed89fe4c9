"""Damaged files get an answer or a named error from every tool, through real workers."""

import io
import struct
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fixtures
from quire_model.errors import Code
from quire_model.formats import format_named
from tests.formats.samples import MAKERS
from tests.fuzz import seeds
from tests.fuzz.answers import answered
from tests.fuzz.mutations import damaged_bytes, damaged_package, damaged_pdf, overwritten
from tests.fuzz.runs import examples, kept_if_failing
from tests.support.containers import compound_file, outlook_item, printed, saved
from tests.support.driver import code_of, reference_of
from tests.support.office import zipped

pdfs = st.sampled_from(seeds.pdf_names()).map(fixtures.build).flatmap(damaged_pdf)
MARKDOWN = "# Tides\n\n- a *b* [c](d)\n\n| é | f |\n|---|---|\n| 1 | 2 |\n\n```\ng\n```\n"
texts = st.sampled_from(["utf-8", "utf-16", "cp1252"]).map(MARKDOWN.encode).flatmap(damaged_bytes)


def read_every_way(server, name):
    if not answered(server, "read-doc", filePath=name, mode="indepth").is_error:
        answered(server, "read-doc", filePath=name)
        answered(server, "search-docs", path=name, query="tide")
        answered(server, "verify-quotes", quotes=[{"anchor": name, "quote": "every tide"}])
        answered(server, "query-tables", sources=[{"name": "t", "anchor": name}])


@examples(25, shrink=False)
@given(data=pdfs)
def test_pdf(server, data):
    with kept_if_failing("input.pdf", data):
        name = server.put("input.pdf", data)
        opened = answered(server, "pdf_open", source=name)
        read_every_way(server, name)
        if not opened.is_error:
            reference = reference_of(opened)
            server.text("pdf_document_info", **reference)
            server.text("pdf_get_pages", **reference, mode="fidelity")
            server.text("pdf_get_pages", **reference, outputFormat="markdown")
            answered(server, "pdf_render_page", **reference, page=1, maxDimension=64)
            server.call("pdf_close", **reference)


@examples(15, shrink=False)
@given(data=damaged_package(seeds.word_document()))
def test_word_document(server, data):
    with kept_if_failing("input.docx", data):
        read_every_way(server, name := server.put("input.docx", data))
        for only in ("changes", "comments", "fields"):
            answered(server, "read-doc", filePath=name, only=only)
        sound = server.put("sound.docx", seeds.word_document())
        answered(server, "read-doc", filePath=sound, compareWith=name)
        answered(server, "view-page", filePath=name)


@examples(15, shrink=False)
@given(data=damaged_package(seeds.workbook()))
def test_workbook(server, data):
    with kept_if_failing("input.xlsx", data):
        read_every_way(server, name := server.put("input.xlsx", data))
        answered(server, "read-doc", anchor=f"{name}#Q3!B2", trace="dependents")
        answered(server, "view-page", filePath=name)


OTHERS = {
    f"input{format_named(name).extensions[0]}": MAKERS[name].make
    for name in "doc rtf odt html epub mail xls xlsb ods csv pptx ppt odp".split()
} | {
    "input.msg": lambda: compound_file(outlook_item("Tides", "Every tide", [("a.txt", b"tide")])),
    "input.png": lambda: saved(printed("tide", size=(60, 60))),
    "input.tif": lambda: saved(printed("tide", size=(60, 60)), "TIFF", compression="tiff_lzw"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_formats(server, name):
    sound = OTHERS[name]()

    @examples(4, shrink=False)
    @given(data=damaged_package(sound) if sound.startswith(b"PK") else overwritten(sound))
    def read(data):
        with kept_if_failing(name, data):
            read_every_way(server, server.put(name, data))
            answered(server, "view-page", filePath=name)

    read()


@examples(6, shrink=False)
@given(data=texts, name=st.sampled_from(["input.md", "input.txt", "input.xls"]))
def test_text(server, data, name):
    with kept_if_failing(name, data):
        read_every_way(server, server.put(name, data))


@pytest.mark.parametrize("address", ["2", "d2", ""])
def test_a_cell_with_an_odd_address_is_traced_where_it_is_read(server, address):
    with zipfile.ZipFile(io.BytesIO(seeds.workbook())) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b'<c r="D2"', f'<c r="{address}"'.encode())
    name = server.put("odd.xlsx", zipped(parts))

    assert "Q3!D2" in server.text("read-doc", anchor=f"{name}#Q3!B2", trace="dependents")


def test_a_compound_file_with_a_wrong_count_of_tables_is_called_damaged(server):
    data = bytearray(compound_file(outlook_item("Tides", "Every tide")) + bytes(2**17))
    struct.pack_into("<I", data, 44, 200)  # Sectors of the allocation table.
    struct.pack_into("<II", data, 68, 1, 9)  # The first sector that lists those, and their count.

    assert code_of(server.read(server.put("odd.msg", bytes(data)))) == Code.OFFICE_DAMAGED
