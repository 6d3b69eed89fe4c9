import base64
import hashlib
import io
import json

import pytest
from PIL import Image

from quire_front.catalog import GROUPS, PDF_DECOMPILER
from tests.front.pdf.driver import (
    chain,
    error,
    ok,
    ref_of,
    resource,
    resource_error,
    result_of,
    with_files,
)
from tests.support.servers import connect

pytestmark = pytest.mark.anyio

ROOMY = {"estimatedTokens": 32_000}


@pytest.fixture(scope="module")
async def client(tmp_path_factory):
    names = ("sample-report.pdf", "comments.pdf", "links.pdf", "lists.pdf", "hidden-white.pdf")
    root = with_files(tmp_path_factory.mktemp("pdfs"), *names)
    async with connect(root, PDF_DECOMPILER, effort="fast") as connected:
        connected.root = root
        yield connected


@pytest.fixture(scope="module")
async def ref(client):
    return ref_of(await ok(client, "pdf_open", source="sample-report.pdf"))


async def elements_of(client, ref, **arguments):
    replies = await chain(client, "pdf_get_pages", ref, **{"budget": ROOMY} | arguments)
    return [element for reply in replies for element in reply["data"]["elements"]]


async def test_the_old_server_lists_its_seven_tools_and_two_templates(client):
    tools = (await client.list_tools()).tools

    assert tuple(tool.name for tool in tools) == GROUPS["pdf"]
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["pdf_close"]
    assert len((await client.list_resource_templates()).resource_templates) == 2
    assert (await client.list_resources()).resources == []


async def test_info_describes_every_page_and_element(client, ref):
    info = (await ok(client, "pdf_document_info", **ref))["data"]
    elements = await elements_of(client, ref, mode="fidelity")
    digest = hashlib.sha256((client.root / "sample-report.pdf").read_bytes()).hexdigest()

    assert (info["documentId"], info["totalPages"], info["partial"]) == (f"doc_{digest}", 6, None)
    assert sorted(i for page in info["pages"] for i in page["elementIds"]) == sorted(
        e["id"] for e in elements
    )
    assert sum(info["counts"].values()) == len(elements)
    assert info["outline"][0]["page"] >= 1
    assert [
        p["number"]
        for p in (await ok(client, "pdf_document_info", **ref, pages=[2, {"start": 6}]))["data"][
            "pages"
        ]
    ] == [2, 6]


async def test_info_is_cut_at_its_cap_and_continues(client, ref, monkeypatch):
    monkeypatch.setattr("quire_front.tools.pdf_document_info.UNBUDGETED_MAX_BYTES", 6500)
    replies = await chain(client, "pdf_document_info", ref)

    assert [page["number"] for r in replies for page in r["data"]["pages"]] == [1, 2, 3, 4, 5, 6]
    assert replies[0]["omissions"][0]["reason"] == "response_bytes"
    assert (
        await error(client, "pdf_document_info", **ref, cursor=replies[0]["nextCursor"], pages=[1])
        == "changed_cursor_arguments"
    )


async def test_pages_take_turns_in_the_order_asked(client, ref):
    reply = await ok(
        client,
        "pdf_get_pages",
        **ref,
        pages=[3],
        pageRanges=[{"start": 2, "end": 3}],
        budget={"textBlocks": 4},
    )
    order = [(e["page"], e["readingOrder"]) for e in reply["data"]["elements"]]

    assert (reply["data"]["pages"], order) == ([3, 2], [(3, 0), (2, 0), (3, 1), (2, 1)])
    assert reply["citations"] == [element["citation"] for element in reply["data"]["elements"]]


async def test_modes_and_filters(client, ref):
    async def types(**arguments):
        return {
            element["type"] for element in await elements_of(client, ref, pages=[5], **arguments)
        }

    assert "figure" not in await types(mode="text")
    assert "figure" in await types(mode="balanced")
    assert "figure" in await types(mode="text", includeElementTypes=["figure"])
    assert "figure" not in await types(
        includeElementTypes=["figure"], excludeElementTypes=["figure"]
    )


