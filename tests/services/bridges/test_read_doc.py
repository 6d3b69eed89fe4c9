import base64

import pytest

import fixtures
from quire_limits.settings_input import load_settings
from tests.services.bridges.endpoint import AUTH, answering, signed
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


async def read_scan(server, root, **settings):
    (root / "a.pdf").write_bytes(fixtures.build("scan.pdf"))
    cloud = {"vision_api_key": "k", "vision_base_url": server.url, "ocr_policy": "off"}
    async with connect(root, allow_hosts=(server.host,), **cloud, **settings) as client:
        return text_of(await client.call_tool("read-doc", {"filePath": "a.pdf", "pages": "1"}))


@pytest.mark.parametrize(("provider", "sent"), [("lm-studio", 0), ("ollama", 0), ("Z.AI", 1)])
async def test_only_the_cloud_provider_is_sent_pages(server, tmp_path, provider, sent):
    server.respond = answering({"choices": [{"message": {"content": "Words"}}]})
    chosen = load_settings({"VISION_PROVIDER": provider}).vision_provider

    text = await read_scan(server, tmp_path, vision_provider=chosen)

    assert len(server.requests) == text.count("were sent") == sent


@pytest.mark.parametrize(
    ("end", "content"),
    [("sensitive", None), ("network_error", "Half a"), ("model_context_window_exceeded", "Half a")],
)
async def test_a_page_that_was_broken_off_is_not_shown(server, tmp_path, end, content):
    choice = {"message": {"content": content}, "finish_reason": end}
    server.respond = answering({"choices": [choice]})

    text = await read_scan(server, tmp_path)

    assert f"stopped early ({end})" in text
    assert "Half a" not in text
