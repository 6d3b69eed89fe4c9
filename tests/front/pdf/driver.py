"""Calls the `pdf_*` tools as a client does, checking what holds for every reply."""

import json

import jsonschema
import pytest
from mcp import MCPError

import fixtures
from quire_front.catalog import load_tool

RESERVE_BYTES = 1024
_VALIDATORS = {}


def with_files(folder, *names):
    for name in names:
        (folder / name).write_bytes(fixtures.build(name))
    return folder


def ref_of(envelope):
    return {key: envelope[key] for key in ("documentId", "extractionFingerprint")}


def wire_bytes(result):
    keys = {"content", "structured_content", "is_error"}
    return len(result.model_dump_json(by_alias=True, exclude_none=True, include=keys).encode())


async def result_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    envelope = result.structured_content
    assert len(result.content[0].text) <= 2048
    assert json.loads(result.content[0].text)["operation"] == tool
    if result.is_error:  # The client checks only the others.
        if tool not in _VALIDATORS:
            _VALIDATORS[tool] = jsonschema.Draft7Validator(load_tool(tool).output_schema())
        _VALIDATORS[tool].validate(envelope)
    if budget := envelope["budget"]:
        usage, allowed = budget["usage"], budget["configured"]
        assert wire_bytes(result) + RESERVE_BYTES <= usage["responseBytes"]
        assert all(usage[key] <= allowed[key] for key in usage.keys() & allowed.keys())
    return result


async def ok(client, tool, **arguments):
    result = await result_of(client, tool, **arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def error(client, tool, **arguments):
    result = await result_of(client, tool, **arguments)
    assert result.is_error, result.content[0].text
    return result.structured_content["data"]["error"]["code"]


async def chain(client, tool, repeated, **first):
    """Follow a cursor to its end."""
    replies = [await ok(client, tool, **repeated, **first)]
    while cursor := replies[-1]["nextCursor"]:
        assert not replies[-1]["completion"]["resultComplete"]
        assert len(replies) < 500
        replies.append(await ok(client, tool, **repeated, cursor=cursor))
    assert replies[-1]["completion"]["resultComplete"]
    return replies


async def resource(client, uri):
    return (await client.read_resource(uri)).contents[0]


async def resource_error(client, uri):
    with pytest.raises(MCPError) as caught:
        await client.read_resource(uri)
    return caught.value.error.data["code"]
