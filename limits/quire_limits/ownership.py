"""Keeping a folder to the user who runs Quire: mode 0700, or an owner-only ACL on Windows."""

import os
import stat
import sys
from pathlib import Path

if sys.platform == "win32":
    import ntsecuritycon
    import win32api
    import win32security

    def _user_sid() -> "win32security._win32typing.PySID":  # type: ignore[name-defined]
        token = win32security.OpenProcessToken(
            win32api.GetCurrentProcess(), win32security.TOKEN_QUERY
        )
        return win32security.GetTokenInformation(token, win32security.TokenUser)[0]

    def user_namespace() -> str:
        return "user-" + str(win32security.ConvertSidToStringSid(_user_sid())).rpartition("-")[2]

    def restrict_to_owner(folder: Path) -> bool:
        """Shut everybody else out of `folder`, and tell whether that worked."""
        acl = win32security.ACL()
        inherited = win32security.OBJECT_INHERIT_ACE | win32security.CONTAINER_INHERIT_ACE
        acl.AddAccessAllowedAceEx(
            win32security.ACL_REVISION, inherited, ntsecuritycon.FILE_ALL_ACCESS, _user_sid()
        )
        parts = (
            win32security.DACL_SECURITY_INFORMATION
            | win32security.PROTECTED_DACL_SECURITY_INFORMATION
        )
        try:
            win32security.SetNamedSecurityInfo(
                str(folder), win32security.SE_FILE_OBJECT, parts, None, None, acl, None
            )
        except win32security.error:
            return False
        return True

    def others_can_replace_entries(folder: Path) -> bool:
        return False  # The entry's own protected ACL decides.

else:

    def user_namespace() -> str:
        return f"user-{os.getuid()}"

    def restrict_to_owner(folder: Path) -> bool:
        """Shut everybody else out of `folder`, and tell whether that worked."""
        status = folder.lstat()
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
            return False
        folder.chmod(0o700)
        return not folder.stat().st_mode & 0o077

    def others_can_replace_entries(folder: Path) -> bool:
        mode = folder.stat().st_mode
        return bool(mode & stat.S_IWOTH) and not mode & stat.S_ISVTX
