"""Kernel file locks. They die with their process, so nothing is ever stale.

A lock file is never unlinked: a second file under the same name would be a second lock.
Two locks exclude each other within one process as well. Closing the `ExitStack` releases one.
"""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from quire_model.errors import Code, QuireError

DEFAULT_WAIT_SECONDS = 10.0
_POLL_SECONDS = 0.002

if sys.platform == "win32":
    import msvcrt

    import pywintypes
    import win32con
    import win32file
    import winerror

    def _try_lock(descriptor: int, shared: bool) -> bool:
        mode = 0 if shared else win32con.LOCKFILE_EXCLUSIVE_LOCK
        handle = msvcrt.get_osfhandle(descriptor)
        try:
            win32file.LockFileEx(
                handle, mode | win32con.LOCKFILE_FAIL_IMMEDIATELY, 1, 0, pywintypes.OVERLAPPED()
            )
        except pywintypes.error as error:
            if error.winerror != winerror.ERROR_LOCK_VIOLATION:
                raise OSError(0, error.strerror, None, error.winerror) from error
            return False
        return True

    def _unlock(descriptor: int) -> None:
        # Closing the file would unlock it too, but only "eventually".
        win32file.UnlockFileEx(msvcrt.get_osfhandle(descriptor), 1, 0, pywintypes.OVERLAPPED())

else:
    import fcntl

    def _try_lock(descriptor: int, shared: bool) -> bool:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


def try_lock(
    path: Path, *, shared: bool = False, private: bool = True, wait_seconds: float = 0
) -> ExitStack | None:
    """Lock `path`, creating it if need be. None means that somebody else still holds it.

    Only its owner can take a `private` lock; any user who may read the file can take another.
    """
    with ExitStack() as held:
        descriptor = _open(path, private)
        held.callback(os.close, descriptor)
        deadline = time.monotonic() + wait_seconds
        while not _try_lock(descriptor, shared):
            if time.monotonic() >= deadline:
                return None
            time.sleep(_POLL_SECONDS)
        held.callback(_unlock, descriptor)
        return held.pop_all()


def lock(
    path: Path,
    *,
    shared: bool = False,
    private: bool = True,
    busy_code: Code = Code.CACHE_LOCKED,
    wait_seconds: float = DEFAULT_WAIT_SECONDS,
) -> ExitStack:
    """Wait for the lock on `path`. This blocks, so the front calls it in a thread."""
    held = try_lock(path, shared=shared, private=private, wait_seconds=wait_seconds)
    if held is None:
        raise QuireError(
            busy_code,
            f"Another Quire process has held a lock for {wait_seconds:g} s. Try again shortly.",
        )
    return held


def _open(path: Path, private: bool) -> int:
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        return os.open(path, flags | os.O_RDWR | os.O_CREAT, 0o600 if private else 0o666)
    except PermissionError:
        if private or not path.exists():
            raise
        # Another user made it. Only NFS needs a file to be writable before it can be locked.
        return os.open(path, flags | os.O_RDONLY)
