import os
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest

from quire_cache.versions import Versions

PATH = Path("report.docx")


class Killed(BaseException):
    """Nothing in a history handles an exception, so this leaves the disk as a kill would."""


@pytest.fixture
def versions(tmp_path):
    return Versions(tmp_path / "versions", max_bytes=2500, max_seconds=1000)


def change(versions, old, new, path=PATH, killed=False):
    with suppress(Killed), versions.history(path) as history, history.keeping(old, b"", new):
        if killed:
            raise Killed


def undo(versions, current, path=PATH, killed=False):
    with suppress(Killed), versions.history(path) as history:
        version = history.last(current)
        with history.dropping_last() if version else nullcontext():
            if killed:
                raise Killed
    return version and version.content


def age(versions, seconds):
    for entry in versions.entries():
        os.utime(versions.folder / entry.key, (0, entry.last_used - seconds))


@pytest.mark.parametrize(("on_disk", "earlier"), [(b"two", b"one"), (b"three", b"two")])
@pytest.mark.parametrize("during", ["change", "undo"])
def test_after_a_kill_the_file_tells_which_step_is_next(versions, during, on_disk, earlier):
    change(versions, b"one", b"two")
    change(versions, b"two", b"three", killed=during == "change")
    if during == "undo":
        undo(versions, b"three", killed=True)

    assert undo(versions, on_disk) == earlier


def test_the_oldest_go_first_and_the_latest_stays_whatever_its_size(versions):
    for number in range(3):
        change(versions, bytes([number]) * 1000, b"new", Path(str(number)))
        age(versions, 1)
    assert [bool(undo(versions, b"new", Path(str(n)))) for n in range(3)] == [False, True, True]

    change(versions, bytes(9000), b"new")
    assert undo(versions, b"new") == bytes(9000)


def test_an_expired_version_and_a_killed_write_are_removed(versions):
    change(versions, b"one", b"two")
    (versions.folder / ".quire-0.tmp").write_bytes(b"half")
    age(versions, 1001)

    versions.sweep()

    assert [file.name for file in versions.folder.iterdir()] == ["lock"]


def test_a_damaged_version_is_never_restored(versions):
    change(versions, b"one", b"two")
    file = versions.folder / versions.entries()[0].key
    file.write_bytes(file.read_bytes().replace(b"one", b"eno"))

    assert undo(versions, b"two") is None


@pytest.mark.skipif(sys.platform == "win32", reason="There the cache's ACL is inherited.")
def test_versions_are_their_owners_alone(versions):
    change(versions, b"one", b"two")

    assert {p.stat().st_mode & 0o77 for p in (versions.folder, *versions.folder.iterdir())} == {0}
