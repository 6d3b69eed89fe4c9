"""Linux: the system calls that Landlock does not cover."""

import ctypes
import errno
import platform
import struct
import sys
from functools import cache

assert sys.platform == "linux"

from quire_limits.sandbox.process import prctl  # noqa: E402

_MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
# Each call's number on those two machines.
_REFUSED = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    "connect": (42, 203),
    "io_uring_setup": (425, 425),  # It can open sockets without the call.
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "keyctl": (250, 219),
    "unshare": (272, 97),
    "setsid": (112, 157),  # These two would leave the process group that the pool kills.
    "setpgid": (109, 154),
}
# These change any file that the user owns. Libraries call them on temporary files and expect
# success, so they succeed and do nothing.
_IGNORED = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
}
_PRLIMIT = (302, 261)
_X32_CALLS_FROM = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCH_AT, _FIRST_ARGUMENT_AT = 0, 4, 16
_ALLOW, _SUCCEED = 0x7FFF0000, 0x00050000
_REFUSE = _SUCCEED | errno.EPERM
_PR_SET_SECCOMP, _FILTER_MODE = 22, 2
_STEP = struct.Struct("HBBI")

Instruction = tuple[int, int, int, int]  # Code, skip if true, skip if false, operand.


def restrict() -> bool:
    """Install the filter, and tell whether it is in force."""
    if not (program := compiled_filter()):
        return False
    code = ctypes.create_string_buffer(program)
    header = ctypes.create_string_buffer(
        struct.pack("HP", len(program) // _STEP.size, ctypes.addressof(code))
    )
    return prctl(_PR_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(header))


@cache
def compiled_filter() -> bytes | None:
    """Return None on a machine whose calls are not known here."""
    if platform.machine() not in _MACHINES or sys.maxsize < 2**32:
        return None
    return b"".join(_STEP.pack(*step) for step in _program(_MACHINES.index(platform.machine())))


def _program(machine: int) -> list[Instruction]:
    refuse, allow = (_RETURN, 0, 0, _REFUSE), (_RETURN, 0, 0, _ALLOW)
    program = [(_LOAD, 0, 0, _ARCH_AT), (_IF_EQUAL, 1, 0, _AUDIT_ARCH[machine]), refuse]
    program += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_AT_LEAST, 0, 1, _X32_CALLS_FROM), refuse]
    for calls, verdict in ((_REFUSED, _REFUSE), (_IGNORED, _SUCCEED)):
        for numbers in calls.values():
            if (number := numbers[machine]) is not None:
                program += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, verdict)]
    # prlimit may name this process (0), and no other.
    program += [(_IF_EQUAL, 0, 3, _PRLIMIT[machine]), (_LOAD, 0, 0, _FIRST_ARGUMENT_AT)]
    return [*program, (_IF_EQUAL, 1, 0, 0), refuse, allow]
