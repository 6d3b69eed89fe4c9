"""Hostile Office files are refused by name, by the readers and the editors, and stay unchanged."""

import pytest

from tests.hostile import files
from tests.support.driver import code_of
from tests.support.office import docx, p, patched, tbl
from tests.support.servers import text_of

# The sound file, its main part, and an element of it that holds a known word.
KINDS = {
    "docx": (files.word_document(), "word/document.xml", "w:document", "harbour"),
    "xlsx": (files.workbook(), "xl/worksheets/sheet1.xml", "worksheet", "<v>0</v>"),
}
ATTACKS = {
    "empty": (lambda *_: b"", "NOT_AN_OFFICE_FILE"),
    "garbage": (lambda *_: files.GARBAGE, "NOT_AN_OFFICE_FILE"),
    "truncated": (lambda sound, *_: sound[: len(sound) // 2], "OFFICE_DAMAGED"),
    "zip-bomb": (lambda sound, part, *_: files.zip_bomb(sound, part, 20), "OFFICE_TOO_LARGE"),
    "lying-zip-bomb": (
        lambda sound, part, *_: files.understating_sizes(files.zip_bomb(sound, part, 20)),
        "OFFICE_DAMAGED",
    ),
    "entities": (
        lambda sound, _, root, word: files.with_entities(sound, root, word, files.BILLION_LAUGHS),
        "OFFICE_DAMAGED",
    ),
}


def edit(server, name):
    if name.endswith("docx"):
        return server.call("edit-doc", filePath=name, action="append", paragraphs=["Ebb"])
    cells = [{"range": "A2", "value": 1}]
    return server.call("edit-excel", filePath=name, action="set-cells", sheetName="Q3", cells=cells)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("attack", ATTACKS)
def test_refusal(patient, kind, attack):
    spoil, code = ATTACKS[attack]
    data = spoil(*KINDS[kind])
    name = patient.put(f"{attack}.{kind}", data)

    for result in (patient.read(name), edit(patient, name)):
        assert result.is_error, text_of(result)
        assert code_of(result) == code
    assert (patient.root / name).read_bytes() == data


@pytest.mark.parametrize("kind", KINDS)
def test_an_external_entity_is_not_fetched(patient, kind):
    sound, _, root, word = KINDS[kind]
    secret = patient.root / patient.put("secret.txt", b"the neighbour's words")
    declaration = f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">'
    name = patient.put(f"external.{kind}", files.with_entities(sound, root, word, declaration))

    result = patient.read(name)

    assert code_of(result) == "OFFICE_DAMAGED"
    assert "neighbour" not in text_of(result)


def test_a_sheet_that_claims_billions_of_cells_costs_what_it_holds(patient):
    name = patient.put("vast.xlsx", files.billion_cells())

    assert not edit(patient, name).is_error
    text = text_of(patient.read(name))

    assert "Rope" in text and "Anchor" in text
    assert len(text) < 2000


def test_tables_nested_5000_deep_are_refused(patient):
    opening, _, closing = tbl([p("here")]).partition(p("here"))
    name = patient.put("deep.docx", docx(opening * 5000 + p("here") + closing * 5000))

    assert code_of(patient.read(name)) == "OFFICE_DAMAGED"


def test_one_string_named_thousands_of_times_is_refused_and_parsed_once(patient):
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(2, 3000))
    long = patched(files.workbook(), "Rope", "Rope " * 6000)
    name = patient.put("echo.xlsx", patched(long, "</sheetData>", f"{rows}</sheetData>"))
    patient.jobs.clear()

    assert [code_of(patient.read(name)) for _ in range(2)] == ["OFFICE_TOO_LARGE"] * 2
    assert len(patient.jobs) == 1
