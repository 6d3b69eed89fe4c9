"""Linux: which of two parents forks a worker. A fork costs more with every library it inherits."""

import asyncio
import sys
from collections.abc import Sequence

from quire_model.formats import FORMATS
from quire_model.jobs import Engine

assert sys.platform == "linux"

from quire_limits.parent_process import ParentProcess  # noqa: E402
from quire_limits.pool.fork_parent import ForkedProcess, ForkParent  # noqa: E402

LIGHT_HANDLERS = frozenset(f"{row.name}.reader" for row in FORMATS if not row.has_pages)


class ForkLauncher:
    kernel_limits_memory = True
    shares_workers = False

    def __init__(
        self, command: Sequence[str], show_stderr: bool, early: ParentProcess | None
    ) -> None:
        self._light = ForkParent(command, show_stderr)
        self._heavy = ForkParent(command, show_stderr, early)  # It has PyMuPDF and the engines.
        self._light_handlers = set(LIGHT_HANDLERS)

    def preload(self, handler: str) -> None:
        self._parent_of(handler).preload(handler)

    def preload_engine(self, engine: Engine, handler: str) -> None:
        self._light_handlers.discard(handler)
        self._heavy.preload(engine)

    async def launch(self, handler: str, *, lasting: bool) -> ForkedProcess:
        return await self._parent_of(handler).launch()

    async def close(self) -> None:
        await asyncio.gather(self._light.close(), self._heavy.close())

    def _parent_of(self, handler: str) -> ForkParent:
        return self._light if handler in self._light_handlers else self._heavy
