import base64
import json
from pathlib import Path

import pytest

from quire_services.bridges import upload as bridge
from tests.services.bridges.endpoint import AUTH, answering, echoing, services_for, signed
from tests.support.servers import connect, json_of

pytestmark = pytest.mark.anyio


@pytest.fixture
async def upload(server, tmp_path):
    async with services_for(server, tmp_path, write_doc_max_bytes=100) as services:

        async def upload(respond, data=b"# Notes", auth=AUTH):
            server.respond = respond
            return await bridge.upload(services, Path("a.md"), data, signed(server), auth, None)

        yield upload


async def test_a_created_file_is_uploaded_and_a_failure_keeps_it(server, tmp_path):
    attachment = {"id": "a1", "content": "https://files.example/a1"}
    arguments = {
        "sheets": [{"name": "Stock", "data": [["Item"]]}],
        "clientHint": "interactive",
        "uploadUrl": signed(server),
        "uploadFilename": "../stock list.xlsx",
    }
    async with connect(tmp_path, tools="authoring", allow_hosts=(server.host,)) as client:

        async def create(respond, **more):
            server.respond = respond
            return json_of(await client.call_tool("create-excel", arguments | more))

        sent = await create(answering({"attachment": attachment}, 201), uploadAuthHeader=AUTH)
        spent = await create(answering(b"spent", 404), uploadAuthHeader=AUTH)
        half = await create(None)
        await create(None, uploadAuthHeader=AUTH, dryRun=True)

    request, _ = server.requests
    content = Path(sent["filePath"]).read_bytes()  # noqa: ASYNC240
    assert json.loads(request.body) == {
        "data": base64.b64encode(content).decode(),
        "filename": "stock list.xlsx",
        "mimeType": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "size": len(content),
    }
    assert (request.headers["Authorization"], request.headers["Content-Type"]) == (
        AUTH,
        "application/json",
    )
    keys = ("success", "uploaded", "uploadAttachment", "uploadStatus", "uploadError")
    assert [sent[key] for key in keys] == [True, True, attachment, 201, None]
    assert [spent[key] for key in keys] == [
        True,
        False,
        None,
        None,
        "upload failed: HTTP 404 spent",
    ]
    assert sent["message"] == f"Created and uploaded: {sent['filePath']} → {attachment['content']}"
    assert (
        spent["message"] == f"Created locally at {spent['filePath']}; upload failed: HTTP 404 spent"
    )
    assert half["uploadError"] == "uploadUrl and uploadAuthHeader must be provided together"
    assert len(list(tmp_path.glob("docs/*.xlsx"))) == 3


@pytest.mark.parametrize(
    ("body", "receipt", "destination"),
    [
        ({"id": 7}, {"id": 7}, "7"),
        (b"thanks", None, "remote endpoint"),
        ([1], [1], "remote endpoint"),
    ],
)
async def test_any_2xx_is_a_success(upload, body, receipt, destination):
    outcome = await upload(answering(body))

    assert (outcome.uploaded, outcome.upload_attachment, outcome.destination) == (
        True,
        receipt,
        destination,
    )


@pytest.mark.parametrize(
    ("respond", "cause"),
    [(echoing(401), "HTTP 401"), (answering(b"", 307, Location="/b"), "redirect")],
)
async def test_a_refusal_is_reported_once_without_secrets(upload, server, respond, cause):
    outcome = await upload(respond)

    assert cause in outcome.upload_error
    assert "5ecret" not in outcome.upload_error
    assert len(server.requests) == 1


async def test_size_and_header_are_checked_before_anything_is_sent(upload, server):
    large, smuggled = await upload(None, b"x" * 101), await upload(None, auth="a\nX-Admin: yes")

    assert "WRITE_DOC_MAX_BYTES" in large.upload_error
    assert "one line" in smuggled.upload_error
    assert not server.requests
