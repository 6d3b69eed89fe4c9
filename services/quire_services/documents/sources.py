"""Where a document's bytes come from. Its identity is their hash, never a name or a date."""

import hashlib
import io
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from quire_limits.paths import PathPolicy, real_path, too_large
from quire_model.anchors import attachment_path
from quire_model.formats import Format, require_format
from quire_model.signatures import held_format

SIZE_SETTING = "QUIRE_MAX_DOCUMENT_BYTES"
_CHUNK_BYTES = 2**20
_REMEMBERED_HASHES = 200_000
# A file changed this recently could change again under the same coarse timestamp.
_SETTLED_AFTER_NS = 2 * 10**9


class Source(msgspec.Struct, frozen=True):
    name: str  # The file's name alone.
    sha256: str
    size: int
    open: Callable[[], BinaryIO]
    path: Path | None = None  # The real path of a local file.
    private: bool = False  # Never enters the persistent cache.
    version: "FileVersion | None" = None
    held: Format | None = None  # What its signature says, which counts for more than its name.
    attachment: tuple[int, ...] = ()  # The way to it from the file at `path`.

    @property
    def format(self) -> Format:
        return self.held or require_format(self.name)

    @property
    def spelled(self) -> str:
        """The whole path that leads to it."""
        return attachment_path(str(self.path), self.attachment)


class Content(NamedTuple):
    sha256: str
    held: Format | None


class FileVersion(msgspec.Struct, frozen=True, array_like=True):
    """Differs after any change to a file, even one that restores its size and modification time."""

    device: int
    inode: int
    size: int
    modified_ns: int
    changed_ns: int

    @property
    def is_settled(self) -> bool:
        return time.time_ns() - self.changed_ns > _SETTLED_AFTER_NS


def version_of(stream: BinaryIO) -> FileVersion:
    status = os.fstat(stream.fileno())
    changed_ns = status.st_ctime_ns
    if sys.platform == "win32":  # There, st_ctime is the time of creation.
        import msvcrt

        import win32file

        handle = msvcrt.get_osfhandle(stream.fileno())
        times = win32file.GetFileInformationByHandleEx(handle, win32file.FileBasicInfo)
        changed_ns = max(int(times["ChangeTime"].timestamp() * 1e9), status.st_mtime_ns)
    return FileVersion(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, changed_ns)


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


class LocalSources:
    """Hashes files under the path policy, once for each version. This blocks."""

    def __init__(self, policy: PathPolicy, max_bytes: int) -> None:
        self._policy = policy
        self._max_bytes = max_bytes
        self._hashes: dict[FileVersion, Content] = {}

    def find(self, spelled: str | Path) -> Source:
        real = self._policy.resolve(spelled)
        content, version, _ = self._open_and_hash(real)
        return local_source(self._policy, real, content, version)

    def identify(self, path: Path) -> tuple[Content, FileVersion, bool]:
        """Return a listed file's content and version, and whether the version can stand for it."""
        version = _quick_version(path)
        if version and version.size <= self._max_bytes and version in self._hashes:
            return self._hashes[version], version, True
        return self._open_and_hash(real_path(path))

    def remember(self, version: FileVersion, content: Content) -> None:
        if len(self._hashes) >= _REMEMBERED_HASHES:
            self._hashes.clear()
        self._hashes[version] = content

    def _open_and_hash(self, real: Path) -> tuple[Content, FileVersion, bool]:
        with self._policy.open(real) as stream:
            version = version_of(stream)
            if version.size > self._max_bytes:
                raise too_large(self._max_bytes, SIZE_SETTING)
            settled = version.is_settled
            content = self._hashes.get(version) or Content(
                hash_stream(stream, self._max_bytes), held_format(stream)
            )
            if settled := settled and version == version_of(stream):
                self.remember(version, content)
        return content, version, settled


def local_source(policy: PathPolicy, real: Path, content: Content, version: FileVersion) -> Source:
    name = real.name.encode(errors="replace").decode()  # It may not be UTF-8.
    return Source(
        name,
        content.sha256,
        version.size,
        lambda: policy.open(real),
        real,
        version=version,
        held=content.held,
    )


def source_of_bytes(name: str, data: bytes) -> Source:
    """Wrap bytes that exist nowhere on disk, such as a remote read's. They stay private."""
    sha256 = hashlib.sha256(data).hexdigest()
    held = held_format(io.BytesIO(data))
    return Source(name, sha256, len(data), lambda: io.BytesIO(data), private=True, held=held)


def hash_stream(stream: BinaryIO, max_bytes: int, copy: BinaryIO | None = None) -> str:
    """Return the stream's SHA-256, writing it to `copy` on the way."""
    digest, size = hashlib.sha256(), 0
    while chunk := stream.read(_CHUNK_BYTES):
        size += len(chunk)
        if size > max_bytes:
            raise too_large(max_bytes, SIZE_SETTING)
        digest.update(chunk)
        if copy:
            copy.write(chunk)
    return digest.hexdigest()
