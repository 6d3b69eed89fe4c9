"""Writing files so that a crash leaves the old content or the new, never a mixture."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from quire_model.errors import QuireError

T = TypeVar("T")

_TEMPORARY_PATTERN = ".quire-{}.tmp"
# No write takes this long, so an older temporary file belongs to a process that was killed.
ABANDONED_AFTER_SECONDS = 600
_BUSY_SECONDS = 2.0 if sys.platform == "win32" else 0.0
_BUSY_POLL_SECONDS = 0.005


@contextmanager
def replacing(path: Path, *, durable: bool = True, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a stream whose content takes the place of `path` if the block succeeds.

    `durable` waits for the disk, which checksummed cache files can do without. A `private` file is
    its owner's alone; any other keeps the permissions of the file that it replaces.
    """
    with _temporary_beside(path, private) as (temporary, stream):
        yield stream
        _finish(stream, durable)
        if not private:
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
        when_free(lambda: temporary.replace(path))


def write_atomically(
    path: Path, data: bytes, *, durable: bool = True, private: bool = False
) -> None:
    with replacing(path, durable=durable, private=private) as stream:
        stream.write(data)


def create_atomically(
    path: Path, data: bytes, *, durable: bool = True, private: bool = False
) -> bool:
    """Write `path` whole unless the name is taken, and tell whether it was written."""
    with _temporary_beside(path, private) as (temporary, stream):
        stream.write(data)
        _finish(stream, durable)
        try:
            if sys.platform == "win32":  # There a rename never replaces.
                when_free(lambda: temporary.rename(path))
            else:
                os.link(temporary, path)
        except FileExistsError:
            return False
        except OSError:
            if sys.platform == "win32":
                raise
            # FAT and some network drives have no hard links: claim the name, then fill it.
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                return False
            temporary.replace(path)
        return True


def when_free(action: Callable[[], T]) -> T:
    """Act on a file, waiting briefly on Windows for a reader or a virus scanner to let go of it.

    There an open file cannot be renamed or replaced, nor opened while it is being renamed.
    """
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(_BUSY_POLL_SECONDS)


def clear_abandoned(folder: Path, older_than: float = ABANDONED_AFTER_SECONDS) -> None:
    """Remove the temporary files that killed processes left in `folder`."""
    for temporary in folder.glob(_TEMPORARY_PATTERN.format("*")):
        with suppress(OSError):
            if time.time() - temporary.lstat().st_mtime >= older_than:
                temporary.unlink()


def storage_error(error: OSError) -> QuireError:
    """Word a failed read or write without giving away a path."""
    return QuireError(
        "storage_failed",
        f"A file could not be read or written: {error.strerror or 'unknown cause'}. "
        "Check the free space and the folder's permissions, then try again.",
    )


@contextmanager
def _temporary_beside(path: Path, private: bool) -> Iterator[tuple[Path, BinaryIO]]:
    temporary = path.with_name(_TEMPORARY_PATTERN.format(secrets.token_hex(8)))
    mode = 0o600 if private else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield temporary, stream
    finally:
        temporary.unlink(missing_ok=True)


def _finish(stream: BinaryIO, durable: bool) -> None:
    stream.flush()
    if durable:
        os.fsync(stream.fileno())
    stream.close()
