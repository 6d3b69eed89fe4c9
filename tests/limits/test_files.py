import errno
import itertools
import os
import struct
import sys
import threading

import pytest

from quire_limits import files
from quire_limits.files import clear_abandoned, create_atomically, replacing, write_atomically

OLD = b"the old content"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Owners and modes")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Python's xattr calls")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "note").write_bytes(OLD)
    return tmp_path / "note"


@pytest.fixture
def twin(path):
    os.link(path, path.with_name("twin"))
    return path.with_name("twin")


def failing(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


def names_beside(path):
    return sorted(each.name for each in path.parent.iterdir())


def attributes_of(path):
    return path.stat().st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}


def admit_a_user(path, kind):
    """As `setfacl -m u:4321:rw` does to a file of mode 0640."""
    entries = [(1, 6, -1), (2, 6, 4321), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, f"system.posix_acl_{kind}", acl)
        os.setxattr(path, "user.xdg.tags", b"signed")
    except OSError as error:
        pytest.skip(f"No ACLs or attributes here: {error}")


def test_a_file_that_is_briefly_open_is_replaced(tmp_path):
    path = tmp_path / "note"
    path.write_bytes(b"old")
    closing = threading.Timer(0.1, path.open("rb").close)
    closing.start()
    write_atomically(path, b"new")
    closing.join()
    assert path.read_bytes() == b"new"


def test_a_taken_name_is_left_as_it_is(tmp_path):
    assert create_atomically(tmp_path / "note", b"first")
    assert not create_atomically(tmp_path / "note", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid(), reason="Only root gives files away")
def test_the_owner_and_group_are_kept(path):
    os.chown(path, 4321, 8765)
    write_atomically(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_bytes()) == (4321, 8765, b"new")


@linux_only
def test_the_acl_and_extended_attributes_are_kept(path):
    admit_a_user(path, "access")
    before = attributes_of(path)
    with path.open("rb") as reader:
        write_atomically(path, b"new")
        assert reader.read() == OLD  # A rename was enough.
    assert (attributes_of(path), path.read_bytes()) == (before, b"new")


@linux_only
def test_a_file_does_not_gain_the_default_acl_of_its_folder(path):
    before = attributes_of(path)
    admit_a_user(path.parent, "default")
    write_atomically(path, b"new")
    assert attributes_of(path) == before


@posix_only
def test_new_content_is_never_more_open_than_the_old(path):
    path.chmod(0o640)
    with replacing(path) as stream:
        assert not os.fstat(stream.fileno()).st_mode & 0o077
    assert path.stat().st_mode & 0o777 == 0o640


@posix_only
def test_a_file_whose_owner_cannot_be_given_stays_the_same_file(path, monkeypatch):
    monkeypatch.setattr(os, "fchown", failing(errno.EPERM))
    before = path.stat()
    write_atomically(path, b"new")
    assert os.path.samestat(path.stat(), before)
    assert (path.read_bytes(), names_beside(path)) == (b"new", ["note"])


def test_a_disk_without_owners_or_links_is_written_to(path, monkeypatch):
    monkeypatch.setattr(files, "copy_attributes", lambda source, target: False)
    monkeypatch.setattr(os, "link", failing(errno.EPERM))
    write_atomically(path, b"new")
    assert (path.read_bytes(), names_beside(path)) == (b"new", ["note"])


@pytest.mark.parametrize("new", [b"", b"new", OLD * 1000], ids=["empty", "shorter", "longer"])
def test_hard_links_stay_one_file(path, twin, new):
    write_atomically(path, new)
    assert path.samefile(twin)
    assert (twin.read_bytes(), names_beside(path)) == (new, ["note", "twin"])


def test_a_private_file_is_parted_from_its_links(path, twin):
    write_atomically(path, b"secret", private=True)
    assert twin.read_bytes() == OLD


@posix_only
def test_nothing_is_written_through_a_symbolic_link(path, twin):
    link = path.with_name("link")
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert (link.read_bytes(), path.read_bytes()) == (b"new", OLD)


def test_a_linked_file_is_whole_wherever_a_crash_or_a_cleanup_comes(path, twin):
    os.utime(path, (0, 0))
    seen = set()

    def look(frame, event, argument):
        if event == "c_return" and argument.__name__ in ("link", "replace", "write", "truncate"):
            seen.add(path.read_bytes())
            clear_abandoned(path.parent)

    sys.setprofile(look)
    try:
        write_atomically(path, b"new")
    finally:
        sys.setprofile(None)
    assert seen == {OLD, b"new"}
    assert path.samefile(twin)


@pytest.mark.parametrize("failing_write", [0, 1], ids=["the new file", "the old file"])
def test_a_full_disk_leaves_a_linked_file_as_it_was(path, twin, monkeypatch, failing_write):
    finish, writes = files._finish, itertools.count()

    def fill_up(stream, durable):
        (failing(errno.ENOSPC) if next(writes) == failing_write else finish)(stream, durable)

    monkeypatch.setattr(files, "_finish", fill_up)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"new" * 1000)
    assert path.samefile(twin)
    assert (path.read_bytes(), names_beside(path)) == (OLD, ["note", "twin"])
