"""What the tools and the command line share: one policy, pool and library for the process."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from quire_limits.pool import WorkerPool
from quire_limits.scratch import Scratch, clear_leftovers
from quire_limits.settings import Settings
from quire_limits.settings_input import path_policy
from quire_services.documents import Library
from quire_services.failures import log

if TYPE_CHECKING:
    from quire_limits.https import HttpsClient
    from quire_services.projects.project import Project

T = TypeVar("T")


class Services:
    def __init__(self, settings: Settings, scratch: Scratch) -> None:
        self.settings = settings
        self.policy = path_policy(settings)
        self.pool = WorkerPool(settings, scratch)
        self.library = Library(settings, self.policy, self.pool, scratch)
        self._shared: dict[Callable[[Services], Any], Any] = {}
        self._background: set[asyncio.Task[Any]] = set()

    @cached_property
    def https(self) -> "HttpsClient":
        from quire_limits.https import HttpsClient

        return HttpsClient(self.settings.allow_hosts)

    @cached_property
    def project(self) -> "Project":
        """Its methods block, so call them in a thread."""
        from quire_services.projects.project import Project

        return Project(self.policy.project_root, self.policy)

    def shared(self, make: Callable[["Services"], T]) -> T:
        """Return the process's one `make(self)`. If it has `aclose`, that runs at shutdown."""
        if make not in self._shared:
            self._shared[make] = make(self)
        service: T = self._shared[make]
        return service

    def in_background(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run work that may outlive its call. It is cancelled at shutdown."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._finished)
        return task

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        if self._background:
            await asyncio.wait(self._background)
        for service in reversed(self._shared.values()):
            if hasattr(service, "aclose"):
                await service.aclose()
        await self.library.close()
        await self.pool.close()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._background.discard(task)
        if not task.cancelled() and task.exception():
            log.debug("Background work failed", exc_info=task.exception())


@asynccontextmanager
async def running_services(settings: Settings) -> AsyncIterator[Services]:
    scratch = Scratch()
    try:
        services = Services(settings, scratch)
        try:
            services.in_background(asyncio.to_thread(clear_leftovers))
            yield services
        finally:
            await services.close()
    finally:
        scratch.close()
