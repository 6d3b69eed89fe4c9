"""The files below a folder, under the path policy. Whatever is left out comes with its reason."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from quire_limits.paths import PathPolicy, real_path, surely_lies_in
from quire_model.errors import QuireError
from quire_model.formats import format_of

# Editors' lock files, and the metadata files that macOS leaves on other file systems.
_NOT_DOCUMENTS = ("~$", "._", ".~lock.", ".#")
_RECALL_ON_OPEN, _RECALL_ON_DATA_ACCESS = 0x40000, 0x400000
_WINDOWS_PLACEHOLDER = stat.FILE_ATTRIBUTE_OFFLINE | _RECALL_ON_OPEN | _RECALL_ON_DATA_ACCESS
_MACOS_DATALESS = 0x40000000
_ICLOUD_STUB = ".icloud"  # Before macOS 14, `.a.pdf.icloud` stands in for `a.pdf`.

HIDDEN = "It is hidden. Name it to have it read."
_EXCLUDED = "Part of it is excluded by --deny-root."
_LINKED = "It is a link to a folder, which is not entered. Name it to have it read."
_LEADS_OUT = "It is a link that leads out of the allowed folders. Allow its target to have it read."
_LEADS_NOWHERE = "It is a link that leads nowhere."
_IN_CLOUD = "It is stored online only. Name it to have it downloaded, or keep it on this device."
_STUB = "It is stored in iCloud only. Download it in Finder."


class LeftOut(msgspec.Struct, frozen=True):
    path: Path
    reason: str
    is_expected: bool = False  # Somebody chose to hide or exclude it, so the result is whole.


def walk(policy: PathPolicy, top: Path, others: Sequence[Path] = ()) -> Iterator[Path | LeftOut]:
    """Yield what lies below a real folder in name order, each folder's files before its folders.

    A link to a file is given as it is named. A folder that is not entered goes unmentioned only
    if this walk, or that of one of the `others`, reaches it another way.
    """
    waiting = [top]
    while waiting:
        folder, below = waiting.pop(), []
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield _unreadable(folder, error)
            continue
        for entry in entries:
            path = folder / entry.name
            if policy.excludes(path):  # Its name is not ours to tell.
                yield LeftOut(top, _EXCLUDED, is_expected=True)
                continue
            try:
                if entry.is_symlink() or (entry.is_dir() and real_path(path) != path):
                    yield from _link(policy, path, (top, *others))
                elif objection := policy.objection(path):
                    yield LeftOut(path, f"The path is refused: {objection}.")
                elif not entry.is_dir():
                    yield from _file(path, entry.stat())
                elif not entry.name.startswith("."):
                    below.append(path)
                elif path not in others:
                    yield LeftOut(path, HIDDEN, is_expected=True)
            except OSError as error:
                yield _unreadable(path, error)
            except QuireError as error:
                yield LeftOut(path, error.message)
        waiting += reversed(below)


def is_placeholder(status: os.stat_result) -> bool:
    """Tell whether reading a file would download it, as from OneDrive or iCloud."""
    return bool(
        getattr(status, "st_file_attributes", 0) & _WINDOWS_PLACEHOLDER
        or getattr(status, "st_flags", 0) & _MACOS_DATALESS
    )


def _file(path: Path, status: os.stat_result) -> Iterator[Path | LeftOut]:
    if path.name.startswith(_NOT_DOCUMENTS):
        return
    if path.name.startswith(".") and path.suffix == _ICLOUD_STUB and format_of(path.stem[1:]):
        yield LeftOut(path.with_name(path.stem[1:]), _STUB)
    elif is_placeholder(status) and format_of(path):
        yield LeftOut(path, _IN_CLOUD)
    else:
        yield path


def _link(policy: PathPolicy, path: Path, tops: Sequence[Path]) -> Iterator[Path | LeftOut]:
    if path.name.startswith(_NOT_DOCUMENTS):
        return
    real = real_path(path)
    # Windows keeps hidden junctions, such as "My Music", in every Documents folder.
    attributes = getattr(path.lstat(), "st_file_attributes", 0)
    is_hidden = path.name.startswith(".") or bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)
    if not policy.allows(real):  # First, so that nothing is told of what lies outside.
        yield LeftOut(path, _LEADS_OUT, is_hidden)
    elif not real.exists():
        yield LeftOut(path, _LEADS_NOWHERE, is_hidden)
    elif not real.is_dir():
        yield from _file(path, real.stat())
    elif not any(_reaches(top, real) for top in tops):
        yield LeftOut(path, _LINKED, is_hidden)


def _reaches(top: Path, real: Path) -> bool:
    below = real.parts[len(top.parts) :]
    return surely_lies_in(real, top) and not any(name.startswith(".") for name in below)


def _unreadable(path: Path, error: OSError) -> LeftOut:
    return LeftOut(path, f"It cannot be read: {error.strerror}. Check its permissions.")
