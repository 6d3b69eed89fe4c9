import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from quire_services.documents import Document
from quire_services.search.folder import intake
from quire_services.search.folder.open_shards import MAX_SMALL_SHARDS
from quire_services.search.folder.reading import Reader
from quire_services.search.folder.service import SearchService
from tests.services.search.documents import FILLER, anchors, connect, pdf_of, search

pytestmark = pytest.mark.anyio


@pytest.fixture
def root(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf_of(FILLER, "The walrus sleeps."))
    (tmp_path / "b.txt").write_text("A walrus and a quokka.")
    return tmp_path


@pytest.fixture
def files_read(monkeypatch):
    names, read_text = [], Reader.read_text

    async def spy(self, progress, **options):
        names.append(progress.file.path.name)
        await read_text(self, progress, **options)

    monkeypatch.setattr(Reader, "read_text", spy)
    return names


def cache_files(root):
    return sorted(path for path in Path(f"{root}-cache").rglob("*") if path.is_file())


def shards(root):
    return [path for path in cache_files(root) if path.name == "index"]


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    if content:
        content[len(content) // 2] ^= 1
        path.write_bytes(content)


async def housekeeping(client):
    await client.services.shared(SearchService)._housekeeping


async def test_other_servers_reuse_the_index_within_their_own_policy(root, files_read):
    async with connect(root) as first:
        reply = await search(first, "walrus")
        async with connect(root) as second:
            assert await search(second, "walrus") == reply
        async with connect(root, deny_roots=(str(root / "b.txt"),)) as restricted:
            assert anchors(await search(restricted, "walrus quokka")) == ["a.pdf#p2"]

    assert sorted(files_read) == ["a.pdf", "b.txt"]


async def test_servers_that_index_at_once_agree(root):
    async with connect(root) as first, connect(root) as second:
        replies = await asyncio.gather(*(search(it, "walrus") for it in (first, second, first)))
    async with connect(root) as third:
        replies.append(await search(third, "walrus"))

    assert len(set(replies)) == 1
    assert len(anchors(replies[0])) == 2


@pytest.mark.parametrize("damaged", [shards, cache_files])
async def test_flipped_bits_change_no_answer(root, damaged):
    async with connect(root) as running:
        reply = await search(running, "walrus")
        assert shards(root)
        for path in damaged(root):
            flip_a_bit(path)

        async with connect(root) as restarted:
            assert await search(restarted, "walrus") == reply
        assert await search(running, "walrus") == reply


@pytest.mark.skipif(sys.platform == "win32", reason="open lock files cannot be deleted")
async def test_the_cache_may_be_deleted_while_running(root):
    async with connect(root) as client:
        reply = await search(client, "walrus")
        shutil.rmtree(f"{root}-cache")

        assert await search(client, "walrus") == reply
        (root / "c.txt").write_text("A dugong.")
        assert anchors(await search(client, "dugong")) == ["c.txt#b1"]


async def test_indexing_resumes_where_it_stopped(tmp_path, monkeypatch):
    (tmp_path / "a.pdf").write_bytes(pdf_of(*(f"walrus {number}" for number in range(6))))
    monkeypatch.setattr(intake, "FULL_SHARD_LEAVES", 2)
    async with connect(tmp_path, workers=1) as client:
        reply = await search(client, "walrus", limit=9)
    shards(tmp_path)[0].unlink()  # As if the server had been killed before it was written.
    asked, read_plain_text = [], Document.read_plain_text

    async def spy(self, numbers, *arguments, **options):
        asked.extend(numbers)
        await read_plain_text(self, numbers, *arguments, **options)

    monkeypatch.setattr(Document, "read_plain_text", spy)
    async with connect(tmp_path) as client:
        assert await search(client, "walrus", limit=9) == reply

    assert len(asked) == 2


async def test_small_shards_are_merged(tmp_path):
    async with connect(tmp_path) as client:
        for number in range(MAX_SMALL_SHARDS):
            (tmp_path / f"{number}.txt").write_text(f"walrus {number}")
            reply = await search(client, "walrus", limit=20)
            await housekeeping(client)

        assert len(shards(tmp_path)) == 1
        assert await search(client, "walrus", limit=20) == reply


async def test_a_deleted_files_text_expires_from_a_shard_in_use(root):
    async with connect(root) as client:
        await search(client, "walrus")
        assert b"quokka" in shards(root)[0].read_bytes()
        (root / "b.txt").unlink()
        held = client.services.shared(SearchService)._shards
        [wanted] = [key for it in held._open.values() for key in it.keys if key.endswith("pdf")]

        held.tidy({wanted}, unwanted_before=float("inf"))

        assert [b"quokka" in path.read_bytes() for path in shards(root)] == [False]
        assert anchors(await search(client, "walrus")) == ["a.pdf#p2"]


@pytest.mark.parametrize("mode", ["ephemeral", "none"])
async def test_only_the_persistent_mode_touches_the_cache(root, mode, files_read):
    async with connect(root, cache_mode=mode) as client:
        assert len(anchors(await search(client, "walrus"))) == 2
        held = client.services.shared(SearchService)._shards
        async with asyncio.timeout(30):
            while mode == "none" and held._open:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        assert len(anchors(await search(client, "walrus"))) == 2

    assert not cache_files(root)
    assert len(files_read) == (4 if mode == "none" else 2)


async def test_a_tiny_cache_still_answers_and_stays_within_its_limit(root):
    async with connect(root, cache_max_bytes=1000) as client:
        for _ in range(2):
            assert len(anchors(await search(client, "walrus"))) == 2

    assert sum(path.stat().st_size for path in cache_files(root)) <= 1000


BUILDING = """
from concurrent.futures import ThreadPoolExecutor
import psutil
from quire_services.search.text_index import Row, TextIndex

def size_after_building(_):
    TextIndex.build([Row("The tide turns.")])
    return psutil.Process().memory_info().rss

first = size_after_building(0)
print(max(ThreadPoolExecutor(1).map(size_after_building, range(40))) - first)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="glibc's heaps")
def test_building_indexes_leaves_no_memory_behind():
    command = [sys.executable, "-c", BUILDING]
    # The tests' environment is a worker's, which limits the heaps.
    grown = subprocess.run(command, capture_output=True, check=True, env={})
    assert int(grown.stdout) < 25_000_000
