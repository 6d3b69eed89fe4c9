"""A full disk, a kill or a second server leaves an edited file whole, and its undo true."""

import errno
import os
import sys
from itertools import count
from pathlib import Path

import pytest

from benchmarks import stdio_client
from quire_limits import files
from tests.support.driver import HANG_SECONDS, code_of, driving
from tests.support.edits import EDITS, NAMES, OTHER_VERSION, SOUND, aimed, other_version
from tests.support.servers import environment_for, text_of

ACTIONS = {
    "edit-doc": ("accept", "fill", "compare"),
    "edit-excel": ("insert",),
    "edit-pdf": ("fill", "highlight", "assemble"),
}
CASES = {
    f"{tool} {action}": (tool, next(it for it in EDITS[tool] if it["action"] == action))
    for tool, actions in ACTIONS.items()
    for action in actions
}
each_edit = pytest.mark.parametrize(("tool", "edit"), CASES.values(), ids=CASES)
DYING_SERVER = Path(__file__).with_name("dying_server.py")


def furnish(root, tool):
    (root / OTHER_VERSION).write_bytes(other_version())
    (root / NAMES[tool]).write_bytes(SOUND[tool]())
    return root / NAMES[tool]


def assert_undo_is_true(server, tool, path):
    """Undo brings the first bytes back if they are gone, and then has nothing more to do."""
    if path.read_bytes() != SOUND[tool]():
        assert not server.read(path.name).is_error
        server.text(tool, filePath=path.name, action="undo")
    assert path.read_bytes() == SOUND[tool]()
    assert code_of(server.call(tool, filePath=path.name, action="undo")) == "NOTHING_TO_UNDO"


@each_edit
def test_the_disk_may_fill_at_any_write_of_an_edit_or_its_undo(server, monkeypatch, tool, edit):
    path, finish = furnish(server.root, tool), files._finish

    def call_with(room, **arguments):
        writes, before = count(), path.read_bytes()

        def finish_if_room(stream, durable):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            finish(stream, durable)

        with monkeypatch.context() as patch:
            patch.setattr(files, "_finish", finish_if_room)
            result = server.call(tool, **aimed(tool, arguments))
        is_written = not result.is_error or "was written" in text_of(result)
        assert is_written == (path.read_bytes() != before), text_of(result)
        assert not result.is_error or "space" in text_of(result)
        return not result.is_error if "undo" not in arguments.values() else is_written

    for room in count():
        if call_with(room, **edit):
            break
        assert_undo_is_true(server, tool, path)
    assert room > 1
    assert next(room for room in count() if call_with(room, action="undo")) > 0
    assert_undo_is_true(server, tool, path)
    assert not list(server.root.rglob(".quire-*"))


@pytest.mark.parametrize("case", ["edit-doc accept", "edit-pdf fill"])
def test_a_kill_at_any_step_of_an_edit_or_its_undo(root, case):
    tool, edit = CASES[case]
    path, states = furnish(root, tool), set()
    with driving(root) as survivor:
        for fatal in count(1):
            command = [sys.executable, DYING_SERVER, fatal, "--allow-root", root]
            with stdio_client.Server(command, environment_for(root)) as server:
                try:
                    server.call(tool, HANG_SECONDS, filePath=path.name, **edit)
                    server.call(tool, HANG_SECONDS, filePath=path.name, action="undo")
                    break
                except ConnectionError:
                    server.process.wait()
            states.add(path.read_bytes() == SOUND[tool]())
            assert_undo_is_true(survivor, tool, path)
        assert_undo_is_true(survivor, tool, path)

    assert states == {True, False}


@each_edit
def test_two_servers_make_the_same_edit_at_once(root, tool, edit):
    path = furnish(root, tool)
    with driving(root) as one, driving(root) as other:
        calls = [it.start(tool, **aimed(tool, edit)) for it in (one, other)]
        results = [call.result(HANG_SECONDS) for call in calls]

        made = sum(not it.is_error for it in results)
        assert made and not one.read(path.name).is_error
        assert "internal_error" not in map(code_of, results)
        for server in (other, one)[: made - 1]:
            server.text(tool, filePath=path.name, action="undo")
        assert_undo_is_true(one, tool, path)
