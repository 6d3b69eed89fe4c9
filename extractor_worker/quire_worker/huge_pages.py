"""Linux: a fork and an exit take time for every page of the parent, so its pages are made huge."""

import ctypes
import re
import sys
from contextlib import suppress
from pathlib import Path

assert sys.platform == "linux"

from quire_limits.sandbox.process import libc  # noqa: E402

_COLLAPSE = 25  # For madvise, from kernel 6.1. An older one refuses, and forks are slower.
MIN_RESIDENT_SHARE = 0.5  # Collapsing a sparser region would waste memory.
_OWN_REGION = re.compile(
    r"^(\w+)-(\w+) rw-p \w+ 00:00 0 +(?:\[heap\])?\n(?:.*\n)*?Rss: +(\d+) kB", re.MULTILINE
)


def collapse() -> None:
    with suppress(OSError):
        for first, last, kilobytes in _OWN_REGION.findall(Path("/proc/self/smaps").read_text()):
            start, size = int(first, 16), int(last, 16) - int(first, 16)
            if 1024 * int(kilobytes) >= MIN_RESIDENT_SHARE * size:
                libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), _COLLAPSE)
