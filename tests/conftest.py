import os

import pytest
from hypothesis import HealthCheck, settings

from quire_limits.worker_environment import LIBRARY_SETTINGS
from tests.support.servers import connect

# Unit tests import the parsers directly, so they need a worker's library settings too.
os.environ.update(LIBRARY_SETTINGS)

settings.register_profile(
    "ci", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("ci")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def client(tmp_path_factory):
    root = tmp_path_factory.mktemp("project").resolve()
    async with connect(root) as client:
        client.root = root
        yield client
