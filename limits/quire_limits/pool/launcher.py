"""What the pool needs from a way of starting workers."""

import asyncio
import sys
from typing import Protocol

# -P keeps the working directory, which may hold anything, off the import path.
WORKER_COMMAND = (sys.executable, "-P", "-m", "quire_worker")


class Process(Protocol):
    """A started worker that has said HELLO and has not yet seen a document."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def memory_bytes(self) -> int:
        """Return the working set of the process and its children."""

    def signal_kill(self) -> None:
        """Start to end the process and its children."""

    async def kill(self) -> None:
        """End the process and its children, and wait until they are gone."""


class Launcher(Protocol):
    kernel_limits_memory: bool

    def preload(self, name: str) -> None:
        """Have later workers start with a job module's handler or an engine loaded."""

    async def launch(self) -> Process: ...

    async def close(self) -> None: ...
