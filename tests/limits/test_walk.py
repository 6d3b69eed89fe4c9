import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from quire_limits import walk as walking
from quire_limits.paths import PathPolicy
from quire_limits.walk import is_placeholder, walk


@pytest.fixture
def root(tmp_path):
    for name in ("root/b.pdf", "root/a/c.pdf", "second/s.pdf", "outside/o.pdf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path.resolve() / "root"


def walked(root, deny=()):
    """Return the files, and the other entries by name."""
    found = list(walk(PathPolicy([root, root.parent / "second"], deny), root))
    files = [it.relative_to(root).as_posix() for it in found if isinstance(it, Path)]
    return files, {it.path.name: it for it in found if not isinstance(it, Path)}


def test_hidden_and_excluded_folders_are_told_of_and_a_denied_name_is_not(root):
    (root / ".git").mkdir()
    (root / "~$b.docx").touch()
    files, left = walked(root, deny=[root / "a"])

    assert files == ["b.pdf"]
    assert {name: it.is_expected for name, it in left.items()} == {".git": True, "root": True}


def test_an_unreadable_folder_is_named_and_stops_nothing(root, monkeypatch):
    def scandir(folder, real=os.scandir):
        if folder.name == "Locked":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    (root / "Locked").mkdir()
    with monkeypatch.context() as patch:  # No mode keeps an administrator out.
        patch.setattr(os, "scandir", scandir)
        files, left = walked(root)

    assert files == ["b.pdf", "a/c.pdf"]
    assert "Permission denied" in left["Locked"].reason and not left["Locked"].is_expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_is_named_unless_the_walk_covers_its_target(root):
    outward = {"folder": "../outside", "file": "../outside/o.pdf", "absent": "../outside/x"}
    inward = {"again": "a", "s.pdf": "../second/s.pdf", "other": "../second", "loop": "loop"}
    for name, target in (outward | inward).items():
        (root / name).symlink_to(target)
    files, left = walked(root)

    assert files == ["b.pdf", "s.pdf", "a/c.pdf"]
    assert set(left) == {*outward, "other", "loop"}
    assert len({left[name].reason for name in outward}) == 1
    assert not any(it.is_expected for it in left.values())


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"st_file_attributes": 0x501620}, True),  # OneDrive, online only.
        ({"st_file_attributes": 0x80420}, False),  # OneDrive, kept on this device.
        ({"st_flags": 0x40000060}, True),
        ({"st_flags": 0x20}, False),  # Merely compressed.
        ({}, False),
    ],
)
def test_placeholders_are_known_by_their_attributes(status, expected):
    assert is_placeholder(SimpleNamespace(**status)) == expected


def test_placeholders_of_documents_are_named_and_not_given(root, monkeypatch):
    for name in ("cloud.pdf", "cloud.mp3", ".stub.docx.icloud"):
        (root / name).write_bytes(b"far")
    monkeypatch.setattr(walking, "is_placeholder", lambda status: status.st_size == 3)
    files, left = walked(root)

    assert files == ["b.pdf", "cloud.mp3", "a/c.pdf"]
    assert set(left) == {"cloud.pdf", "stub.docx"}
