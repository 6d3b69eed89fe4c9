"""Which documents a search covers now. The index knows contents; only this knows their paths."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from quire_limits.paths import PathPolicy, real_path, too_large
from quire_limits.walk import LeftOut, walk
from quire_model.errors import Code, QuireError
from quire_model.formats import Format, format_of, require_format
from quire_services.documents.sources import SIZE_SETTING, FileVersion, hash_stream, version_of

_REMEMBERED_HASHES = 200_000


class File(msgspec.Struct, frozen=True):
    path: Path
    format: Format
    sha256: str
    version: FileVersion
    settled: bool  # Whether `version` can stand for the hash.

    @property
    def key(self) -> str:
        return f"{self.sha256}.{self.format.name}"


class Survey(msgspec.Struct):
    is_one_file: bool = False
    copies: dict[str, list[File]] = {}  # The files that hold each document, by its key.
    refused: dict[Path, QuireError] = {}
    left_out: list[LeftOut] = []  # As expected: what is hidden or excluded.
    other_types: Counter[str] = msgspec.field(default_factory=Counter)
    names: dict[str, str] = {}  # Each document's first path below its root, by its key.
    finished: bool = False

    @property
    def documents(self) -> list[File]:
        return [files[0] for files in self.copies.values()]

    def add(self, file: File, name: str) -> None:
        self.copies.setdefault(file.key, []).append(file)
        self.names.setdefault(file.key, name)


class Surveyor:
    """Lists and hashes files under the path policy. It blocks."""

    def __init__(self, policy: PathPolicy, max_bytes: int) -> None:
        self._policy = policy
        self._max_bytes = max_bytes
        self._hashes: dict[FileVersion, str] = {}

    def remember(self, version: FileVersion, key: str) -> None:
        if len(self._hashes) >= _REMEMBERED_HASHES:
            self._hashes.clear()
        self._hashes[version] = key.partition(".")[0]

    def roots_of(self, spelled: str | None) -> Sequence[Path]:
        if spelled:
            return [self._policy.resolve(spelled)]
        if not self._policy.roots:
            raise QuireError(
                Code.PATH_DENIED,
                "There is no folder to search. Pass `path`, or start the server with "
                "--allow-root FOLDER.",
            )
        return [root for root in self._policy.roots if self._policy.allows(root)]

    def survey(self, roots: Sequence[Path], must_stop: Callable[[], bool]) -> Survey:
        survey = Survey(is_one_file=len(roots) == 1 and not roots[0].is_dir())
        if survey.is_one_file:
            file = self.identify(roots[0], require_format(roots[0]))
            survey.add(file, "")
        else:
            for root, found in self._walk(roots):
                if must_stop():
                    return survey
                if isinstance(found, Path):
                    self._visit(survey, root, found)
                elif found.is_expected:
                    survey.left_out.append(found)
                else:
                    survey.refused[found.path] = QuireError(Code.PATH_DENIED, found.reason)
        survey.finished = True
        return survey

    def identify(self, path: Path, file_format: Format) -> File:
        """Hash a file, unless this very version of it was hashed before."""
        version = _quick_version(path)
        if version and version.size <= self._max_bytes and version in self._hashes:
            return File(path, file_format, self._hashes[version], version, settled=True)
        with self._policy.open(real_path(path)) as stream:
            version = version_of(stream)
            if version.size > self._max_bytes:
                raise too_large(self._max_bytes, SIZE_SETTING)
            settled = version.is_settled
            sha256 = self._hashes.get(version) or hash_stream(stream, self._max_bytes)
            if settled := settled and version == version_of(stream):
                self.remember(version, sha256)
        return File(path, file_format, sha256, version, settled)

    def _walk(self, roots: Sequence[Path]) -> Iterator[tuple[Path, Path | LeftOut]]:
        seen: set[Path | LeftOut] = set()  # One root may lie in another.
        for root in roots:
            for found in walk(self._policy, root, roots) if root.is_dir() else [root]:
                if found not in seen:
                    seen.add(found)
                    yield root, found

    def _visit(self, survey: Survey, root: Path, path: Path) -> None:
        if format_of(path) is None and path != root:
            survey.other_types[path.suffix.lower()] += not path.name.startswith(".")
            return
        try:
            # Every tool takes a link for what its target is.
            real = self._policy.resolve(path) if path == root or path.is_symlink() else path
            file = self.identify(path, require_format(real))
        except QuireError as error:
            survey.refused[path] = error
        except OSError as error:
            survey.refused[path] = QuireError(
                Code.PATH_DENIED, f"It cannot be read: {error.strerror}."
            )
        else:
            survey.add(file, str(path)[len(str(root)) :])


def _quick_version(path: Path) -> FileVersion | None:
    """Return a file's version without opening it, where the system gives its time of change so."""
    if sys.platform == "win32":
        return None
    else:
        try:
            it = path.lstat()
        except OSError:
            return None
        return FileVersion(it.st_dev, it.st_ino, it.st_size, it.st_mtime_ns, it.st_ctime_ns)
