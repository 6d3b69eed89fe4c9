"""Several processes in one project folder, and processes that die there."""

import itertools
import json
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from quire_limits.locks import try_lock
from quire_services.projects.folder import LOCK_NAME
from quire_services.projects.outline import Heading
from quire_services.projects.registry import DuplicateTitle
from tests.services.projects.support import DNA, REGISTRY, create, open_project, read

PROCESSES = multiprocessing.get_context("spawn")
CONTENT = b"whole" * 1000


def write_document(project, title):
    with suppress(DuplicateTitle):
        create(project, title, CONTENT)
        project.dna.record_usage(category=None, preset="legal", headings=[Heading(1, "A")])


def write_documents(root, titles, start):
    project = open_project(root)
    start.wait()
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda title: write_document(project, title), titles))


def test_four_processes_lose_nothing_and_one_title_is_written_once(project, root):
    project.dna.initialize()
    start = PROCESSES.Barrier(4)
    shares = [["Shared"] * 3 + [f"Note {one}.{n}" for n in range(6)] for one in range(4)]
    writers = [PROCESSES.Process(target=write_documents, args=(root, s, start)) for s in shares]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()

    documents = read(root, REGISTRY)["documents"]
    assert [writer.exitcode for writer in writers] == [0] * 4
    assert sorted(entry["title"] for entry in documents) == sorted({*itertools.chain(*shares)})
    assert {entry["filePath"] for entry in documents} == set(map(str, root.rglob("*.docx")))
    assert read(root, DNA)["usage"]["totalDocs"] == len(documents) == 25


def die_at_call(root, fatal):
    """Write a document, but die just before the `fatal`th call that could touch the disk."""
    calls = itertools.count(1)
    touching = {"open", "write", "flush", "fsync", "close", "link", "replace", "unlink", "flock"}

    def watch(_frame, event, function):
        named = event == "c_call" and function.__name__ in touching
        if named and not isinstance(function.__self__, str) and next(calls) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    project = open_project(root)
    sys.setprofile(watch)
    write_document(project, f"Note {fatal}")


def die_at_every_call(root):
    for fatal in range(1, 200):
        victim = multiprocessing.get_context("fork").Process(target=die_at_call, args=(root, fatal))
        victim.start()
        victim.join()

        assert json.loads((root / DNA).read_bytes())["company"]["name"] == "Acme"
        registered = open_project(root).registry().documents
        assert registered[0].title == "First"
        assert all(os.path.exists(entry.file_path) for entry in registered)  # noqa: PTH110
        assert all(path.read_bytes() == CONTENT for path in root.rglob("*.docx"))
        try_lock(root / LOCK_NAME).close()
        if victim.exitcode != -signal.SIGKILL:
            assert victim.exitcode == 0 and fatal > 20
            return
    raise AssertionError("no write ever finished")


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")
def test_a_kill_at_any_point_leaves_valid_files_and_no_lock(project, root):
    project.dna.initialize(company_name="Acme")
    write_document(project, "First")
    # A fresh process has no threads, so it can fork safely.
    supervisor = PROCESSES.Process(target=die_at_every_call, args=(root,))

    supervisor.start()
    supervisor.join()

    assert supervisor.exitcode == 0


def test_locks_left_by_the_older_server_block_nothing(project, root):
    (root / "docs" / ".lock.plan").mkdir(parents=True)
    (root / "docs" / ".registry.lock").write_text(str(os.getpid()), encoding="utf-8")

    assert create(project, "Plan").path.name == "plan.docx"
