"""A generation: write-once records of one document under one fingerprint. It only grows.

Each record starts with a checksum of its generation, name and content. A record that fails it is
dropped and reads as absent, so the caller makes it again.
"""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from quire_limits.files import (
    create_atomically,
    replacing,
    storage_error,
    when_free,
    write_atomically,
)

T = TypeVar("T")

_ATTEMPTS = 5
_CHECKSUM_BYTES = 32
_ORIGINAL = "original"


class Generation:
    """A leased generation. Until `release`, no process evicts or deletes it. All methods block."""

    def __init__(self, path: Path, lease: ExitStack, note_written: Callable[[int], None]) -> None:
        self.path = path
        self.note_written = note_written  # For those who write files of their own under `path`.
        self._lease = lease

    @property
    def original(self) -> Path:
        """Where the document's bytes are, if kept. Their checksum is the document's ID."""
        return self.path / _ORIGINAL

    def read(self, name: str) -> bytes | None:
        try:
            stored = when_free((self.path / name).read_bytes)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise storage_error(error) from None
        content = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] == self._checksum(name, content):
            return content
        self.discard(name)
        return None

    def write(self, name: str, content: bytes) -> bool:
        """Store a record unless one has that name, and tell whether this one was stored."""
        path, stored = self.path / name, self._checksum(name, content) + content
        return self._store(
            len(content), lambda: create_atomically(path, stored, durable=False, private=True)
        )

    def replace(self, name: str, content: bytes) -> None:
        """Store a note that may change, such as a failure that expires."""
        path, stored = self.path / name, self._checksum(name, content) + content
        self._store(
            len(content), lambda: write_atomically(path, stored, durable=False, private=True)
        )

    def discard(self, name: str) -> None:
        with suppress(OSError):
            (self.path / name).unlink()

    def names(self) -> list[str]:
        try:
            return os.listdir(self.path)  # noqa: PTH208 - Thousands of Paths would be wasted.
        except FileNotFoundError:
            return []

    def keep_original(self, verified_copy: Path) -> None:
        def copy() -> None:
            with (
                verified_copy.open("rb") as source,
                replacing(self.original, durable=False, private=True) as target,
            ):
                shutil.copyfileobj(source, target)

        self._store(verified_copy.stat().st_size, copy)

    def release(self) -> None:
        with suppress(OSError):
            os.utime(self.path)  # Eviction goes by this time.
        self._lease.close()

    def _store(self, size: int, write: Callable[[], T]) -> T:
        result = within_folder(self.path, write)
        self.note_written(size)
        return result

    def _checksum(self, name: str, content: bytes) -> bytes:
        digest = hashlib.sha256(f"{self.path.name}/{name}\0".encode())
        digest.update(content)
        return digest.digest()


def within_folder(folder: Path, action: Callable[[], T]) -> T:
    """Make `folder` and act in it. Anybody may delete the cache, even between those two steps."""
    attempts_left = _ATTEMPTS
    while True:
        try:
            make_private_folders(folder)
            return action()
        except OSError as error:
            attempts_left -= 1
            if not (attempts_left and isinstance(error, FileNotFoundError | FileExistsError)):
                raise storage_error(error) from None


def make_private_folders(folder: Path) -> None:
    """Like `mkdir(parents=True)`, which would leave the parents open to others."""
    if not folder.is_dir():
        make_private_folders(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
