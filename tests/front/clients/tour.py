"""One call of every tool, in an order that works, with words that its reply must hold."""

import re
from typing import NamedTuple

import fixtures
from tests.support.servers import text_of

REPORT = "sample-report.pdf"
OUTLOOK = "Bookings for the summer are 7% ahead"
CITED = {"anchor": REPORT, "quote": OUTLOOK}
MEMO, PLAN = "docs/business/bookings.docx", "docs/business/fleet.xlsx"
UNFINISHED = re.compile("^Incomplete:|STILL_READING", re.MULTILINE)
FILED = {"category": "business", "tags": ["ferries"]}


class Stop(NamedTuple):
    tool: str
    arguments: dict
    words: str


TOUR = [
    Stop("search-docs", {"query": "summer bookings", "path": REPORT, "limit": 1}, "7% ahead"),
    Stop("read-doc", {"filePath": REPORT, "section": "Outlook", "maxBytes": 4000}, OUTLOOK),
    Stop("view-page", {"filePath": REPORT, "page": 1}, "image/"),
    Stop("verify-quotes", {"quotes": [CITED]}, "exact"),
    Stop(
        "query-tables",
        {"sources": [{"name": "t", "anchor": f"{REPORT}#p4"}], "sql": "from t"},
        "_anchor",
    ),
    Stop("pdf_open", {"source": REPORT, "pages": [{"start": 1}], "refresh": False}, "totalPages"),
    Stop("pdf_document_info", {"pages": [1]}, "Annual Report"),
    Stop("pdf_search", {"query": "bookings", "elementTypes": ["block"]}, "7% ahead"),
    Stop("pdf_get_pages", {"pages": [1], "budget": {"textBlocks": 50}}, "Northwind"),
    Stop("pdf_get_element", {"elementId": "table:4:1", "tableSelection": {"rowEnd": 2}}, "cell:4"),
    Stop("pdf_render_page", {"page": 1, "bbox": [0, 0, 300, 300], "maxDimension": 64}, "render:1"),
    Stop("pdf_close", {"deleteCache": False}, "remainingHandles"),
    Stop("detect-format", {"userQuery": "a spreadsheet of fares"}, "create-excel"),
    Stop(
        "create-doc",
        {
            "title": "Bookings",
            "paragraphs": ["# Summer", {"text": "Demand is up.[^b]", "bold": True}],
            "tables": [[["Route", "Seats"], ["Skerry", "120"]]],
            "header": {"text": "Draft"},
            "citations": [{"key": "b", **CITED}],
            **FILED,
        },
        "bookings.docx",
    ),
    Stop("create-markdown", {"title": "Crew", "paragraphs": ["One", "Two"], **FILED}, "crew.md"),
    Stop(
        "create-excel",
        {"title": "Fleet", "sheets": [{"name": "Ships", "data": [["Seats"], [120]]}], **FILED},
        "fleet.xlsx",
    ),
    Stop(
        "edit-doc",
        {
            "filePath": MEMO,
            "edits": [{"action": "replace-text", "find": "Skerry", "text": "Sound"}],
        },
        "bookings.docx",
    ),
    Stop(
        "edit-excel",
        {"filePath": PLAN, "action": "append-rows", "sheetName": "Ships", "rows": [[80]]},
        "rowsAdded",
    ),
    Stop(
        "edit-pdf",
        {
            "action": "assemble",
            "parts": [{"filePath": REPORT, "pages": "1"}],
            "outputPath": "a.pdf",
        },
        "pageCount",
    ),
    Stop("list-documents", {"tags": ["ferries"], "limit": 5}, "Fleet"),
    Stop("list-templates", {}, "business-report"),
    Stop("dna", {"action": "init", "companyName": "Northwind"}, "Northwind"),
    Stop("blueprint", {"action": "learn", "filePath": MEMO, "name": "memo"}, "Summer"),
    Stop("drift-monitor", {"action": "check-citations"}, "exact"),
    Stop("get-lineage", {"filePath": MEMO, "depth": 1}, REPORT),
]


def furnish(root):
    root.mkdir(exist_ok=True)
    (root / REPORT).write_bytes(fixtures.build(REPORT))
    return root


async def finished(client, tool, arguments):
    """Ask until a busy machine has caught up."""
    for _ in range(10):
        result = await client.call_tool(tool, arguments)
        if not UNFINISHED.search(text_of(result)):
            break
    return result


async def take_tour(client, respell=lambda arguments: arguments):
    """Return each tool's result, having checked it."""
    results, reference = {}, {}
    for tool, arguments, words in TOUR:
        given = arguments | reference if tool.startswith("pdf_") else arguments
        result = results[tool] = await finished(client, tool, respell(given))
        assert not result.is_error, (tool, result.content)
        assert words in result.model_dump_json(), (tool, result.content)
        if tool == "pdf_open":
            keys = ("documentId", "extractionFingerprint")
            reference = {key: result.structured_content[key] for key in keys}
    return results
