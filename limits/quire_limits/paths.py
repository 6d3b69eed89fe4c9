"""The one path policy. Nothing is reachable without an allow root, and deny roots always win.

A path is judged by where it really leads, and a refusal never tells whether a file exists.
"""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from quire_limits.path_rules import forbidden_form, lies_in
from quire_model.errors import QuireError

# macOS volumes usually ignore case, and resolving a path does not correct it.
_DENY_IGNORES_CASE = sys.platform == "darwin"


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
        self.roots = tuple(dict.fromkeys(map(real_path, allow_roots)))
        self._deny_roots = tuple(map(real_path, deny_roots))
        self.unrestricted = unrestricted
        self._allow_unc = allow_unc
        self.project_root = real_path(project_root) if project_root else self._default_project()

    def allows(self, real: Path) -> bool:
        """Tell whether an already resolved path is reachable."""
        return self._objection(real) is None

    def resolve(self, spelled: str | Path) -> Path:
        """Return the real path of an existing file or folder, as a user may have typed it."""
        path = self._parse(spelled)
        bases = [self.project_root, *self.roots] if not path.is_absolute() else [path]
        reals = [real_path(base / path) for base in bases]
        allowed = [real for real in reals if self.allows(real)] or [self._checked(reals[0])]
        for real in allowed:
            if os.path.exists(real):  # noqa: PTH110 - Path.exists raises on an overlong name.
                return real
        raise _not_found()

    def resolve_for_writing(self, spelled: str | Path) -> Path:
        """Return the real path of a file that need not exist yet, relative to the project root."""
        real = self._checked(real_path(self.project_root / self._parse(spelled)))
        if os.path.exists(real) and not real.is_file():  # noqa: PTH110
            raise _denied("it is a folder or a device, not a regular file")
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
                "path_denied",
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

    def files_under(self, real_folder: Path) -> Iterator[Path]:
        """Yield the reachable files below a folder, in name order.

        Hidden folders and links to folders are not entered. A link to a file is given as it is
        named, if its target is reachable.
        """
        for parent, folders, names in os.walk(real_folder):
            here = Path(parent)
            folders[:] = sorted(
                name
                for name in folders
                if not name.startswith(".")
                and real_path(here / name) == here / name
                and self.allows(here / name)
            )
            for name in sorted(names):
                path = here / name
                if self.allows(real_path(path) if path.is_symlink() else path):
                    yield path

    def shortest_name(self, real: Path) -> str:
        """Spell a path relative to its root where that resolves back to it, else in full."""
        for base in (self.project_root, *self.roots):
            if real != base and lies_in(real, base):
                relative = real.relative_to(base).as_posix()
                try:
                    if self.resolve(relative) == real:
                        return relative
                except QuireError:
                    continue
        return str(real)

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
            raise QuireError("invalid_source", "The path is empty. Name a file or a folder.")
        # Before any look at the disk: merely resolving a UNC path sends the user's credentials.
        if reason := forbidden_form(Path(text), allow_unc=self._allow_unc):
            raise _denied(reason)
        return Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises on "~draft".

    def _objection(self, real: Path) -> str | None:
        if reason := forbidden_form(real, allow_unc=self._allow_unc):
            return reason
        if any(lies_in(real, root, ignore_case=_DENY_IGNORES_CASE) for root in self._deny_roots):
            return "it lies in a folder that --deny-root excludes"
        if self.unrestricted or any(lies_in(real, root) for root in self.roots):
            return None
        return "it is outside the allowed folders. Start the server with --allow-root FOLDER"

    def _checked(self, real: Path) -> Path:
        if reason := self._objection(real):
            raise _denied(reason)
        return real


def real_path(path: str | Path) -> Path:
    """Resolve `~`, `..`, symbolic links and junctions."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def too_large(max_bytes: int, limit_name: str) -> QuireError:
    return QuireError(
        "document_too_large",
        f"The file is larger than {max_bytes:,} bytes. Split it, or raise {limit_name}.",
    )


def _path_of_uri(uri: str) -> str:
    from urllib.request import url2pathname

    try:
        parts = urlsplit(uri, allow_fragments=False)
        host = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
        return url2pathname(host + parts.path)
    except (ValueError, OSError):
        raise QuireError("invalid_source", "The file: URI is malformed. Pass a path.") from None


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
    return QuireError("path_denied", f"The path is refused: {reason}.")


def _not_found() -> QuireError:
    return QuireError(
        "source_not_found",
        "There is no such file. Check the spelling; a relative path starts at an allowed folder.",
    )
