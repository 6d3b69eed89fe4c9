"""Which spellings of a path are refused, and when one path lies in another.

These are pure functions of a `PurePath`, so the Windows rules are tested on every platform.
"""

import re
import unicodedata
from pathlib import PurePath, PureWindowsPath

_RESERVED_NAME = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\..*)?", re.I)
_DEVICE_PREFIXES = ("\\\\.\\", "\\\\?\\", "\\??\\")
_KERNEL_FOLDERS = (("/", "dev"), ("/", "proc"), ("/", "sys"))
_POSIX_SYSTEM_FOLDERS = frozenset(
    "bin boot etc home lib lib64 media mnt opt private root sbin srv tmp usr var "
    "applications library system users volumes".split()
)
_WINDOWS_SYSTEM_FOLDERS = frozenset(
    ("windows", "program files", "program files (x86)", "programdata")
)


def forbidden_form(path: PurePath, *, allow_unc: bool) -> str | None:
    """Return why no setting of the roots makes `path` reachable, or None."""
    if "\0" in str(path):
        return "it contains a NUL character"
    if isinstance(path, PureWindowsPath):
        return _forbidden_on_windows(path, allow_unc)
    if path.parts[:2] in _KERNEL_FOLDERS:
        return "it is a device or kernel file"
    return None


def _forbidden_on_windows(path: PureWindowsPath, allow_unc: bool) -> str | None:
    if str(path).startswith(_DEVICE_PREFIXES):
        return "it is a Windows device path"
    if is_unc(path) and not allow_unc:
        return "it is a network (UNC) path, which needs --allow-unc"
    for name in path.parts[1:] if path.anchor else path.parts:
        if ":" in name:
            return "it names an alternate data stream"
        if _RESERVED_NAME.fullmatch(name):
            return "it uses a name that Windows reserves for a device"
        # Windows drops these, so "secret." would reach "secret" past a deny root.
        if name != ".." and name.endswith((".", " ")):
            return "a name in it ends with a dot or a space"
    return None


def is_unc(path: PurePath) -> bool:
    return isinstance(path, PureWindowsPath) and str(path).startswith("\\\\")


def lies_in(path: PurePath, root: PurePath) -> bool:
    """Tell whether resolved `path` is `root` or below it. Windows paths ignore case."""
    inner, outer = path.parts[: len(root.parts)], root.parts
    if isinstance(path, PureWindowsPath):
        return [part.lower() for part in inner] == [part.lower() for part in outer]
    return inner == outer


def composed(name: str | PurePath) -> str:
    """Spell `ü` as one character, as keyboards do. macOS often stores it as two."""
    return unicodedata.normalize("NFC", str(name))


def folded(name: str | PurePath) -> str:
    """Return what is equal for any two names that some file system takes for one."""
    return composed(composed(name).casefold())


def is_too_broad(folder: PurePath, home: PurePath) -> bool:
    """Tell whether `folder` is a drive, a home or a system folder, which nobody means to share."""
    if len(folder.parts) < 2 or lies_in(home, folder):
        return True
    top = folder.parts[1].lower()
    if len(folder.parts) <= 3 and top in ("home", "users"):
        return True
    if isinstance(folder, PureWindowsPath):
        return top in _WINDOWS_SYSTEM_FOLDERS
    return top in _POSIX_SYSTEM_FOLDERS and len(folder.parts) == 2
