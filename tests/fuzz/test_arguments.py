"""No arguments make a listed tool fail in a way that it has no words for."""

import json

import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import fixtures
from quire_front.catalog import GROUPS
from tests.fuzz import seeds
from tests.fuzz.arguments import value_for
from tests.fuzz.runs import examples, kept_if_failing
from tests.support.driver import code_of
from tests.support.servers import text_of

# The files are sound and the disk is well, so each of these would hide a fault of ours.
MISLEADING = ("malformed_document", "worker_crashed", "storage_failed", "PDF_MALFORMED_UNKNOWN")
FITTING = {
    "edit-doc": {"filePath": ["a.docx"], "anchor": ["b1", "b2", "b6"], "content": ["# Ebb\n\n- a"]},
    "edit-excel": {"filePath": ["a.xlsx"]},
    "edit-pdf": {"filePath": ["a.pdf"]},
    "query-tables": {"anchor": ["a.xlsx", "a.pdf"], "sql": ["from Cargo", "summarize Fares"]},
    "view-page": {"filePath": ["a.pdf"]},
}


@pytest.fixture(scope="module")
def schemas(server):
    return {
        tool.name: tool.input_schema for tool in server.portal.call(server.client.list_tools).tools
    }


def sound_files(server, tool):
    """Put back what an earlier call may have edited or closed, and return the values to use."""
    server.put("a.pdf", fixtures.build("ruled-table.pdf"))
    server.put("a.docx", seeds.word_document())
    server.put("a.xlsx", seeds.workbook())
    server.put("a.md", b"# Tides\n\nThe office records every tide.\n")
    if not tool.startswith("pdf_"):
        return FITTING.get(tool, {"filePath": ("a.pdf", "a.docx", "a.xlsx", "a.md")})
    opened = server.call("pdf_open", source="a.pdf").structured_content["data"]
    ids = {key: [opened[key]] for key in ("documentId", "extractionFingerprint", "sourceId")}
    return ids | {"source": ["a.pdf"]}


@pytest.mark.parametrize("tool", [name for names in GROUPS.values() for name in names])
@examples(15, shrink=False)
@given(data=st.data())
def test_tool(server, schemas, tool, data):
    arguments = data.draw(value_for(schemas[tool], sound_files(server, tool)))
    with kept_if_failing(f"{tool}.json", json.dumps(arguments).encode()):
        result = server.call(tool, **arguments)
        event(code_of(result) or "success")
        assert text_of(result)
        assert code_of(result) not in MISLEADING, text_of(result)


def test_the_smallest_summary_of_a_file_without_headings(server):
    sound_files(server, "read-doc")

    assert "a.pdf" in server.text("read-doc", filePath="a.pdf", maxBytes=500)


def test_a_box_too_thin_to_draw_is_called_empty(server):
    ids = {key: values[0] for key, values in sound_files(server, "pdf_open").items()}

    result = server.call("pdf_render_page", **ids, page=1, bbox=[0, 0, 1e-300, 1])

    assert "holds no part of the page" in text_of(result)


@pytest.mark.parametrize(
    ("path", "cause"), [("a.pdf/b.md", "a.pdf is a file"), (f"docs/{'a' * 300}.md", "longer than")]
)
def test_a_path_that_no_disk_would_take_is_named_as_the_cause(server, path, cause):
    sound_files(server, "create-markdown")

    result = server.call("create-markdown", title="Neap tides", content="Ebb", outputPath=path)

    assert code_of(result) == "invalid_arguments" and cause in text_of(result)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("query-tables", {"sources": [{"name": "t", "anchor": "a.xlsx#Q3"}]}),
        ("search-docs", {"path": "a.xlsx", "query": "units"}),
        ("read-doc", {"filePath": "a.xlsx", "mode": "indepth"}),
    ],
)
def test_any_reply_size_may_be_asked_for(server, tool, arguments):
    sound_files(server, tool)

    assert "Units" in server.text(tool, **arguments, maxBytes=10**400)
