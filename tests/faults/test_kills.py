"""A process may be killed at any point: answers stay right, and nothing stays behind."""

import errno
import random
import re
import secrets
import tempfile
import time
from contextlib import suppress
from itertools import chain
from string import ascii_lowercase

import psutil
import pytest

from benchmarks import stdio_client
from quire_limits.files import storage_error
from quire_limits.pool import failures
from quire_limits.scratch import Scratch, clear_leftovers, remove_tree
from quire_model.formats import PDF, require_format
from quire_model.jobs import Describe, ReadParts, ReadPlainText, SampleProfile
from tests.faults.logbook import all_entries, entries_in, entry, letter, logbook
from tests.faults.processes import is_alive, leftovers, server_process, wait_until
from tests.hostile.files import endless_page
from tests.support.driver import HANG_SECONDS, code_of, driving
from tests.support.servers import text_of

DAYS = 60


def stored_pages(root):
    return len(list(root.with_name("root-cache").rglob("part-*")))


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

    kill_front_during(root, "log.pdf", lambda: any(root.parent.glob("tmp/*/documents/[!.]*")))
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
    # A kill may find every worker between two pages, so the rounds go on until one does not.
    further = (f"Petrel{mark}" for mark in ascii_lowercase if not crashes)
    with driving(root, effort="fast") as server:
        for ship in chain(("Tern", "Gull", "Auk", "Skua"), further, ["Swan"]):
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


@pytest.mark.parametrize(
    ("fail", "is_remembered"),
    [
        (lambda faults: failures.worded(faults.crash), True),
        (lambda faults: failures.worded(faults.timeout), True),
        (failures.killed, False),
        (failures.stalled, False),
        (lambda faults: storage_error(OSError(errno.ENOSPC, "No space")), False),
    ],
)
@pytest.mark.parametrize(
    ("step", "is_word"),
    [(Describe, True), (Describe, False), (ReadParts, False), (ReadPlainText, False)],
)
def test_only_a_failure_that_the_file_caused_is_remembered(
    server, monkeypatch, step, is_word, fail, is_remembered
):
    ship = f"Wreck{secrets.token_hex(4)}"
    name = server.put(
        f"{ship}.docx" if is_word else f"{ship}.pdf", letter(ship) if is_word else logbook(ship, 1)
    )
    uses = [lambda: server.call("search-docs", query=ship, path=name)] * (step is not ReadParts)
    uses += [lambda: server.read(name)] * (step is not ReadPlainText)
    stream, tries = server.services.pool.stream, []

    async def fail_at_step(job, *arguments, **options):
        if not isinstance(job, step):
            return await stream(job, *arguments, **options)
        tries.append(job)
        raise fail(require_format(name).faults)

    monkeypatch.setattr(server.services.pool, "stream", fail_at_step)
    for use in uses:
        use()
        assert tries
        tries.clear()
        use()
        assert bool(tries) != is_remembered
        tries.append(None)


def test_a_profile_that_was_interrupted_is_not_replaced_by_the_default(server, monkeypatch):
    stream = server.services.pool.stream

    async def kill_profile(job, *arguments, **options):
        if isinstance(job, SampleProfile):
            raise failures.killed(PDF.faults)
        return await stream(job, *arguments, **options)

    name = server.put("profile.pdf", logbook("Petrel", 2))
    with monkeypatch.context() as patch:
        patch.setattr(server.services.pool, "stream", kill_profile)
        assert code_of(server.read(name)) == "PDF_PARSER_CRASH"

    assert entries_in(text_of(server.read(name))) == all_entries("Petrel", 2)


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
