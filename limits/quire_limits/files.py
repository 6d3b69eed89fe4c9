"""Writing files so that a crash leaves the old content or the new, never a mixture."""

import errno
import os
import secrets
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from quire_limits.file_attributes import copy_attributes
from quire_model.errors import Code, QuireError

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
    its owner's alone; any other keeps the owner, permissions, ACL, extended attributes and hard
    links of the file that it replaces.
    """
    # The old file may be closed to others, so the new one is until it has the same mode.
    with _temporary_beside(path, private or path.exists()) as (temporary, stream):
        yield stream
        stream.flush()
        rename_suffices = True
        if not private:
            with suppress(FileNotFoundError):
                rename_suffices = copy_attributes(path, stream) and path.stat().st_nlink <= 1
        _finish(stream, durable or not rename_suffices)
        if rename_suffices or not _rewrite_original(path, temporary):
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
        Code.STORAGE_FAILED,
        f"A file could not be read or written: {error.strerror or 'unknown cause'}. "
        "Check the free space and the folder's permissions, then try again.",
    )


def _rewrite_original(path: Path, temporary: Path) -> bool:
    """Put the new content into the old file itself, or return False if this user or disk cannot.

    Meanwhile the old file has a temporary name and the finished new one stands at `path`, so that
    `path` is whole at every moment.
    """
    if not _may_rewrite(path):
        return False
    original = _temporary_name(path)
    try:
        os.utime(path)  # Or its temporary name would look abandoned.
        os.link(path, original)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) or path.stat().st_nlink > 1:
            raise
        return False
    try:
        old, new = original.read_bytes(), temporary.read_bytes()
        when_free(lambda: temporary.replace(path))
        _sync_name(path)
        try:
            _overwrite(original, new)
        except BaseException:
            _overwrite(original, old)  # It fits in the space that it had.
            when_free(lambda: original.replace(path))
            raise
        with suppress(PermissionError):  # A reader holds `path`, but every name has the content.
            when_free(lambda: original.replace(path))
    finally:
        with suppress(OSError):
            original.unlink()
    return True


def _may_rewrite(path: Path) -> bool:
    status, folder = path.lstat(), path.parent.stat()
    if sys.platform != "win32":
        # In a folder such as /tmp, a link to another's file can be made but never removed.
        owners = (0, status.st_uid, folder.st_uid)
        if folder.st_mode & stat.S_ISVTX and os.geteuid() not in owners:
            return False
    return stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK | os.W_OK)


def _overwrite(path: Path, data: bytes) -> None:
    with when_free(lambda: path.open("r+b")) as stream:
        stream.write(data)
        stream.truncate()
        _finish(stream, durable=True)


def _sync_name(path: Path) -> None:
    """Wait until a rename is on the disk, where the file system offers that."""
    with suppress(OSError):
        if sys.platform == "win32":
            descriptor = os.open(path, os.O_RDWR)
        else:
            descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _temporary_name(path: Path) -> Path:
    return path.with_name(_TEMPORARY_PATTERN.format(secrets.token_hex(8)))


@contextmanager
def _temporary_beside(path: Path, private: bool) -> Iterator[tuple[Path, BinaryIO]]:
    temporary = _temporary_name(path)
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
