"""This process's private temporary folder. A kernel lock tells later starts when its owner died."""

import os
import shutil
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from quire_limits.locks import try_lock
from quire_limits.ownership import restrict_to_owner

_PREFIX = "quire-scratch-"
_LOCK_NAME = "owner.lock"


class Scratch:
    def __init__(self) -> None:
        self._held = ExitStack()
        while True:  # Until it is locked, another start may take it for a leftover.
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
            if self._claim():
                break
        # Copies of documents. A worker that serves one after another may read those in the first.
        self.documents, self.secrets = self.path / "documents", self.path / "secrets"

    def new_folder(self) -> Path:
        self.restore()
        return Path(tempfile.mkdtemp(prefix="", dir=self.path))

    def restore(self) -> None:
        """A system cleaner may empty the temporary folder at any time."""
        if not self.path.is_dir():
            self.path.mkdir(0o700, exist_ok=True)
            self._claim()

    def close(self) -> None:
        self._held.close()
        remove_tree(self.path)

    def _claim(self) -> bool:
        self._held.close()
        with suppress(FileNotFoundError):
            restrict_to_owner(self.path)
            if held := try_lock(self.path / _LOCK_NAME):
                self._held = held
                return (self.path / _LOCK_NAME).exists()
        return False


def remove_tree(folder: Path) -> None:
    """Remove what can be removed. Links are never followed, so a worker's cannot mislead it."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


def clear_leftovers() -> None:
    """Remove the scratch folders of this user's dead processes."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _is_own(folder) and (held := try_lock(folder / _LOCK_NAME)):
                with held:
                    remove_tree(folder)
                if sys.platform == "win32":  # There the lock file stays for as long as it is open.
                    remove_tree(folder)


def _is_own(folder: Path) -> bool:
    if folder.is_symlink():
        return False
    return sys.platform == "win32" or folder.lstat().st_uid == os.getuid()
