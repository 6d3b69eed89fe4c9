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
from tests.support.driver import code_of, reference_of
from tests.support.servers import text_of

# The files are sound and the disk is well, so each of these would hide a fault of ours.
MISLEADING = ("malformed_document", "worker_crashed", "storage_failed", "PDF_MALFORMED_UNKNOWN")


@pytest.fixture(scope="module")
def schemas(server):
    return {
        tool.name: tool.input_schema for tool in server.portal.call(server.client.list_tools).tools
    }


@pytest.fixture
def known(server):
    server.put("a.pdf", fixtures.build("ruled-table.pdf"))
    server.put("a.docx", seeds.word_document())
    server.put("a.xlsx", seeds.workbook())
    server.put("a.md", b"# Tides\n\nThe office records every tide.\n")
    return reference_of(server.call("pdf_open", source="a.pdf"))


@pytest.mark.parametrize("tool", [name for names in GROUPS.values() for name in names])
@examples(25, shrink=False)
@given(data=st.data())
def test_tool(server, schemas, known, tool, data):
    arguments = data.draw(value_for(schemas[tool], known))
    with kept_if_failing(f"{tool}.json", json.dumps(arguments).encode()):
        result = server.call(tool, **arguments)
        event(code_of(result) or "success")
        assert text_of(result)
        assert code_of(result) not in MISLEADING, text_of(result)
