"""The cache only saves time: whatever happens to it, no answer is wrong."""

import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import stdio_client
from quire_cache.location import persistent_store
from tests.faults.logbook import all_entries, entries_in, ledger, letter, logbook
from tests.faults.processes import leftovers, server_process
from tests.support.driver import HANG_SECONDS, code_of, driving, reference_of
from tests.support.servers import settings_for, text_of


def stock(root, ship):
    for name, make in (("a.pdf", logbook), ("a.docx", letter), ("a.xlsx", ledger)):
        (root / name).write_bytes(make(ship))


def pages_and_picture(server, reference):
    pages = server.call("pdf_get_pages", **reference)
    drawn = server.call(
        "pdf_render_page", **reference, page=2, maxDimension=64, imageDelivery="inline"
    )
    assert not pages.is_error and not drawn.is_error, text_of(pages) + text_of(drawn)
    return entries_in(json.dumps(pages.structured_content)), drawn.content[1].data


def answers(server):
    """Ask something that needs each kind of record."""
    reference = reference_of(server.call("pdf_open", source="a.pdf"))
    seen = pages_and_picture(server, reference)
    server.text("pdf_close", **reference)
    read = [text_of(server.read(name)) for name in ("a.pdf", "a.docx", "a.xlsx")]
    found = server.text("search-docs", query="came day", limit=10)
    return seen, read, sorted(entries_in(found.replace("**", "")))


def cache_of(server):
    return Path(server.services.settings.cache_dir)


def records(cache):
    return sorted(path for path in cache.rglob("[!.]*") if path.is_file() and path.stat().st_size)


def flip_a_bit(path, chance):
    data = bytearray(path.read_bytes())
    data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    path.write_bytes(data)


def test_a_flipped_bit_in_any_file_changes_no_answer(root):
    chance = random.Random(7)
    stock(root, "Tern")
    with driving(root, effort="fast") as server:
        expected = answers(server)
        for path in records(cache_of(server)):
            flip_a_bit(path, chance)
            assert answers(server) == expected, path.name
    assert expected[0][0] == all_entries("Tern")
    assert len(expected[2]) == 5

    # The search index is read from the cache only by a later server.
    damaged = records(cache_of(server))
    assert {"original", "description", "part-1", "index"} <= {it.name for it in damaged}
    for path in damaged:
        if len(path.name) < 64:  # With the index's catalogue sound, the index itself is read.
            flip_a_bit(path, chance)
    with driving(root, effort="fast") as server:
        assert answers(server) == expected


def test_an_open_document_outlives_the_cache(server):
    opened = server.call("pdf_open", source=server.put("open.pdf", logbook("Gull")))
    expected = pages_and_picture(server, reference_of(opened))

    shutil.rmtree(cache_of(server), ignore_errors=True)

    assert pages_and_picture(server, reference_of(opened)) == expected
    server.text("pdf_close", **reference_of(opened), deleteCache=True)


def test_deleting_the_cache_during_calls_gives_no_wrong_answer(server):
    chance, done = random.Random(7), threading.Event()

    def keep_deleting():
        while not done.wait(chance.uniform(0, 0.08)):
            shutil.rmtree(cache_of(server), ignore_errors=True)

    with ThreadPoolExecutor(1) as vandal:
        vandal.submit(keep_deleting)
        try:
            for number in range(8):
                for name, make, days in (("b.pdf", logbook, 3), ("b.docx", letter, 1)):
                    result = server.read(server.put(name, make(f"Auk{number}")))
                    if code_of(result) != "corrupt_generation":
                        assert entries_in(text_of(result)) == all_entries(f"Auk{number}", days), (
                            text_of(result)
                        )
        finally:
            done.set()
    assert entries_in(text_of(server.read("b.pdf"))) == all_entries("Auk7")


def test_four_servers_share_a_cache_that_holds_less_than_their_documents(root):
    ships, limit = [f"Ship{number}" for number in range(6)], 12_000
    for ship in ships:
        (root / f"{ship}.pdf").write_bytes(logbook(ship))

    def work(seed):
        with server_process(root, QUIRE_CACHE_MAX_BYTES=str(limit)) as server:
            for ship in random.Random(seed).choices(ships, k=10):
                opened = server.call("pdf_open", HANG_SECONDS, source=f"{ship}.pdf")
                handle = {
                    key: opened["structuredContent"][key]
                    for key in ("documentId", "extractionFingerprint")
                }
                read = server.call("read-doc", HANG_SECONDS, filePath=f"{ship}.pdf", mode="indepth")
                pages = server.call("pdf_get_pages", HANG_SECONDS, **handle)
                assert entries_in(stdio_client.text_of(read)) == all_entries(ship), read
                assert entries_in(json.dumps(pages["structuredContent"])) == all_entries(ship), (
                    pages
                )
                assert not server.call("pdf_close", HANG_SECONDS, **handle).get("isError")

    with ThreadPoolExecutor(4) as clients:
        list(clients.map(work, range(4)))

    store = persistent_store(settings_for(root, cache_max_bytes=limit))
    assert leftovers(root.parent) == []
    assert any(store.root.glob("tombstones/*"))
    assert sum(entry.size for entry in store.sweep()) <= limit
