"""`--scheduler`: the same conversion on Dask, each task driving a sandboxed worker.

A document travels to its task as bytes, so the cluster needs Quire installed and no shared disk.
"""

import asyncio
import atexit
import io
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from typing import BinaryIO

import msgspec

from quire_limits.settings import Settings
from quire_model.errors import Code, QuireError
from quire_services.conversion.batch import Converter
from quire_services.conversion.document import ConvertRequest, Outcome, convert_document
from quire_services.documents import Source
from quire_services.documents.sources import source_of_bytes
from quire_services.runtime import Services, running_services

# All that a task needs. Paths and secrets stay on this machine.
_SHIPPED_SETTINGS = (
    "cache_mode",
    "effort",
    "ocr_policy",
    "ocr_language",
    "max_document_bytes",
    "max_pages",
    "max_decompressed_bytes",
    "subprocess_memory_bytes",
    "page_timeout_ms",
    "slow_page_timeout_ms",
    "workers",
    "worker_start",
)
_CONNECT_SECONDS = 10
_FILES_PER_THREAD = 2  # One converting and one on its way.
_starting = threading.Lock()
# If nothing held them, asyncio would close the services under a running task.
_open_until_exit: list[AsyncExitStack] = []


@asynccontextmanager
async def cluster_converter(
    address: str, settings: Settings, request: ConvertRequest
) -> AsyncIterator[tuple[Converter, int]]:
    """Yield a converter, and how many files it should be given at once."""
    try:
        from distributed import Client
    except ImportError:
        raise QuireError(
            Code.EXTRA_MISSING, "--scheduler needs Dask. Install Quire with the `cluster` extra."
        ) from None
    try:
        client = await Client(address, asynchronous=True, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        raise QuireError(
            Code.SCHEDULER_UNREACHABLE,
            f"No Dask scheduler answers at {address}. Check the address.",
        ) from None
    shipped = Settings(**{name: getattr(settings, name) for name in _SHIPPED_SETTINGS})

    async def convert(source: Source, target: BinaryIO) -> Outcome:
        with source.open() as stream:
            data = await asyncio.to_thread(stream.read)
        task = client.submit(convert_bytes, shipped, request, source.name, data, pure=False)
        result = await task
        if isinstance(result, QuireError):
            raise result
        target.write(result[0])
        return msgspec.convert(result[1], Outcome, from_attributes=True)

    try:
        threads = sum((await client.nthreads()).values())
        yield convert, _FILES_PER_THREAD * max(1, threads)
    finally:
        await client.close()


def convert_bytes(
    settings: Settings, request: ConvertRequest, name: str, data: bytes
) -> tuple[bytes, Outcome] | QuireError:
    """The Dask task. A bad document is an answer, so that Dask neither logs nor retries it."""
    with _starting:
        loop, services = _services_of_this_process(settings)
    target = io.BytesIO()
    work = convert_document(services.library, source_of_bytes(name, data), request, target)
    try:
        outcome = asyncio.run_coroutine_threadsafe(work, loop).result()
    except QuireError as error:
        return error
    return target.getvalue(), outcome


@cache
def _services_of_this_process(settings: Settings) -> tuple[asyncio.AbstractEventLoop, Services]:
    """Keep one pool for all of a Dask worker's tasks, so that the parsers load once."""
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    starting = stack.enter_async_context(running_services(settings))
    services = asyncio.run_coroutine_threadsafe(starting, loop).result()
    _open_until_exit.append(stack)
    atexit.register(services.library.scratch.close)
    return loop, services
