"""The one path policy. Nothing is reachable without an allow root, and deny roots always win.

A path is judged by where it really leads, and a refusal never tells whether a file exists.
"""

import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote_to_bytes, urlsplit

from quire_limits.path_rules import composed, folded, forbidden_form, is_unc, lies_in
from quire_model.anchors import escaped_path, quotable_path
from quire_model.errors import Code, QuireError, invalid_arguments

_MAX_NAME_LENGTH = 255
_MAX_RESOLUTIONS = 8
_NON_ASCII_ESCAPES = re.compile("(?:%[89a-f][0-9a-f])+", re.IGNORECASE)


class PathPolicy:
    def __init__(
        self,
        allow_roots: Iterable[str | Path] = (),
        deny_roots: Iterable[str | Path] = (),
        *,
        unrestricted: bool = False,
        allow_unc: bool = False,
        project_root: str | Path | None = None,
    ) -> None:
        reals = {Path(root): real_path(root) for root in allow_roots}
        self.roots = tuple(dict.fromkeys(reals.values()))
        # A mapped drive resolves to its share, which the operator allowed by naming the drive.
        self._mapped_roots = [real for root, real in reals.items() if _is_mapped(root, real)]
        self._deny_roots = tuple(map(real_path, deny_roots))
        self.unrestricted = unrestricted
        self._allow_unc = allow_unc
        self.project_root = real_path(project_root) if project_root else self._default_project()

    def allows(self, real: Path) -> bool:
        """Tell whether an already resolved path is reachable."""
        return self.objection(real) is None

    def excludes(self, real: Path) -> bool:
        """Tell whether an already resolved path lies in a deny root."""
        return any(_may_lie_in(real, root) for root in self._deny_roots)

    def objection(self, real: Path) -> str | None:
        """Return why an already resolved path is not reachable, or None."""
        if reason := self._forbidden_form(real):
            return reason
        if self.excludes(real):
            return "it lies in a folder that --deny-root excludes"
        if self.unrestricted or any(surely_lies_in(real, root) for root in self.roots):
            return None
        return "it is outside the allowed folders. Start the server with --allow-root FOLDER"

    def resolve(self, spelled: str | Path) -> Path:
        """Return the real path of an existing file or folder, as a user may have typed it."""
        text = str(spelled)
        if text != text.lstrip():  # A slip, unless a name really starts with a space.
            with suppress(QuireError):
                return self._find(self._parse(text))
        return self._find(self._parse(text.lstrip()))

    def resolve_for_writing(self, spelled: str | Path) -> Path:
        """Return the real path of a file that need not exist yet, relative to the project root."""
        real = self._checked(_as_stored(real_path(self.project_root / self._parse(spelled))))
        if os.path.exists(real) and not real.is_file():  # noqa: PTH110
            raise _denied("it is a folder or a device, not a regular file")
        _refuse_unwritable_name(real)
        return real

    def open(self, real: Path) -> BinaryIO:
        """Open a resolved path, refusing it if it was swapped for a link since it was checked."""
        flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        try:
            if not stat.S_ISREG(self._checked(real).lstat().st_mode):
                raise _denied("it is not a regular file")
            stream = open(real, "rb", opener=lambda name, mode: os.open(name, mode | flags))  # noqa: SIM115
        except (FileNotFoundError, NotADirectoryError):
            raise _not_found() from None
        except OSError as error:
            raise QuireError(
                Code.PATH_DENIED,
                f"The file cannot be opened: {error.strerror}. Check its permissions, and close "
                "any program that has locked it.",
            ) from None
        try:
            if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
                raise _denied("it is not a regular file")
            self._checked(_location_of(stream))
        except BaseException:
            stream.close()
            raise
        return stream

    def read(self, real: Path, max_bytes: int, limit_name: str) -> bytes:
        """Return a file's bytes. `limit_name` is the setting to raise if there are too many."""
        with self.open(real) as stream:
            size = os.fstat(stream.fileno()).st_size
            data = stream.read(max_bytes + 1) if size <= max_bytes else b""
        if max(size, len(data)) > max_bytes:
            raise too_large(max_bytes, limit_name)
        return data

    def shortest_name(self, path: Path) -> str:
        """Spell a path so that it leads back here, even once a client has normalised the text.

        It is relative to its root where that will do, and escaped only where it must be.
        """
        names = [
            "/".join(path.parts[len(base.parts) :])
            for base in dict.fromkeys((self.project_root, *self.roots))
            if path != base and surely_lies_in(path, base)
        ] + [str(path)]
        real = self._found(path)
        if real is None:  # The name can only be shown.
            return quotable_path(names[0] if len(self.roots) == 1 else names[-1])
        for name in (quotable_path(composed(name)) for name in names):
            if all(self._found(it) == real for it in {name, unicodedata.normalize("NFD", name)}):
                return name
        escaped = [escaped_path(name) for name in names]
        return next((name for name in escaped if self._found(name) == real), escaped[-1])

    def _find(self, path: Path) -> Path:
        bases = [self.project_root, *self.roots] if not path.is_absolute() else [path]
        reals = [real_path(base / path) for base in bases]

        def candidates() -> Iterator[Path]:
            yield from reals
            yield from map(_as_stored, reals)

        is_allowed = False
        for real in filter(self.allows, candidates()):
            is_allowed = True
            if os.path.exists(real):  # noqa: PTH110 - Path.exists raises on an overlong name.
                return real
        if not is_allowed:
            self._checked(reals[0])
        raise _not_found()

    def _found(self, spelled: str | Path) -> Path | None:
        try:
            return self.resolve(spelled)
        except QuireError:
            return None

    def _default_project(self) -> Path:
        here = real_path(".")
        return here if self.allows(here) or not self.roots else self.roots[0]

    def _parse(self, spelled: str | Path) -> Path:
        text = str(spelled)
        if len(text) > 1 and text[0] == text[-1] == '"':  # As Explorer's "Copy as path" gives it.
            text = text[1:-1]
        if text[:5].lower() == "file:":
            text = _path_of_uri(text)
        if not text.strip():
            raise QuireError(Code.INVALID_SOURCE, "The path is empty. Name a file or a folder.")
        # Before any look at the disk: merely resolving a UNC path sends the user's credentials.
        if reason := self._forbidden_form(Path(text)):
            raise _denied(reason)
        return Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises on "~draft".

    def _forbidden_form(self, path: Path) -> str | None:
        is_mapped = any(lies_in(path, root) for root in self._mapped_roots)
        return forbidden_form(path, allow_unc=self._allow_unc or is_mapped)

    def _checked(self, real: Path) -> Path:
        if reason := self.objection(real):
            raise _denied(reason)
        return real