async def test_bad_page_selections(client, ref):
    assert await error(client, "pdf_get_pages", **ref, pages=[7]) == "page_unavailable"
    assert (
        await error(client, "pdf_get_pages", **ref, pageRanges=[{"start": 3, "end": 2}])
        == "invalid_page_range"
    )
    assert await error(client, "pdf_get_pages", **ref, pages=[0]) == "invalid_arguments"
    assert (
        await error(client, "pdf_get_pages", **ref, budget={"responseBytes": 100})
        == "response_budget_exceeded"
    )


async def test_a_cursor_replays_and_refuses_other_arguments_or_tools(client, ref):
    cursor = (await ok(client, "pdf_get_pages", **ref, pages=[2], budget={"textBlocks": 1}))[
        "nextCursor"
    ]
    once = await ok(client, "pdf_get_pages", **ref, cursor=cursor)
    again = await ok(client, "pdf_get_pages", **ref, cursor=cursor, pages=[2], mode="balanced")

    assert once["data"] == again["data"]
    assert (
        await error(client, "pdf_get_pages", **ref, cursor=cursor, pages=[3])
        == "changed_cursor_arguments"
    )
    assert await error(client, "pdf_search", **ref, query="a", cursor=cursor) == "stale_cursor"


async def test_search_cites_and_pages_through_the_same_hits(client, ref):
    whole = await ok(client, "pdf_search", **ref, query="revenue million", budget=ROOMY)
    arguments = ref | {"query": "revenue million", "budget": {"pages": 1}}
    replies = await chain(client, "pdf_search", arguments)

    assert any(
        "480 million" in hit["snippet"] and hit["page"] == 2 for hit in whole["data"]["results"]
    )
    assert [hit for reply in replies for hit in reply["data"]["results"]] == whole["data"][
        "results"
    ]
    assert replies[0]["omissions"][0]["reason"] == "pages"
    changed = arguments | {"query": "other", "cursor": replies[0]["nextCursor"]}
    assert await error(client, "pdf_search", **changed) == "changed_cursor_arguments"


async def test_semantic_search_falls_back_with_a_warning(client, ref):
    reply = await ok(client, "pdf_search", **ref, query="revenue", strategy="hybrid")

    assert reply["data"]["strategy"] == "hybrid" and reply["data"]["results"]
    assert [warning["code"] for warning in reply["warnings"]] == ["semantic_disabled"]


async def test_a_table_comes_in_slices_under_its_header(client, ref):
    whole = (await ok(client, "pdf_get_element", **ref, elementId="table:4:1", budget=ROOMY))[
        "data"
    ]
    rows = whole["element"]["rows"]
    selection = {"rowStart": 2, "columnEnd": 2}
    arguments = ref | {
        "elementId": "table:4:1",
        "tableSelection": selection,
        "budget": {"responseBytes": 6000},
    }
    parts = [reply["data"] for reply in await chain(client, "pdf_get_element", arguments)]

    assert not whole["tableSelection"]["partial"] and len(parts) > 1
    assert {tuple(part["element"]["rows"][0]) for part in parts} == {tuple(rows[0][:2])}
    assert {tuple(part["tableSelection"]["contextRows"]) for part in parts} == {(1,)}
    assert [row for part in parts for row in part["element"]["rows"][1:]] == [
        row[:2] for row in rows[1:]
    ]


async def test_the_slices_of_a_whole_table_add_up_to_it(client, ref):
    table = ref | {"elementId": "table:4:1"}
    whole = (await ok(client, "pdf_get_element", **table, budget=ROOMY))["data"]["element"]
    parts = await chain(client, "pdf_get_element", table | {"budget": {"responseBytes": 7000}})

    assert len(parts) > 1
    assert [row for part in parts for row in part["data"]["element"]["rows"]] == whole["rows"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"elementId": "table:4:9"}, "stale_reference"),
        ({"elementId": "nonsense"}, "stale_reference"),
        ({"elementId": "table:4:1", "tableSelection": {"rowEnd": 999}}, "INVALID_TABLE_SELECTION"),
        (
            {"elementId": "table:4:1", "tableSelection": {"rowStart": 3, "rowEnd": 2}},
            "INVALID_TABLE_SELECTION",
        ),
        ({"elementId": "block:1:1", "tableSelection": {}}, "TABLE_SELECTION_NOT_APPLICABLE"),
        ({"elementId": "table:4:1", "budget": {"tables": 0}}, "budget_exhausted"),
    ],
)
async def test_bad_element_requests(client, ref, arguments, code):
    assert await error(client, "pdf_get_element", **ref, **arguments) == code


