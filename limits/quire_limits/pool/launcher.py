"""What the pool needs from a way of starting workers."""

import asyncio
import signal
from typing import Protocol

from quire_model.jobs import Engine

# How a process ends by its own fault. On Windows: abort(), and the range of exception codes.
_FAULT_SIGNALS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)
_WINDOWS_ABORT = 3
_WINDOWS_EXCEPTIONS = range(0xC0000000, 0xC0010000)
_WINDOWS_CONTROL_C = 0xC000013A


def is_own_fault(exit_code: int) -> bool:
    """Tell a crash from a kill. A signal is given as its negative, as `subprocess` does."""
    if exit_code in _WINDOWS_EXCEPTIONS:
        return exit_code != _WINDOWS_CONTROL_C
    return exit_code == _WINDOWS_ABORT or -exit_code in _FAULT_SIGNALS


class Process(Protocol):
    """A started worker that has said HELLO and has not yet seen a document."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    pid: int

    async def exit_code(self) -> int:
        """Return how a process whose output has ended came to end, or 0 if that is unknown."""

    def signal_kill(self) -> None:
        """Start to end the process and its children."""

    async def kill(self) -> None:
        """End the process and its children, and wait until they are gone."""


class Launcher(Protocol):
    kernel_limits_memory: bool
    shares_workers: bool  # A start is dear, so a worker serves one document after another.

    def preload(self, handler: str) -> None:
        """Have later workers start with a handler loaded."""

    def preload_engine(self, engine: Engine, handler: str) -> None:
        """Have a handler's later workers start with an engine loaded, where that pays."""

    async def launch(self, handler: str, *, lasting: bool) -> Process:
        """A `lasting` worker is meant to serve one document after another."""

    async def close(self) -> None: ...
