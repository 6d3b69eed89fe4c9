import base64

import pytest

import fixtures
from tests.bridges.endpoint import AUTH, answering, signed
from tests.support.servers import connect, text_of

pytestmark = pytest.mark.anyio


async def test_a_remote_scan_is_read_by_the_cloud_and_the_reply_says_so(server, tmp_path):
    envelope = {"data": base64.b64encode(fixtures.build("scan.pdf")).decode(), "filename": "a.pdf"}
    completion = {"choices": [{"message": {"content": "Words from the cloud"}}]}
    server.respond = lambda e: answering(envelope if e.command == "GET" else completion)(e)
    settings = {"vision_api_key": "key-5ecret", "vision_base_url": server.url, "ocr_policy": "off"}

    async with connect(tmp_path, allow_hosts=(server.host,), **settings) as client:
        source = {"url": signed(server), "authHeader": AUTH}
        text = text_of(await client.call_tool("read-doc", source | {"mode": "indepth"}))
        server.respond = answering(b"spent", 404)
        spent = await client.call_tool("read-doc", source)

    assert "Words from the cloud" in text
    assert "were sent to 127.0.0.1" in text
    assert "5ecret" not in text
    assert spent.is_error
    assert "read-doc fetch failed: HTTP 404 spent" in text_of(spent)
