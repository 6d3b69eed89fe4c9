"""Giving a new file the owner, permissions, ACL and extended attributes of the one it replaces.

`copy_attributes` copies all that it may, and tells whether that was everything. Times are left
alone, since sync and backup programs find a changed file by them.
"""

import os
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    # ReplaceFile would do much of this, but it drops the owner, and takes the old file away before
    # the new one is in place: a reader or a crash between the two finds no file.
    import shutil

    import pywintypes
    import win32file
    import win32security

    _REFUSALS = (OSError, pywintypes.error)
    # Invalid function, end of file, not supported, invalid parameter.
    _NO_STREAMS_HERE = (1, 38, 50, 87)
    _FLAGS = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED

    def copy_attributes(source: Path, target: BinaryIO) -> bool:
        flags, new_flags = (
            source.stat().st_file_attributes,
            os.fstat(target.fileno()).st_file_attributes,
        )
        kept = _try_each(
            lambda: _copy_streams(source, target.name),
            lambda: win32file.SetFileAttributesW(target.name, new_flags | flags & _FLAGS),
            lambda: _copy_security(source, target.name, win32security.DACL_SECURITY_INFORMATION),
            lambda: _copy_security(source, target.name, win32security.GROUP_SECURITY_INFORMATION),
            lambda: _copy_security(source, target.name, win32security.OWNER_SECURITY_INFORMATION),
        )
        return kept and not flags & ~new_flags & stat.FILE_ATTRIBUTE_ENCRYPTED

    def _copy_streams(source: Path, target: str) -> None:
        """The Mark of the Web, which has Office open a download in Protected View, is one."""
        try:
            streams = win32file.FindStreams(str(source))
        except pywintypes.error as error:
            if error.winerror in _NO_STREAMS_HERE:
                return
            raise
        for _, name in streams:
            if name != "::$DATA":
                with open(f"{source}{name}", "rb") as old, open(f"{target}{name}", "wb") as new:  # noqa: PTH123
                    shutil.copyfileobj(old, new)

    def _copy_security(source: Path, target: str, part: int) -> None:
        old, new = (win32security.GetFileSecurity(str(each), part) for each in (source, target))
        # Setting even the same value needs a right that shares withhold. The stubs lack the buffer.
        if bytes(old) != bytes(new):  # type: ignore[call-overload]
            win32security.SetFileSecurity(target, part, old)

else:
    _REFUSALS = (OSError,)

    def copy_attributes(source: Path, target: BinaryIO) -> bool:
        status, descriptor = source.stat(), target.fileno()
        return _try_each(
            lambda: os.fchown(descriptor, -1, status.st_gid),  # Allowed to any member of the group.
            lambda: _copy_extended(source, descriptor),
            lambda: os.fchmod(descriptor, stat.S_IMODE(status.st_mode)),
            lambda: os.fchown(descriptor, status.st_uid, -1),
        )

    if sys.platform == "darwin":
        import ctypes

        _COPYFILE_ACL, _COPYFILE_XATTR = 1, 4

        def _copy_extended(source: Path, descriptor: int) -> None:
            fcopyfile = ctypes.CDLL(None).fcopyfile
            with source.open("rb") as old:
                if fcopyfile(old.fileno(), descriptor, None, _COPYFILE_ACL | _COPYFILE_XATTR):
                    raise OSError

    else:
        import errno

        def _copy_extended(source: Path, descriptor: int) -> None:
            """The ACL is among them. The new file may have inherited one that the old has not."""
            old, new = _extended(source), _extended(descriptor)
            for name in new.keys() - old.keys():
                os.removexattr(descriptor, name)
            # `user.` before `system.`, whose ACL may take away the right to set them.
            for name, value in sorted(old.items() - new.items(), reverse=True):
                os.setxattr(descriptor, name, value)

        def _extended(file: Path | int) -> dict[str, bytes]:
            try:
                return {name: os.getxattr(file, name) for name in os.listxattr(file)}
            except OSError as error:
                if error.errno == errno.ENOTSUP:
                    return {}
                raise


def _try_each(*steps: Callable[[], object]) -> bool:
    succeeded = True
    for step in steps:
        try:
            step()
        except _REFUSALS:
            succeeded = False
    return succeeded
