"""Whether a file may be replaced, or someone would lose work by it."""

import os
import sys
from pathlib import Path

from quire_model.errors import Code, QuireError
from quire_model.formats import format_of


def refuse_if_in_use(path: Path) -> None:
    """A rename would succeed regardless on POSIX, and the program's next save would undo it."""
    if not path.exists():
        return
    if not os.access(path, os.W_OK):
        raise QuireError(
            Code.FILE_READ_ONLY,
            f"{path} is read-only, so nothing was changed. Make it writable, or edit a copy.",
        )
    if sys.platform == "win32":
        try:
            path.open("r+b").close()
        except PermissionError:
            raise locked(path) from None
    for name in _lock_names(path):
        if os.path.lexists(path.with_name(name)):
            raise locked(
                path, f" If it is closed already, delete the leftover file {name} beside it."
            )


def locked(path: Path, hint: str = "") -> QuireError:
    return QuireError(
        Code.FILE_LOCKED,
        f"{path} is open in Word, Excel or another program, so nothing was changed. Close it "
        f"there and call again.{hint}",
    )


def _lock_names(path: Path) -> list[str]:
    """LibreOffice's, Excel's, and Word's, which drops up to two letters of a longer name."""
    row = format_of(path)  # Without one, it may be a template of Word's.
    dropped = min(row.lock_drops if row else 2, max(0, len(path.stem) - 6))
    return [f".~lock.{path.name}#", f"~${path.name}", f"~${path.name[dropped:]}"]
