"""A Strict Open XML workbook is edited like any other, and stays Strict."""

import re

from quire_model.workbooks import AppendSheet
from quire_worker.ooxml.package import Package
from tests.worker.formats.xlsx.books import (
    SHEET,
    changed_parts,
    create,
    edit,
    f,
    parts,
    patched,
    set_cells,
    spec,
)

TRANSITIONAL = re.compile(rb"schemas\.openxmlformats\.org/(spreadsheetml|officeDocument)/2006/")


def strict_workbook():
    plain = create([["Units", "Double"], [4, f("A2*2")]])
    strict = {
        name: TRANSITIONAL.sub(rb"purl.oclc.org/ooxml/\1/", part)
        for name, part in parts(plain).items()
    }
    return patched(plain, strict)


def test_an_edit_changes_only_its_sheet():
    source = strict_workbook()

    edited = set_cells(source, A2=21)

    assert changed_parts(source, edited) == {SHEET}
    assert b"<v>42</v>" in parts(edited)[SHEET]
    assert not TRANSITIONAL.search(parts(edited)[SHEET])


def test_new_parts_are_strict_too():
    added = spec([["Name"], ["Ada"]], name="Staff", table=True)

    edited = edit(strict_workbook(), AppendSheet(added))

    assert "xl/tables/table1.xml" in parts(edited)
    assert not [name for name, part in parts(edited).items() if TRANSITIONAL.search(part)]


def test_text_that_quotes_a_namespace_is_left_alone():
    text = (
        'xmlns="http://purl.oclc.org/ooxml/spreadsheetml/main" or '
        'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    )

    edited = set_cells(strict_workbook(), C2=text)

    assert text in Package(edited.data).xml(SHEET).itertext()
