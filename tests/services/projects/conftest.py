import pytest

from tests.services.projects.support import open_project


@pytest.fixture
def root(tmp_path):
    folder = (tmp_path / "project").resolve()
    folder.mkdir()
    return folder


@pytest.fixture
def project(root):
    return open_project(root)
