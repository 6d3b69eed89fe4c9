"""Earlier versions of the files that Quire changed, so that a change can be taken back.

KEY-NUMBER           a file's bytes before one change; KEY is a hash of its path
KEY-NUMBER.pending   the same, while the file is being replaced or restored

A version is on the disk before its file is touched. After a kill or a failed write, the file itself
tells what became of a pending one: if it holds that version's bytes, there is nothing to take back.
"""

import hashlib
import os
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from quire_cache.eviction import GenerationUsage, evict
from quire_cache.generation import within_folder
from quire_limits.files import clear_abandoned, when_free, write_atomically
from quire_limits.locks import lock, try_lock
from quire_model.errors import Code, QuireError

_LOCK_NAME = "lock"
_PENDING = ".pending"
_DIGEST_BYTES = 32


class Version(msgspec.Struct, frozen=True, kw_only=True):
    content: bytes
    record: bytes  # What the project knew of the file then.
    successor: bytes  # The digest of the bytes that took its place.

    def was_replaced_by(self, content: bytes) -> bool:
        return self.successor == _digest(content)


class Versions:
    """All methods block."""

    def __init__(self, folder: Path, max_bytes: int, max_seconds: float) -> None:
        self.folder = folder
        self.max_bytes = max_bytes
        self.max_seconds = max_seconds

    @contextmanager
    def history(self, path: Path) -> Iterator["History"]:
        """Yield a file's versions. No other server with this store changes a file meanwhile."""
        with within_folder(self.folder, lambda: lock(self.folder / _LOCK_NAME)):
            self._evict()
            yield History(self.folder, path)
            self._evict()

    def entries(self) -> list[GenerationUsage]:
        entries = []
        for file in sorted(self.folder.glob("[!.]*-*")):
            with suppress(OSError):
                status = file.stat()
                entries.append(GenerationUsage(file.name, status.st_size, status.st_mtime))
        return entries

    def sweep(self, *, everything: bool = False) -> None:
        """Remove what is too old or too much, unless a change is under way, which does so too."""
        with suppress(OSError):  # There is no folder until the first change.
            if held := try_lock(self.folder / _LOCK_NAME):
                with held:
                    self._evict(everything)

    def _evict(self, everything: bool = False) -> None:
        entries = self.entries()
        # The latest change can be taken back however large its file is.
        newest = max(entries, key=lambda entry: entry.last_used, default=None)
        room = max(self.max_bytes, newest.size if newest else 0)
        evict(entries, 0 if everything else room, time.time() - self.max_seconds, self._remove)
        clear_abandoned(self.folder, older_than=0)

    def _remove(self, name: str) -> bool:
        try:
            (self.folder / name).unlink()
        except OSError:
            return False
        return True


class History:
    """The versions of one file. Get it from `Versions.history`."""

    def __init__(self, folder: Path, path: Path) -> None:
        name = str(path)
        if sys.platform in ("win32", "darwin"):  # There one file has many spellings.
            name = unicodedata.normalize("NFC", name).lower()
        self._folder, self._key = folder, _digest(os.fsencode(name)).hex()[:32]

    def last(self, current: bytes) -> Version | None:
        """Return the version before the last change. `current` is what the file holds now."""
        files = self._settled(current)
        return _load(files[-1]) if files else None

    @contextmanager
    def keeping(self, current: bytes, record: bytes, new: bytes) -> Iterator[None]:
        """Keep `current`, while the block puts `new` in its place."""
        files = self._settled(current)
        number = int(files[-1].name.rpartition("-")[2]) + 1 if files else 1
        pending = self._folder / f"{self._key}-{number:09}{_PENDING}"
        data = msgspec.msgpack.encode(
            Version(content=current, record=record, successor=_digest(new))
        )
        try:
            write_atomically(pending, _digest(data) + data, private=True)
        except OSError as error:
            raise QuireError(
                Code.STORAGE_FAILED,
                f"The file's present version could not be kept for undo: {error.strerror}. "
                "Nothing was changed. Make room in the cache folder, or write to a new outputPath.",
            ) from None
        yield
        with suppress(OSError):  # The change is made, and the next one settles this.
            _confirm(pending)

    @contextmanager
    def dropping_last(self) -> Iterator[None]:
        """Drop the version that `last` gave, while the block restores it."""
        file = self._files()[-1]
        pending = when_free(lambda: file.rename(file.with_suffix(_PENDING)))
        yield
        with suppress(OSError):
            pending.unlink()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._key}-*"))

    def _settled(self, current: bytes) -> list[Path]:
        for pending in self._folder.glob(f"{self._key}-*{_PENDING}"):
            version = _load(pending)
            if version and version.content != current:
                _confirm(pending)
            else:
                pending.unlink()
        return self._files()


def _confirm(pending: Path) -> None:
    when_free(lambda: pending.rename(pending.with_suffix("")))


def _load(file: Path) -> Version | None:
    """A damaged version reads as absent."""
    stored = memoryview(file.read_bytes())
    digest, data = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return msgspec.msgpack.decode(data, type=Version) if _digest(data) == digest else None


def _digest(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(data).digest()
