"""What a worker and its children use, as the system tells it. The worker is never asked."""

import time
from contextlib import suppress

import msgspec
import psutil

_CENSUS_SECONDS = 0.19  # Finding children means going through every process of the machine.


class Usage(msgspec.Struct, frozen=True):
    processor_seconds: float
    memory_bytes: int


class UsageMeter:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._members: list[psutil.Process] = []
        self._next_census = 0.0
        # Children that have ended stay in, since only Linux adds their time to their parent's.
        self._seconds: dict[psutil.Process, float] = {}

    def read(self) -> Usage:
        """Return the processor time so far and the working set now. This blocks."""
        memory_bytes = 0
        if time.monotonic() >= self._next_census:
            self._members = _family(self._pid)
            self._next_census = time.monotonic() + _CENSUS_SECONDS
        for member in self._members:
            with suppress(psutil.Error, OSError), member.oneshot():
                times = member.cpu_times()
                self._seconds[member] = max(times.user + times.system, self._seconds.get(member, 0))
                memory_bytes += member.memory_info().rss
        return Usage(sum(self._seconds.values()), memory_bytes)


def _family(pid: int) -> list[psutil.Process]:
    """Return a process and all below it: Tesseract, or the Python that a launcher started."""
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except (psutil.Error, OSError):
        return []
