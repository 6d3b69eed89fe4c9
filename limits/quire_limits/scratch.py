"""This process's private temporary folder. A kernel lock tells later starts when its owner died."""

import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from quire_limits.locks import lock, try_lock
from quire_limits.ownership import restrict_to_owner

_PREFIX = "quire-scratch-"
_LOCK_NAME = "owner.lock"
_CLAIMED_NAME = "claimed"  # Made after the lock is held: without it, the owner may be starting.
_UNCLAIMED_GRACE_SECONDS = 24 * 3600


class Scratch:
    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        restrict_to_owner(self.path)
        self._lock = lock(self.path / _LOCK_NAME)
        (self.path / _CLAIMED_NAME).touch()

    def new_folder(self) -> Path:
        if not self.path.is_dir():  # A system cleaner may empty the temporary folder at any time.
            self.path.mkdir(0o700)
        return Path(tempfile.mkdtemp(prefix="", dir=self.path))

    def close(self) -> None:
        self._lock.release()
        remove_tree(self.path)


def remove_tree(folder: Path) -> None:
    """Remove what can be removed. Links are never followed, so a worker's cannot mislead it."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


def clear_leftovers() -> None:
    """Remove the scratch folders of this user's dead processes."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _may_be_abandoned(folder) and (held := try_lock(folder / _LOCK_NAME)):
                held.release()
                remove_tree(folder)


def _may_be_abandoned(folder: Path) -> bool:
    status = folder.lstat()
    if folder.is_symlink() or (sys.platform != "win32" and status.st_uid != os.getuid()):
        return False
    is_old = time.time() - status.st_mtime > _UNCLAIMED_GRACE_SECONDS
    return is_old or (folder / _CLAIMED_NAME).exists()
