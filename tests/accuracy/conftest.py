import pytest

from tests.support.driver import driving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driving(tmp_path_factory.mktemp("accuracy") / "root") as driver:
        yield driver
