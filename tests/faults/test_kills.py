"""A process may be killed at any point: answers stay right, and nothing stays behind."""

import random
import re
import tempfile
import time
from contextlib import suppress

import psutil
import pytest

from benchmarks import stdio_client
from quire_limits.pool import failures
from quire_limits.scratch import Scratch, clear_leftovers, remove_tree
from quire_model.jobs import ExtractPages
from tests.faults.logbook import all_entries, entries_in, entry, letter, logbook
from tests.faults.processes import is_alive, leftovers, server_process, wait_until
from tests.hostile.files import endless_page
from tests.support.driver import HANG_SECONDS, code_of, driving
from tests.support.servers import text_of

DAYS = 60


def stored_pages(root):
    return len(list(root.with_name("root-cache").rglob("page-*")))


def kill_front_during(root, name, has_come):
    """Kill a new server while it opens a file, and see all of its processes end."""
    with server_process(root) as server:
        server.begin("tools/call", {"name": "pdf_open", "arguments": {"source": name}})
        wait_until(has_come)
        front = psutil.Process(server.process.pid)
        front.suspend()  # So that it starts nothing more while its family is listed.
        family = front.children(recursive=True)
        front.kill()
    assert family
    wait_until(lambda: not any(map(is_alive, family)))


def test_a_killed_front_leaves_no_process_and_the_next_start_clears_its_files(root):
    count = random.Random(7).randrange(1, DAYS // 2)
    (root / "log.pdf").write_bytes(logbook("Tern", DAYS))

    kill_front_during(root, "log.pdf", lambda: any(root.parent.glob("tmp/*/*/document")))
    kill_front_during(root, "log.pdf", lambda: stored_pages(root) >= count)
    assert leftovers(root.parent)
    assert stored_pages(root)

    with server_process(root) as server:
        server.call("pdf_open", HANG_SECONDS, source="log.pdf")
        read = server.call("read-doc", HANG_SECONDS, filePath="log.pdf", mode="indepth")
    assert entries_in(stdio_client.text_of(read)) == all_entries("Tern", DAYS)
    assert leftovers(root.parent) == []


def test_a_worker_that_is_deep_in_the_parser_dies_with_its_front(root):
    (root / "endless.pdf").write_bytes(endless_page())
    described_at = []

    def is_burning():
        if not described_at and any(root.parent.rglob("description")):
            described_at.append(time.monotonic())
        return described_at and time.monotonic() > described_at[0] + 0.5

    kill_front_during(root, "endless.pdf", is_burning)


def test_killed_workers_cost_named_pages_which_the_next_call_brings_back(root):
    chance, me = random.Random(7), psutil.Process()
    strangers, crashes = set(me.children(recursive=True)), 0
    with driving(root, effort="fast") as server:
        for ship in ("Tern", "Gull", "Auk", "Skua", "Swan"):
            name = server.put(f"{ship}.pdf", logbook(ship, DAYS))
            goal = stored_pages(root) + chance.randrange(1, DAYS // 3)
            reading = server.start("read-doc", filePath=name, mode="indepth")
            wait_until(lambda goal=goal: stored_pages(root) >= goal)
            # Where workers are forked, the last round takes their parent too.
            family = set(me.children(recursive=True)) - strangers
            for process in (family - set(me.children()) if ship != "Swan" else family) or family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

            text = text_of(reading.result(HANG_SECONDS))
            lost = set(
                map(int, re.findall(r"Page (\d+) could not be read \(PDF_PARSER_CRASH", text))
            )
            crashes += len(lost)
            if "Incomplete" not in text:
                assert entries_in(text) == [
                    entry(ship, n) for n in range(1, DAYS + 1) if n not in lost
                ]
            assert entries_in(text_of(server.read(name))) == all_entries(ship, DAYS)
        family = set(me.children(recursive=True)) - strangers
    assert crashes
    assert not any(map(is_alive, family))


@pytest.mark.parametrize(("name", "make"), [("a.pdf", logbook), ("a.docx", letter)])
def test_a_file_that_keeps_crashing_its_worker_is_tried_twice(server, monkeypatch, name, make):
    tries = []

    async def crash(job, *arguments, **options):
        tries.append(job)
        raise failures.crashed(job)

    monkeypatch.setattr(server.services.pool, "stream", crash)
    server.put(name, make("Wreck"))

    codes = {code_of(server.read(name)) for _ in range(4)}

    assert codes == {failures.crashed(tries[0]).code}
    assert len(tries) == 2


def test_a_page_is_given_up_when_it_crashes_again_later(server, monkeypatch):
    stream, tries = server.services.pool.stream, []

    async def crash_on_pages(job, *arguments, **options):
        if not isinstance(job, ExtractPages):
            return await stream(job, *arguments, **options)
        tries.append(job)
        raise failures.crashed(job)

    monkeypatch.setattr(server.services.pool, "stream", crash_on_pages)
    name = server.put("page.pdf", logbook("Wreck", 1))
    for window, is_retried in ((HANG_SECONDS, True), (0, False)):
        monkeypatch.setattr("quire_retrieval.library.pdf._SAME_CRASH_SECONDS", window)
        server.read(name)
        server.read(name)
        tries.clear()

        assert "PDF_PARSER_CRASH" in text_of(server.read(name))
        assert bool(tries) == is_retried


def test_a_half_removed_scratch_folder_is_cleared_and_a_live_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "quire-scratch-dead" / "copy").mkdir(parents=True)
    live = Scratch()
    remove_tree(live.path)  # As a system cleaner may.
    folder = live.new_folder()

    clear_leftovers()

    assert list(tmp_path.iterdir()) == [live.path]
    assert folder.is_dir()
    live.close()