def real_path(path: str | Path) -> Path:
    """Resolve `~`, `..`, symbolic links and junctions."""
    text = os.path.expanduser(path)  # noqa: PTH111
    # At a loop of links `realpath` gives up, and returns the rest with its links unresolved.
    for _ in range(_MAX_RESOLUTIONS):
        text, before = os.path.realpath(text), text
        if text == before:
            return Path(text)
    raise _denied("its links go round in a loop")


def root_setting(path: str | Path) -> str:
    """Spell a path in full for a setting. A mapped drive keeps its letter, which allows it."""
    real = real_path(path)
    return str(Path(path).expanduser().absolute() if _is_mapped(Path(path), real) else real)


def surely_lies_in(real: Path, root: Path) -> bool:
    """Another case or composition of the root counts only if the disk says it is that folder."""
    if real.parts[: len(root.parts)] == root.parts:
        return True
    top = Path(*real.parts[: len(root.parts)])
    return folded(top) == folded(root) and _is_same_entry(top, root) is True


def too_large(max_bytes: int, limit_name: str) -> QuireError:
    return QuireError(
        Code.DOCUMENT_TOO_LARGE,
        f"The file is larger than {max_bytes:,} bytes. Split it, or raise {limit_name}.",
    )


def _may_lie_in(real: Path, root: Path) -> bool:
    """Another composition of the root counts, and another case unless it is another folder."""
    top = Path(*real.parts[: len(root.parts)])
    if folded(top) != folded(root):
        return False
    return composed(top) == composed(root) or _is_same_entry(top, root) is not False


def _is_same_entry(one: Path, other: Path) -> bool | None:
    """Return None if one is missing, or the file system does not number its files."""
    try:
        first, second = one.lstat(), other.lstat()
    except OSError:
        return None
    return os.path.samestat(first, second) if first.st_ino else None


def _is_mapped(spelled: Path, real: Path) -> bool:
    return is_unc(real) and not is_unc(spelled)


def _refuse_unwritable_name(real: Path) -> None:
    # Windows counts characters, and the others bytes.
    names = real.parts if sys.platform == "win32" else map(os.fsencode, real.parts)
    if any(len(name) > _MAX_NAME_LENGTH for name in names):
        raise invalid_arguments(f"A name in the path is longer than {_MAX_NAME_LENGTH}. Shorten it")
    if file := next(filter(os.path.isfile, real.parents), None):
        raise invalid_arguments(f"{file.name} is a file, so nothing can go in it. Name a folder")


def _as_stored(real: Path) -> Path:
    """Respell each missing name as the one entry of its folder that differs only in composition."""
    if str(real).isascii() or os.path.lexists(real):
        return real
    stored = Path(real.anchor)
    for name in real.parts[1:]:
        alike = []
        if not name.isascii() and not os.path.lexists(stored / name):
            with suppress(OSError):
                alike = [it for it in stored.iterdir() if composed(it.name) == composed(name)]
        stored = alike[0] if len(alike) == 1 else stored / name
    return real_path(stored)


def _path_of_uri(uri: str) -> str:
    from urllib.request import url2pathname

    try:
        parts = urlsplit(uri, allow_fragments=False)
        host = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
        # `url2pathname` alone would replace the bytes of a name that is not UTF-8.
        path = _NON_ASCII_ESCAPES.sub(lambda it: os.fsdecode(unquote_to_bytes(it[0])), parts.path)
        return url2pathname(host + path)
    except (ValueError, OSError):
        raise QuireError(Code.INVALID_SOURCE, "The file: URI is malformed. Pass a path.") from None


def _location_of(stream: BinaryIO) -> Path:
    """Ask the kernel where an open file is, which no later swap of a folder can change."""
    if sys.platform == "win32":
        import msvcrt

        import win32file

        final = win32file.GetFinalPathNameByHandle(msvcrt.get_osfhandle(stream.fileno()), 0)
        return Path(final.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\"))
    elif sys.platform == "darwin":
        import fcntl

        return Path(os.fsdecode(fcntl.fcntl(stream, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    else:
        return Path(f"/proc/self/fd/{stream.fileno()}").readlink()


def _denied(reason: str) -> QuireError:
    return QuireError(Code.PATH_DENIED, f"The path is refused: {reason}.")


def _not_found() -> QuireError:
    return QuireError(
        Code.SOURCE_NOT_FOUND,
        "There is no such file. Check the spelling; a relative path starts at an allowed folder.",
    )
