import os

import pytest

from tests.support.driver import driving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server whose home folder is its own, and for which no name resolves."""
    folder = tmp_path_factory.mktemp("fuzz")
    limits = {"page_timeout_ms": 10_000, "slow_page_timeout_ms": 15_000, "workers": 1}
    start = os.environ.get("QUIRE_WORKER_START", "auto")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        patch.setenv("USERPROFILE", str(folder))
        with driving(folder / "root", ocr_policy="off", worker_start=start, **limits) as driver:
            yield driver
