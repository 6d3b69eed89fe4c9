"""A full disk gives a clear error, spoils nothing, and is forgotten once there is room."""

import errno
import gc
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import count

import pytest

from quire_limits import files
from quire_services.search.shard import Shard
from tests.faults.logbook import all_entries, entries_in, ledger, letter, logbook
from tests.faults.processes import leftovers
from tests.support.driver import code_of, driving
from tests.support.servers import text_of


@pytest.mark.parametrize(("name", "make", "days"), [("a.pdf", logbook, 3), ("a.docx", letter, 1)])
def test_the_disk_may_fill_at_any_write(server, monkeypatch, name, make, days):
    finish = files._finish
    for room in count():
        writes = count()

        def finish_if_room(stream, durable, writes=writes, room=room):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            finish(stream, durable)

        server.put(name, make(ship := f"Tern{room}"))
        with monkeypatch.context() as patch:
            patch.setattr(files, "_finish", finish_if_room)
            result = server.read(name)
        assert entries_in(text_of(server.read(name))) == all_entries(ship, days)
        if not result.is_error:
            break
        assert code_of(result) == "storage_failed"
        assert "free space" in text_of(result)
    assert room > 2
    assert entries_in(text_of(result)) == all_entries(ship, days)
    assert leftovers(server.root.parent) == []


def test_a_search_whose_index_could_not_be_written_starts_again(server, monkeypatch):
    def refuse(*arguments):
        raise ValueError("No space left on device")

    name = server.put("unwritten.pdf", logbook("Puffin"))
    gc.disable()  # The error then keeps the first search's state alive.
    try:
        with monkeypatch.context() as patch:
            patch.setattr(Shard, "build", refuse)
            assert "space" in text_of(server.call("search-docs", path=name, query="came"))
        assert f"{name}#p" in server.text("search-docs", path=name, query="came")
    finally:
        gc.enable()


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m,mode=700", "tmpfs", tmp_path]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("This user cannot mount a file system.")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_documents_cache_and_scratch_on_a_disk_that_is_really_full(small_disk, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    filler, book = small_disk / "filler", ledger("Gull")
    edit = {"action": "set-cells", "sheetName": "Q3", "cells": [{"range": "B1", "value": 1}]}
    with driving(small_disk / "root", effort="fast") as server:
        server.put("a.xlsx", book)
        server.put("new.pdf", logbook("Tern"))
        cached = text_of(server.read(server.put("old.pdf", logbook("Auk"))))
        server.portal.call(server.services.library.close)  # No copy is left to free room later.
        with suppress(OSError), filler.open("wb", buffering=0) as stream:
            while True:
                stream.write(bytes(4096))

        refused = [
            server.read("new.pdf"),
            server.call("pdf_open", source="new.pdf"),
            server.call("edit-excel", filePath="a.xlsx", **edit),
            server.call("create-markdown", title="Tide notes", content="Ebb and flood. " * 2000),
        ]

        for result in refused:
            assert result.is_error and "space" in text_of(result), text_of(result)
        assert "space" in text_of(server.call("search-docs", path="new.pdf", query="came"))
        assert text_of(server.read("old.pdf")) == cached
        assert (server.root / "a.xlsx").read_bytes() == book
        assert list(server.root.rglob("*.md")) == []
        filler.unlink()
        assert entries_in(text_of(server.read("new.pdf"))) == all_entries("Tern")
        assert "new.pdf#p" in server.text("search-docs", path="new.pdf", query="came")
        server.text("edit-excel", filePath="a.xlsx", **edit)
    assert leftovers(small_disk) == []