async def test_markdown_previews_a_table_and_the_export_holds_it_whole(client, ref):
    data = (await ok(client, "pdf_get_pages", **ref, pages=[4], outputFormat="markdown"))["data"]
    export = await resource(client, data["resourceUris"][0])
    status = (await ok(client, "pdf_document_info", **ref))["data"]["exports"]["markdown"]

    assert data["markdown"].startswith('<!-- pdf-decompiler page=4 -->\n<a id="page-4"></a>\n\n')
    assert "[Full table: table:4:1; " in data["markdown"] and "[Full table" not in export.text
    assert export.text.count("<!-- pdf-decompiler page=") == 6
    assert status == {"status": "ready", "resourceUri": data["resourceUris"][0]}
    stale = status["resourceUri"].replace("/markdown/1/", "/markdown/2/")
    assert await resource_error(client, stale) == "stale_markdown_resource"


async def test_a_render_is_a_link_unless_inline_fits(client, ref):
    linked = await result_of(client, "pdf_render_page", **ref, page=1)
    data = linked.structured_content["data"]
    picture = base64.b64decode((await resource(client, data["uri"])).blob)
    inline = {"page": 1, "imageDelivery": "inline"}
    small = await result_of(
        client, "pdf_render_page", **ref, **inline, bbox=[0, 0, 200, 100], maxDimension=64
    )
    large = await result_of(
        client, "pdf_render_page", **ref, **inline, budget={"estimatedTokens": 2000}
    )

    assert (linked.content[1].type, data["height"]) == ("resource_link", 1200)
    assert hashlib.sha256(picture).hexdigest() == data["sha256"]
    assert linked.structured_content["diagnostics"] == {"enforcement": data["enforcement"]}
    assert Image.open(io.BytesIO(base64.b64decode(small.content[1].data))).size == (64, 32)
    assert (large.content[1].type, large.structured_content["data"]) == ("resource_link", data)
    assert large.structured_content["warnings"][0]["code"] == "inline_image_omitted"
    assert (
        await error(client, "pdf_render_page", **ref, page=1, budget={"renderedPages": 0})
        == "budget_exhausted"
    )


async def test_a_figure_is_drawn_at_its_stated_size(client, ref):
    asset = (await ok(client, "pdf_get_element", **ref, elementId="figure:5:1"))["data"]["element"][
        "asset"
    ]
    picture = Image.open(io.BytesIO(base64.b64decode((await resource(client, asset["uri"])).blob)))
    canonical = json.loads(
        (await resource(client, asset["uri"].replace("/asset/", "/canonical/"))).text
    )

    assert picture.size == (asset["width"], asset["height"])
    assert asset in canonical["assets"]
    assert await resource_error(client, asset["uri"] + "9") == "missing_asset"
    assert await resource_error(client, asset["uri"] + "/../x") == "invalid_resource_uri"


@pytest.mark.parametrize(("name", "kind"), [("comments.pdf", "annotation"), ("links.pdf", "link")])
async def test_annotations_and_links_have_their_provenance(client, name, kind):
    ref = ref_of(await ok(client, "pdf_open", source=name))
    found = [element for element in await elements_of(client, ref) if element["type"] == kind]
    markdown = (await ok(client, "pdf_get_pages", **ref, outputFormat="markdown"))["data"][
        "markdown"
    ]

    assert {element["provenance"]["backend"] for element in found} == {"pymupdf"}
    assert all(f"element={element['id']} -->" in markdown for element in found)


async def test_list_items_know_their_list(client):
    ref = ref_of(await ok(client, "pdf_open", source="lists.pdf"))
    items = [e for e in await elements_of(client, ref) if e["listKind"] == "ordered"]

    assert [(item["listStart"], item["listOrdinal"]) for item in items[:2]] == [(1, 1), (1, 2)]


async def test_hidden_text_is_warned_of(client):
    opened = await ok(client, "pdf_open", source="hidden-white.pdf")

    assert [(warning["code"], warning["page"]) for warning in opened["warnings"]] == [
        ("hidden_text", 1)
    ]
