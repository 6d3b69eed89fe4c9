"""Every test that sends a page sets the base URL to the loopback server."""

import json
import threading

import pytest

import fixtures
from quire_limits.settings import Settings
from quire_limits.settings_input import load_settings
from quire_model.errors import QuireError
from quire_services.bridges.cloud_ocr import CloudOcr, base_url
from quire_services.documents.sources import source_of_bytes
from tests.services.bridges.endpoint import answering, echoing, services_for

pytestmark = pytest.mark.anyio

KEY = "my-api-key-5ecret"


def saying(text, **more):
    return answering({"choices": [{"message": {"content": text}, **more}]})


def mocked(server, root, **settings):
    return services_for(
        server, root, vision_api_key=KEY, vision_base_url=f"{server.url}/v4", **settings
    )


@pytest.fixture
def scan():
    return source_of_bytes("scan.pdf", fixtures.build("scan.pdf"))


async def test_a_page_is_sent_once_and_the_notice_says_so(server, tmp_path, scan):
    server.respond = saying("<|begin_of_box|>Invoice 17<|end_of_box|>", finish_reason="stop")
    async with mocked(server, tmp_path) as services:
        first = await services.shared(CloudOcr).read(scan, None, 1, 18)
        again = await services.shared(CloudOcr).read(scan, None, 1, 18)
        notice = services.shared(CloudOcr).notice([1])

    (request,) = server.requests
    body = json.loads(request.body)
    assert (request.path, request.headers["Authorization"]) == (
        "/v4/chat/completions",
        f"Bearer {KEY}",
    )
    assert (body["model"], body["stream"], body["max_tokens"]) == ("glm-4.6v", False, 32768)
    assert body["messages"][1]["content"][0]["image_url"]["url"].startswith(
        "data:image/jpeg;base64,"
    )
    assert first == again == "Invoice 17"
    assert "page 1 were sent to 127.0.0.1" in notice


async def test_failures_are_told_and_tried_again(server, tmp_path, scan):
    async with mocked(server, tmp_path) as services:
        cloud = services.shared(CloudOcr)
        server.respond = echoing(401)
        with pytest.raises(QuireError, match="failed for page 1: HTTP 401") as refused:
            await cloud.read(scan, None, 1, 18)
        server.respond = answering({})
        with pytest.raises(QuireError, match="holds no text"):
            await cloud.read(scan, None, 1, 18)
        server.respond = saying("Inv", finish_reason="length")
        assert "Cut short" in await cloud.read(scan, None, 1, 18)

    assert "5ecret" not in refused.value.message


async def test_a_slow_page_is_left_running_and_tables_are_asked_for_on_request(
    server, tmp_path, scan
):
    release = threading.Event()

    def respond(exchange):
        release.wait(30)
        saying("| a |" if b"Markdown table" in exchange.body else "Text")(exchange)

    server.respond = respond
    async with mocked(server, tmp_path, skip_table_extraction=False) as services:
        with pytest.raises(QuireError, match="still reading page 1"):
            await services.shared(CloudOcr).read(scan, None, 1, 0.01)
        release.set()
        late = await services.shared(CloudOcr).read(scan, None, 1, 18)

    assert late == "Text\n\n| a |"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "https://open.bigmodel.cn/api/paas/v4/"),
        ({"vision_mode": "zai"}, "https://api.z.ai/api/coding/paas/v4/"),
        ({"vision_mode": "Z", "vision_coding_plan": False}, "https://api.z.ai/api/paas/v4/"),
    ],
)
def test_the_default_address_is_spelled_from_the_mode(settings, expected):
    assert base_url(Settings(**settings)) == expected


def test_only_its_own_variables_turn_it_on():
    assert load_settings({"ANTHROPIC_AUTH_TOKEN": KEY}).vision_api_key is None
    assert load_settings({"ZAI_API_KEY": KEY}).vision_api_key == KEY
