"""What real clients need of a server, as rules over all the tools that each covers."""

import asyncio
import base64
import json
import random
import re
import subprocess
import sys

import jsonschema
import pymupdf
import pytest

from quire_front.arguments import parse_arguments
from quire_front.catalog import GROUPS, load_tool
from quire_front.schemas import input_schema
from tests.front.clients.tour import MEMO, REPORT, TOUR, UNFINISHED, finished, furnish, take_tour
from tests.support.servers import connect, text_of

pytestmark = pytest.mark.anyio

NAMES = [name for names in GROUPS.values() for name in names]
READING_STOPS = [stop for stop in TOUR if stop.tool in GROUPS["reading"]]
CLIENT_TIMEOUT_SECONDS = 60
CURSOR = re.compile(r'cursor: "([^"]+)"')
LONG_READS = {
    "search-docs": ({"query": "harbour", "path": "logs", "limit": 100}, 6000),
    "read-doc": ({"filePath": "logs/0.md", "mode": "indepth"}, 24_000),
}


def as_strings(arguments):
    return {k: v if isinstance(v, str) else json.dumps(v) for k, v in arguments.items()}


@pytest.fixture(scope="module")
async def client(tmp_path_factory, anyio_backend):
    root = furnish(tmp_path_factory.mktemp("rules"))
    (root / "logs").mkdir()
    for number in range(30):
        days = range(20 if number else 900)
        log = "\n\n".join(f"Ship {number} left the harbour café ⚓ on day {day}." for day in days)
        (root / "logs" / f"{number}.md").write_text(log, "utf-8")
    async with connect(root, effort="fast") as connected:
        connected.root = root
        yield connected


@pytest.fixture(scope="module")
async def results(client):
    """Every tool's result, from a client that sends each argument as a string."""
    return await take_tour(client, as_strings)


@pytest.fixture(scope="module")
async def listed(client):
    return (await client.list_tools()).tools


# Some clients show the model only `structuredContent`, and others drop it.


async def test_replies_are_text_only(results, listed):
    for tool in listed:
        if tool.name not in GROUPS["pdf"]:
            result = results[tool.name]
            kinds = ["text", "image"] if tool.name == "view-page" else ["text"]
            assert [block.type for block in result.content] == kinds
            assert result.structured_content is tool.output_schema is None


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("search-docs", {"query": "a", "path": "gone"}, "source_not_found"),
        ("read-doc", {"filePath": "../outside.pdf"}, "path_denied"),
        ("view-page", {"filePath": REPORT, "page": 99}, "page_unavailable"),
        ("verify-quotes", {"quotes": []}, "invalid_arguments"),
    ],
)
async def test_an_error_is_text_with_a_cause_a_remedy_and_a_code(client, tool, arguments, code):
    result = await client.call_tool(tool, arguments)

    assert result.is_error and result.structured_content is None
    assert re.fullmatch(rf"Error: .+[.:] .+\. \[{code}\]", text_of(result))


@pytest.mark.parametrize("name", NAMES)
async def test_a_wrong_argument_is_named(client, name):
    (_, arguments, _) = next(stop for stop in TOUR if stop.tool == name)
    key = next(iter(arguments), "category")

    result = await client.call_tool(name, arguments | {key: [[[True]]]})

    assert result.is_error and key in text_of(result) and "invalid_arguments" in text_of(result)


# Clients cut or refuse long replies.


@pytest.mark.parametrize("max_bytes", [None, 2000])
@pytest.mark.parametrize("tool", LONG_READS)
async def test_a_cut_reply_fits_and_says_at_both_ends_how_to_go_on(client, tool, max_bytes):
    arguments, default = LONG_READS[tool]
    arguments, limit = arguments | {"maxBytes": max_bytes}, max_bytes or default

    text = text_of(await finished(client, tool, arguments))

    assert limit / 2 < len(text.encode()) <= limit
    (at_top,), (at_end,) = CURSOR.findall(text[:500]), CURSOR.findall(text[-500:])
    assert at_top == at_end and len(at_top) <= 80
    following = await client.call_tool(tool, arguments | {"cursor": at_top})
    assert not following.is_error and text_of(following) != text


async def test_the_operator_sets_the_default_sizes(client):
    async with connect(client.root, search_max_bytes=1500, read_max_bytes=1500) as small:
        for tool, (arguments, _) in LONG_READS.items():
            assert 750 < len(text_of(await finished(small, tool, arguments)).encode()) <= 1500


async def test_a_picture_that_will_not_compress_keeps_the_reply_under_a_megabyte(client):
    noise = pymupdf.Pixmap(pymupdf.csRGB, 1600, 1600, random.Random(0).randbytes(3 * 1600**2), 0)
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=800, height=800)
        page.insert_image(page.rect, stream=noise.tobytes("jpeg"))
        pdf.save(client.root / "noise.pdf")

    result = await client.call_tool("view-page", {"filePath": "noise.pdf", "page": 1})

    picture = pymupdf.Pixmap(base64.b64decode(result.content[1].data))
    assert len(result.model_dump_json()) < 1_000_000
    assert 800 <= picture.width <= 2000


# Calls die at 60 s, progress or not.


