"""The conversation between the pool and a worker: frames of a kind, a length and msgpack.

    worker: HELLO          with its process ID, once its libraries are loaded
    pool:   START          worker: READY, from inside its sandbox
    pool:   ORDER          worker: (SLOW | RESULT)... then DONE or FAILURE
    pool:   RELEASE        worker: DONE, once it has let go of its document and may take another

Everything after READY comes from a process that has seen the document, and is untrusted.
"""

import struct
from enum import IntEnum
from typing import Annotated

import msgspec
from msgspec import Meta

from quire_model.errors import Code
from quire_model.jobs import ParseLimits

HEADER = struct.Struct("!BI")
MAX_OUTPUT_BYTES = 256 * 2**20  # For all the frames that answer one job.


class Kind(IntEnum):
    HELLO = 1
    START = 2
    READY = 3
    ORDER = 4
    SLOW = 5
    RESULT = 6
    DONE = 7
    FAILURE = 8
    RELEASE = 9


class Start(msgspec.Struct):
    # Its document, or the folder of them. Paths are bytes, since not every file name is Unicode.
    readable: bytes | None
    staging: bytes
    memory_bytes: int | None  # None where the pool monitors memory instead.


class Protection(msgspec.Struct, frozen=True):
    """What a worker found it could really enforce on itself."""

    files: bool = False
    network: bool = False
    memory: bool = False


class Order(msgspec.Struct):
    handler: str  # A format and a role, such as "docx.reader".
    job_type: str  # Its module and name.
    job: msgspec.Raw
    document: bytes | None
    password: str | None
    limits: ParseLimits
    # A worker whose front was killed ends itself if one step takes this much processor time.
    orphan_seconds: int


class Failure(msgspec.Struct):
    code: Code | None  # None for a failure that the worker did not expect.
    message: Annotated[str, Meta(max_length=4000)] = ""


def frame(kind: Kind, value: object = None) -> bytes:
    payload = msgspec.msgpack.encode(value)
    return HEADER.pack(kind, len(payload)) + payload
