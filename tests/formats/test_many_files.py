"""A folder of many small files gives the same answers however its workers are started."""

import io
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from quire_model.formats import FORMATS
from quire_services.conversion.document import ConvertRequest, convert_document
from quire_services.search.folder import indexer
from quire_services.search.folder.reading import MIN_PREPARED_PAGES
from tests.formats.samples import MAKERS
from tests.services.search.documents import pdf_of
from tests.support.driver import driving

ROWS = [row for row in FORMATS if not row.is_picture]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("many") / "root"
    root.mkdir()
    return root


@pytest.fixture(scope="module")
def samples(folder):
    for row in ROWS:
        (folder / f"sample{row.extensions[0]}").write_bytes(MAKERS[row.name].make())
    (folder / "second.pdf").write_bytes(pdf_of("Pears keep, and apples keep longer."))
    return sorted(path.name for path in folder.iterdir())


async def converted(library, name):
    output = io.BytesIO()
    await convert_document(library, await library.locate(name), ConvertRequest("json"), output)
    await library.close()
    return output.getvalue()


def held_by(worker):
    """psutil leaves out the files that are deleted already."""
    if sys.platform != "linux":
        return [file.path for file in worker.open_files()]
    return [os.path.realpath(link) for link in Path(f"/proc/{worker.pid}/fd").iterdir()]


def test_a_shared_worker_lets_go_of_each_document_and_gives_the_same_results(folder, samples):
    with driving(folder, effort="fast", workers=1) as server:
        alone = [server.portal.call(converted, server.services.library, it) for it in samples]
    strangers = set(psutil.Process().children())

    with driving(folder, effort="fast", workers=1, worker_start="spawn") as server:
        library, seen = server.services.library, set()
        for name, expected in zip(samples, alone, strict=True):
            assert server.portal.call(converted, library, name) == expected, name
            seen |= (workers := set(psutil.Process().children()) - strangers)
            held = [path for worker in workers for path in held_by(worker)]
            assert not [path for path in held if str(library.scratch.documents) in path], name
            assert not list(library.scratch.documents.iterdir())

    assert len(seen) <= 4 < len(samples)


def test_files_that_are_not_cached_are_found_as_those_that_are(folder, samples, monkeypatch):
    replies = []
    for many in (1, len(samples) + 1):
        monkeypatch.setattr(indexer, "MANY_DOCUMENTS", many)
        with driving(folder, effort="fast", cache_mode="ephemeral") as server:
            asked = {"query": "apples pears", "limit": len(samples), "maxBytes": 30_000}
            tries = (server.text("search-docs", **asked) for _ in range(5))
            reply = next(it for it in tries if "Incomplete" not in it)
            replies.append((reply, len(server.services.library.store.entries())))

    (uncached, few), (cached, all_of_them) = replies
    assert uncached == cached
    assert all(f"[{name}#" in cached for name in samples)
    assert few < len(samples) / 2 < all_of_them


def test_small_files_of_many_pages_stay_out_of_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(indexer, "MANY_DOCUMENTS", 2)
    (root := tmp_path / "root").mkdir()
    for name in "ab":
        (root / f"{name}.pdf").write_bytes(pdf_of(*[f"Lot {name}"] * MIN_PREPARED_PAGES))

    with driving(root, effort="fast", cache_mode="ephemeral") as server:
        for _ in range(3):  # Work in the background would have begun by the last.
            assert "Searched 2 files" in server.text("search-docs", query="walrus")
        assert not server.services.library.store.entries()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks its workers.")
def test_the_light_fork_parent_stays_light():
    from quire_limits.pool.forking import LIGHT_HANDLERS

    script = (
        "import sys; from quire_worker.handlers import preload; "
        "[preload(name) for name in sys.argv[1:]]; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, *LIGHT_HANDLERS], text=True)

    assert {"pymupdf", "numpy", "lxml"} & set(loaded.split()) == {"lxml"}
