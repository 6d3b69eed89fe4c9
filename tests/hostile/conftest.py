import pytest

from fixtures.parts import WINDS, prose
from tests.support.driver import driving


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """A server on which only sizes are tight, so that a busy machine changes no outcome."""
    root = tmp_path_factory.mktemp("hostile") / "root"
    with driving(root, max_decompressed_bytes=2**24, effort="fast", ocr_policy="off") as driver:
        yield driver


@pytest.fixture(scope="module")
def hasty(tmp_path_factory):
    """A server with short deadlines. A sound page of these files takes a hundredth of one."""
    root = tmp_path_factory.mktemp("hostile") / "root"
    deadlines = {"page_timeout_ms": 1500, "slow_page_timeout_ms": 2500}
    with driving(root, effort="fast", ocr_policy="off", **deadlines) as driver:
        yield driver


@pytest.fixture(autouse=True)
def next_call_is_served(request):
    """After every test, its server reads a file that it has never seen."""
    servers = [
        request.getfixturevalue(n) for n in ("patient", "hasty") if n in request.fixturenames
    ]
    yield
    for server in servers:
        name = server.put("next.pdf", bytes(prose(WINDS, request.node.name).pdf))
        assert WINDS in server.text("read-doc", filePath=name, mode="indepth")
