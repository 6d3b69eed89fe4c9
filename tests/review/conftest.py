import json

import pytest

from tests.support.driver import driving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driving(tmp_path_factory.mktemp("review") / "root") as driver:
        driver.done = lambda tool, **arguments: json.loads(driver.text(tool, **arguments))
        driver.bytes = lambda name: (driver.root / name).read_bytes()
        yield driver