async def test_stalled_work_gets_an_answer_and_goes_on_behind_it(tmp_path):
    resumed, reporting = asyncio.Event(), set()

    async def ask(stop):
        async def on_progress(*_):
            reporting.add(stop.tool)

        return await client.call_tool(stop.tool, stop.arguments, progress_callback=on_progress)

    async def stalled(*arguments, **options):
        await resumed.wait()
        await stream(*arguments, **options)

    async with connect(furnish(tmp_path), effort="fast") as client:
        stream, client.services.pool.stream = client.services.pool.stream, stalled
        async with asyncio.timeout(CLIENT_TIMEOUT_SECONDS):
            early = await asyncio.gather(*map(ask, READING_STOPS))
        resumed.set()
        late = [await finished(client, stop.tool, stop.arguments) for stop in READING_STOPS]

    assert reporting == set(GROUPS["reading"])
    for stop, first, second in zip(READING_STOPS, early, late, strict=True):
        assert UNFINISHED.search(text_of(first)), stop.tool
        assert stop.words in second.model_dump_json(), stop.tool


def test_starting_and_listing_load_nothing_heavy():
    script = (
        "import sys, quire_front.cli.serve, quire_front.catalog as c\n"
        "[c.load_tool(name) for names in c.GROUPS.values() for name in names]\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"numpy", "onnxruntime", "pymupdf", "rapidfuzz", "tantivy"} & set(loaded)


# Arguments arrive in loose forms, and model APIs refuse some schemas.


async def test_json_strings_mean_what_they_spell(client, results):
    memo = text_of(await client.call_tool("read-doc", {"filePath": MEMO, "mode": "indepth"}))

    assert "# Summer" in memo and "|Sound|120|" in memo and "header: Draft" in memo
    assert '"text"' not in memo and "“text”" not in memo


@pytest.mark.parametrize("name", NAMES)
def test_every_argument_may_be_a_string_and_every_optional_one_null(name):
    kind = load_tool(name).arguments
    schema = input_schema(kind)
    required = {key: sample_of(schema["properties"][key]) for key in schema.get("required", ())}

    for key, field in schema["properties"].items():
        given = required | {key: sample_of(field)}
        expected = parse_arguments(given, kind)
        if {"type": "string"} not in field.get("anyOf", ()):  # There the tool reads the string.
            assert parse_arguments(as_strings(given), kind) == expected, key
        if key not in required:
            assert parse_arguments(required | {key: None}, kind) == parse_arguments(required, kind)
        if key not in required and ("enum" in field or field.get("type") in ("integer", "boolean")):
            assert parse_arguments(required | {key: ""}, kind) == parse_arguments(required, kind)


@pytest.mark.parametrize(
    ("name", "one_page"),
    [
        ("read-doc", "3"),
        ("pdf_open", [{"start": 3, "end": 3}]),
        ("pdf_document_info", [3]),
        ("pdf_search", [3]),
        ("pdf_get_pages", [3]),
    ],
)
@pytest.mark.parametrize("number", [3, "3"])
async def test_one_page_may_be_a_number(client, name, one_page, number):
    opened = (await client.call_tool("pdf_open", {"source": REPORT})).structured_content
    given = {key: opened[key] for key in ("documentId", "extractionFingerprint")}
    given = {"source": REPORT} if name == "pdf_open" else given | {"filePath": REPORT, "query": "a"}

    loose, exact = [await client.call_tool(name, given | {"pages": p}) for p in (number, one_page)]

    assert not loose.is_error, text_of(loose)
    assert text_of(loose) == text_of(exact) or name == "pdf_open"  # Each open has its own handle.


async def test_schemas_are_plain(listed):
    for tool in listed:
        schema = tool.input_schema
        jsonschema.Draft7Validator.check_schema(schema)
        assert schema["type"] == "object" and not {"anyOf", "oneOf", "allOf"} & set(schema)
        assert not re.search(r'"\$ref"|"\$defs"|"type": "null"', json.dumps(schema)), tool.name


async def test_the_tour_keeps_to_the_schemas(listed):
    for tool, stop in zip(listed, TOUR, strict=True):
        jsonschema.validate(stop.arguments, tool.input_schema | {"required": []})
        assert set(stop.arguments) <= set(tool.input_schema["properties"])


async def test_descriptions_fit(client, listed):
    shown = [
        t.model_dump(by_alias=True, include={"name", "description", "input_schema"}) for t in listed
    ]

    assert all(0 < len(tool.description) < 2048 for tool in listed)
    assert len(client.instructions) < 2048
    assert len(json.dumps(shown, separators=(",", ":"))) < 28_000


# Few clients follow resource links.


async def test_a_figure_can_be_seen_by_tool_calls_alone(client):
    figures = text_of(await client.call_tool("read-doc", {"filePath": REPORT, "only": "figures"}))
    place = re.search(r"\[(p\d+\.\d+)\]", figures)[1]
    opened = (await client.call_tool("pdf_open", {"source": REPORT})).structured_content
    reference = {key: opened[key] for key in ("documentId", "extractionFingerprint")}
    # As the tool's description advises.
    inline = {"page": 3, "imageDelivery": "inline", "format": "jpeg", "maxDimension": 800}
    inline["budget"] = {"estimatedTokens": 32000}

    viewed = await client.call_tool("view-page", {"anchor": f"{REPORT}#{place}"})
    rendered = await client.call_tool("pdf_render_page", reference | inline)

    assert viewed.content[1].type == rendered.content[1].type == "image"


def sample_of(schema):
    """Make a value that fits, with every property of an object filled in."""
    if "anyOf" in schema:
        return sample_of(schema["anyOf"][0])
    if "enum" in schema:
        return schema["enum"][-1]
    match schema.get("type"):
        case "object":
            return {key: sample_of(field) for key, field in schema.get("properties", {}).items()}
        case "array":
            return [sample_of(schema["items"])] * max(1, schema.get("minItems", 1))
        case "integer" | "number":
            return max(1, schema.get("minimum", 1))
        case "boolean":
            return True
    return ("doc_" if "doc_" in schema.get("pattern", "") else "") + "a" * 64
