"""Reading a worker's output, which is as untrusted as the document."""

import asyncio
from typing import Any, TypeVar

import msgspec

from quire_limits.wire import HEADER, Kind

T = TypeVar("T")

MAX_CONTROL_BYTES = 2**15  # Any frame but a result.


class BrokenWorker(Exception):
    """The worker died, or said something that it may not say."""


class WorkerGone(BrokenWorker):
    """The worker's output ended."""


async def read_frame(reader: asyncio.StreamReader, max_result_bytes: int) -> tuple[int, bytes]:
    try:
        kind, untrusted_length = HEADER.unpack(await reader.readexactly(HEADER.size))
        if untrusted_length > (max_result_bytes if kind == Kind.RESULT else MAX_CONTROL_BYTES):
            raise BrokenWorker
        return kind, await reader.readexactly(untrusted_length)
    except (asyncio.IncompleteReadError, ConnectionError):
        raise WorkerGone from None


async def read_hello(reader: asyncio.StreamReader) -> int:
    """Return the worker's process ID. It has seen no document yet, so it can be believed."""
    kind, payload = await read_frame(reader, 0)
    if kind != Kind.HELLO:
        raise BrokenWorker
    return accept(payload, int)


def accept(untrusted_payload: bytes, expected: type[T] | Any) -> T:
    try:
        return msgspec.msgpack.decode(untrusted_payload, type=expected)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise BrokenWorker from None  # The decoder's message may quote the document.
