"""Linux: a worker reads its document and installed software, and writes only its staging folder."""

import ctypes
import os
import shutil
import stat
import struct
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

assert sys.platform == "linux"

from quire_limits.sandbox.process import libc  # noqa: E402

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_RULE = struct.Struct("=Qi")

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_COUNT_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # 16 from version 5.
_TCP_SINCE, _SCOPES_SINCE = 4, 6
_ALL_TCP = _ALL_SCOPES = 0b11  # Bind and connect; abstract sockets and signals.

_SYSTEM_PATHS = (
    "/bin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/local/share",
    "/usr/share",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/sys/devices/system/cpu",
)


def restrict(readable: str | None, staging: str) -> bool:
    """Apply the rules, and tell whether this kernel enforces them."""
    version = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    if version < 1:
        return False
    everything = (1 << _RIGHTS_COUNT_BY_VERSION.get(version, 16)) - 1
    handled = struct.pack(
        "QQQ",
        everything,
        _ALL_TCP * (version >= _TCP_SINCE),
        _ALL_SCOPES * (version >= _SCOPES_SINCE),
    )
    ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
    if ruleset < 0:
        return False
    try:
        for rule in software_rules():
            _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        if readable:  # A folder cannot be listed, so only the names that are told can be opened.
            _allow(ruleset, readable, _READ_FILE)
        _allow(ruleset, "/proc/self", _READ)
        _allow(ruleset, staging, everything & ~_EXECUTE)
        _allow(ruleset, os.devnull, everything & ~_EXECUTE)
        return _call(_RESTRICT_SELF, ruleset, 0) == 0
    finally:
        os.close(ruleset)


@cache
def software_rules() -> tuple[bytes, ...]:
    """They are the same for every worker, so the fork parent makes them."""
    return tuple(rule for path in _software() if (rule := _rule(path, _READ)))


def _software() -> Iterator[str | Path]:
    yield from _SYSTEM_PATHS
    yield from filter(None, sys.path)
    yield from filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    yield from (Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    if tesseract := shutil.which("tesseract"):
        program = Path(tesseract).resolve()
        yield from (
            program,
            program.parent.parent / "lib",
            program.parent.parent / "share/tessdata",
        )
    if tessdata := os.environ.get("TESSDATA_PREFIX"):
        yield tessdata


def _allow(ruleset: int, path: str, rights: int) -> None:
    if rule := _rule(path, rights):
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(_RULE.unpack(rule)[1])


def _rule(path: str | Path, rights: int) -> bytes | None:
    """A rule holds a descriptor that names the path, and through which nothing can be read."""
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return None
    is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
    return _RULE.pack(rights if is_folder else rights & _FILE_RIGHTS, descriptor)


def _call(*arguments: int | bytes | None) -> int:
    return int(libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))
