"""A project folder as MCP Document Processor leaves it, with one of two watched files changed."""

import datetime

import docx
import openpyxl

from tests.services.projects.support import BLUEPRINTS, DNA, REGISTRY, USER, write

THEN = "2026-03-02T08:00:00.000Z"
REPORT = ["Harbour Report", "Overview", "Two berths are open.", "Outlook", "Dredging starts soon."]
SHEET = ["## Sheet: Tonnage", "Berth\tDate\tFee", "East\t2026-02-15\t$1,140.00"]
SIGNATURE = "h1:overview|h1:outlook"


def build(root):
    report, workbook = root / "docs" / "business" / "harbour-report.docx", root / "tonnage.xlsx"
    report.parent.mkdir(parents=True)
    _write_report(report)
    _write_workbook(workbook)
    gone = str(report.with_name("quay-report.docx"))
    lineage = {
        "sources": [{"filePath": str(workbook), "readAt": THEN, "tool": "get-doc-summary"}],
        "derivatives": [{"filePath": gone, "createdAt": THEN}],
    }
    documents = [_entry(1, "Harbour Report", report) | {"lineage": lineage}]
    documents.append(_entry(2, "Quay Report", gone))
    watchlist = [_watch(report, REPORT), _watch(workbook, SHEET)]
    write(root, REGISTRY, {"documents": documents, "version": 1, "watchlist": watchlist})
    write(root, DNA, _dna())
    write(root, USER, {"header": {"enabled": True, "text": "Port Office", "alignment": "left"}})
    write(root, BLUEPRINTS, _blueprints())
    return report, workbook


def _write_report(path):
    document = docx.Document()
    for text, style in zip(REPORT, ["Title", "Heading 1", None, "Heading 1", None], strict=True):
        document.add_paragraph(text, style)
    document.add_paragraph("A crane is late.")
    document.sections[0].footer.paragraphs[0].text = "Port Office"
    document.save(path)


def _write_workbook(path):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Tonnage"
    sheet.append(["Berth", "Date", "Fee"])
    sheet.append(["East", datetime.date(2026, 2, 15), 1140])
    sheet["B2"].number_format, sheet["C2"].number_format = "yyyy-mm-dd", '"$"#,##0.00'
    workbook.save(path)


def _entry(number, title, path):
    return {
        "id": f"doc_177243840000{number}_abcdefghi",
        "title": title,
        "filePath": str(path),
        "category": "business",
        "tags": ["port"],
        "createdAt": THEN,
        "updatedAt": THEN,
    }


def _watch(path, lines):
    fingerprint = {
        "capturedAt": THEN,
        "wordCount": len(" ".join(lines).split()),
        "paragraphCount": len(lines),
        "totalParagraphCount": len(lines),
        "paragraphs": lines,
        "tableCount": 0,
        "headingTree": [{"text": line, "level": 1} for line in lines],
        "headingCount": len(lines),
        "contentHash": "0" * 64,
        "category": "misc",
    }
    return {
        "filePath": str(path),
        "name": path.name,
        "fingerprint": fingerprint,
        "watchedAt": THEN,
        "lastChecked": None,
        "lastDrift": None,
    }


def _dna():
    structure = {"signature": SIGNATURE, "category": "business", "style": "business"}
    return {
        "version": 1,
        "company": {"name": "Port", "department": ""},
        "defaults": {"stylePreset": "business", "category": None},
        "header": {"enabled": False, "text": "Port", "alignment": "right"},
        "memories": {"spelling": {"text": "British spelling", "createdAt": THEN}},
        "usage": {
            "totalDocs": 6,
            "categories": {"business": 6},
            "styles": {"business": 6},
            "overrides": {},
            "correlations": {"business+business": 6},
            "structures": [structure | {"createdAt": THEN}] * 6,
        },
    }


def _blueprints():
    automatic = [
        {"headingLevel": "heading1", "pattern": pattern, "required": True}
        for pattern in ("overview", "outlook")
    ]
    learned = [
        {"heading": rank, "pattern": pattern, "required": True, "tableShape": None}
        for rank, pattern in (("title", "Pilot Handbook"), ("heading1", "Tides"))
    ]
    return {
        "auto-business-2h": {"sections": automatic, "signature": SIGNATURE, "autoLearned": True},
        "pilots": {"sections": learned, "stylePreset": "minimal", "learnedFrom": "/gone/a.docx"},
    }
