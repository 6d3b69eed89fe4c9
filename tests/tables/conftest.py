import pytest

from tests.support.driver import driving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driving(tmp_path_factory.mktemp("tables") / "root", slow_page_timeout_ms=8000) as driver:
        driver.query = lambda *anchors, **more: driver.text(
            "query-tables", sources=[{"name": "t", "anchor": it} for it in anchors], **more
        )
        yield driver
