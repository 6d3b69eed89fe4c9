"""Every edit of a damaged file, or with one odd argument, is made and can be undone, or refused."""

import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.answers import answered
from tests.fuzz.arguments import scalars, text
from tests.fuzz.mutations import damaged_package, damaged_pdf
from tests.fuzz.runs import examples, kept_if_failing
from tests.support.edits import ALL_EDITS, EDITS, NAMES, OTHER_VERSION, SOUND, aimed, other_version
from tests.support.office import zipped
from tests.support.servers import text_of


def edit(server, tool, data, arguments):
    name, path = server.put(NAMES[tool], data), server.root / NAMES[tool]
    server.put(OTHER_VERSION, other_version())
    was_readable = not answered(server, "read-doc", filePath=name, mode="indepth").is_error
    result = answered(server, tool, **aimed(tool, arguments))
    if path.read_bytes() != data:
        assert not result.is_error
        assert not (was_readable and server.read(name).is_error)
        server.text(tool, filePath=name, action="undo")
        assert path.read_bytes() == data
    return result


@pytest.mark.parametrize(("tool", "arguments"), ALL_EDITS)
def test_each_edit_of_a_sound_file_is_made(server, tool, arguments):
    result = edit(server, tool, SOUND[tool](), arguments)

    assert not result.is_error, text_of(result)


@pytest.mark.parametrize("tool", EDITS)
@examples(20, shrink=False)
@given(data=st.data())
def test_damaged_file(server, tool, data):
    damage = damaged_pdf if tool == "edit-pdf" else damaged_package
    damaged = data.draw(damage(SOUND[tool]()))
    chance = data.draw(st.randoms(use_true_random=True))
    for arguments in chance.sample(EDITS[tool], 2):
        with kept_if_failing(f"{arguments['action']}-{NAMES[tool]}", damaged):
            edit(server, tool, damaged, arguments)


@st.composite
def with_one_odd_value(draw, value, chance):
    if isinstance(value, list):
        return [draw(with_one_odd_value(value[0], chance)), *value[1:]]
    if isinstance(value, dict):
        key = chance.choice([it for it in value if it != "action"] or ["action"])
        return value | {key: draw(with_one_odd_value(value[key], chance))}
    return draw(text if isinstance(value, str) and chance.random() < 0.9 else scalars)


@examples(40, shrink=False)
@given(data=st.data())
def test_odd_argument(server, data):
    chance = data.draw(st.randoms(use_true_random=True))
    tool, sound = chance.choice(ALL_EDITS)
    arguments = data.draw(with_one_odd_value(sound, chance))
    with kept_if_failing(f"{tool}.json", json.dumps(arguments).encode()):
        edit(server, tool, SOUND[tool](), arguments)


def test_pages_with_a_field_whose_name_is_no_text_are_refused_as_damaged(server):
    damaged = SOUND["edit-pdf"]().replace(b"(fitz-W0)", b"(\xfe\xff\xd8\x00)   ")

    result = edit(server, "edit-pdf", damaged, EDITS["edit-pdf"][-1])

    assert "damaged" in text_of(result)


@pytest.mark.parametrize(("tool", "field"), [("edit-pdf", "f0"), ("edit-doc", "Pier")])
def test_a_number_of_too_many_digits_is_named_as_the_cause(server, tool, field):
    arguments = {"action": "fill", "fields": [{"name": field, "value": 10**22}]}

    assert "Give it as text" in text_of(edit(server, tool, SOUND[tool](), arguments))


def workbook_with(part, change):
    with zipfile.ZipFile(io.BytesIO(SOUND["edit-excel"]())) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    return zipped(parts | {part: change(parts[part])})


def test_a_workbook_whose_sheet_is_lost_takes_no_new_one(server):
    damaged = workbook_with("xl/workbook.xml", lambda it: it.replace(b'"rId2"', b'"rId6"'))
    arguments = {"action": "append-sheet", "sheetData": {"name": "New", "data": [["a"]]}}

    assert "leads to no part" in text_of(edit(server, "edit-excel", damaged, arguments))


def test_a_style_whose_format_is_no_number_is_edited_as_it_is_read(server):
    damaged = workbook_with(
        "xl/styles.xml", lambda it: it.replace(b'<xf numFmtId="0"', b'<xf numFmtId="x"')
    )
    cells = [{"range": "Q3!B2", "value": "2026-03-01"}]

    assert not edit(server, "edit-excel", damaged, {"action": "set-cells", "cells": cells}).is_error
