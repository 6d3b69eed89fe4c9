import pytest

from tests.support.servers import connect


@pytest.fixture(scope="module")
async def client(tmp_path_factory):
    root = tmp_path_factory.mktemp("project").resolve()
    async with connect(root) as client:
        client.root = root
        yield client
