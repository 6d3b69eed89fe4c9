"""A page is the same in any order, interval and worker."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quire_services.runtime import running_services
from tests.front.pdf.driver import with_files
from tests.support.servers import settings_for

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
async def library(tmp_path_factory):
    root = with_files(tmp_path_factory.mktemp("pdfs"), "sample-report.pdf")
    async with running_services(settings_for(root, cache_mode="none")) as services:
        yield services.library


async def extract(library, *intervals):
    async with library.open(await library.locate("sample-report.pdf")) as document:
        assert not document.extracted
        for interval in intervals:
            await document.ensure(interval)
        pages = await document.load(document.all_parts)
    await library.settled(document.ref)
    return pages


@pytest.fixture(scope="module")
async def in_one_go(library):
    return await extract(library, range(1, 7))


@settings(max_examples=12)
@given(order=st.permutations(range(1, 7)), cut=st.integers(0, 6))
async def test_extraction_order_does_not_change_a_page(library, in_one_go, order, cut):
    assert await extract(library, order[:cut], order[cut:]) == in_one_go
