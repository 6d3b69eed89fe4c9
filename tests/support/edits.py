"""One sound call of every edit, on files that have something for each to act on."""

from functools import cache

import pymupdf

from tests.fuzz import seeds
from tests.support.office import docx, heading, p, tbl


def add_fields(page):
    """A text field, a check box and a drop-down list, named f0 to f2, 40 points apart."""
    for at, kind in enumerate(("TEXT", "CHECKBOX", "COMBOBOX")):
        widget = pymupdf.Widget()
        widget.field_type, widget.field_name = getattr(pymupdf, f"PDF_WIDGET_TYPE_{kind}"), f"f{at}"
        widget.rect = pymupdf.Rect(140, 100 + 40 * at, 160 if at == 1 else 340, 120 + 40 * at)
        widget.choice_values = ["Fife", "Moray"] if at == 2 else None
        page.add_widget(widget)


@cache
def form():
    document = pymupdf.open()
    for words in ("The office records every tide.", "Winds change."):
        document.new_page().insert_text((72, 80), words)
    page = document[0]
    add_fields(page)
    page.insert_link({"kind": pymupdf.LINK_GOTO, "from": pymupdf.Rect(72, 70, 99, 82), "page": 1})
    document.set_toc([[1, "Tides", 1], [1, "Winds", 2]])
    return document.tobytes(expand=255, no_new_id=True)


@cache
def other_version():
    return docx(heading("Tides") + p("The harbour records each tide.") + tbl(["Depot", "Units"]))


SOUND = {"edit-doc": seeds.word_document, "edit-excel": seeds.workbook, "edit-pdf": form}
NAMES = {"edit-doc": "input.docx", "edit-excel": "input.xlsx", "edit-pdf": "input.pdf"}
OTHER_VERSION = "other.docx"


def _over(name):
    return {"outputPath": name, "preventDuplicates": False}


_PARTS = [{"filePath": "input.pdf", "pages": "2,1", "rotate": 90}]
_FIELDS = [{"name": "f0", "value": "Skua"}, {"name": "f1", "value": True}]
_SHEET = {"name": "Q4", "data": [["Item", "Units"], ["Tar", "=1+2"]]}
EDITS = {
    "edit-doc": [
        {"action": "append", "paragraphs": ["Ebb"]},
        {"action": "replace", "content": "# Ebb\n\n- a"},
        {"action": "insert", "anchor": "b3", "content": "- Slack"},
        {
            "action": "insert",
            "anchor": "b2",
            "content": "Slack[^a]\n\n[^a]: Water",
            "trackChanges": True,
        },
        {"action": "insert", "anchor": "b6", "row": 2, "cells": ["Tar", 3, ""]},
        {"action": "delete", "anchor": "b3"},
        {"action": "delete", "anchor": "b6-b10", "trackChanges": True},
        {"action": "delete", "anchor": "b6", "row": 2},
        {"action": "replace-section", "section": "Stock", "content": "None."},
        {"action": "replace-text", "find": "office records", "text": "logs"},
        {"action": "replace-text", "find": "Winds", "text": "Gales", "trackChanges": True},
        {"action": "set-cell", "anchor": "b6", "row": 2, "column": 1, "text": "Tar"},
        {"action": "comment", "find": "every tide", "text": "Each?"},
        {"action": "comment", "replyTo": "1", "text": "Done", "resolve": True},
        {"action": "accept", "all": True},
        {"action": "reject", "all": True},
        {"action": "fill", "fields": [{"name": "Pier", "value": "South"}]},
        {"action": "style", "stylePreset": "business"},
        {"action": "compare", "otherPath": OTHER_VERSION, **_over("input.docx")},
    ],
    "edit-excel": [
        {"action": "set-cells", "sheetName": "Q3", "cells": [{"range": "B2", "value": 7}]},
        {"action": "append-rows", "sheetName": "Q3", "rows": [["Tar", 3]]},
        {"action": "insert", "sheetName": "Q3", "range": "B"},
        {"action": "delete", "sheetName": "Q3", "range": "2"},
        {"action": "sort", "sheetName": "Q3", "range": "A1:B3", "by": [{"column": "B"}]},
        {"action": "rename-sheet", "sheetName": "Q3", "newName": "Q4"},
        {"action": "delete-sheet", "sheetName": "Old"},
        {"action": "append-sheet", "sheetData": _SHEET},
        {"action": "replace-sheet", "sheetName": "Q3", "sheetData": _SHEET},
        {"action": "add-chart", "sheetName": "Q3", "chart": {"type": "line"}},
        {"action": "recalculate"},
    ],
    "edit-pdf": [
        {"action": "fill", "fields": _FIELDS},
        {"action": "fill", "fields": [{"name": "f2", "value": "Moray"}], "flatten": True},
        {"action": "highlight", "quotes": [{"quote": "every tide", "note": "Each?"}]},
        {"action": "assemble", "parts": _PARTS, **_over("input.pdf")},
    ],
}
ALL_EDITS = [(tool, edit) for tool, edits in EDITS.items() for edit in edits]


def aimed(tool, edit):
    """Return an edit's arguments with its file."""
    return edit if "parts" in edit else {"filePath": NAMES[tool]} | edit
