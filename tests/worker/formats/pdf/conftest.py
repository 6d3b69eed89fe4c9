from functools import partial

import pytest

from tests.worker.formats.pdf.reading import Opened


@pytest.fixture
def opened(tmp_path):
    return partial(Opened, tmp_path)
