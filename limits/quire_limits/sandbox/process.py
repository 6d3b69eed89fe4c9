"""Linux: resource limits, privileges and lifetime."""

import ctypes
import resource
import signal
import sys

assert sys.platform == "linux"

libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
# Under sudo, Python itself may sit in another user's home. Landlock still bounds what is read.
_KEPT_CAPABILITIES = 1 << 2  # CAP_DAC_READ_SEARCH
_MAX_OPEN_FILES = 512
_MAX_FILE_BYTES = 2**30


def prctl(option: int, *arguments: int) -> bool:
    padded = (*arguments, 0, 0, 0, 0)[:4]
    return bool(libc.prctl(option, *map(ctypes.c_ulong, padded)) == 0)


def limit_resources(memory_bytes: int | None) -> None:
    limits = {
        resource.RLIMIT_CORE: 0,  # A core file would hold the document.
        resource.RLIMIT_NOFILE: _MAX_OPEN_FILES,
        resource.RLIMIT_FSIZE: _MAX_FILE_BYTES,
    }
    if memory_bytes is not None:
        # Not RLIMIT_AS, which also counts mapped libraries and address space merely reserved.
        limits[resource.RLIMIT_DATA] = memory_bytes
    for kind, wanted in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.prlimit(0, kind, (value, value))


def drop_privileges() -> None:
    """Make the limits bind root too, and die with the parent."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    kept = sets[1] & _KEPT_CAPABILITIES
    libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept))
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
