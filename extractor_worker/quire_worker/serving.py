"""A worker's life: say hello, enter the sandbox, then answer jobs until the pool hangs up."""

import errno
import gc
import os
import re
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO, TypeVar

import msgspec

from quire_limits.files import storage_error
from quire_limits.sandbox import confine
from quire_limits.wire import HEADER, Failure, Kind, Order, Start, frame
from quire_model.errors import Code, QuireError
from quire_model.jobs import Engine
from quire_worker.assignment import Assignment
from quire_worker.handlers import handler_class

T = TypeVar("T")

# How MuPDF, onnxruntime, OpenCV and the loader word a refused allocation.
_ALLOCATION_FAILED = re.compile(
    r"[mc]alloc \(|realloc \(|bad_alloc|out of memory|(failed to|cannot) allocate|map segment", re.I
)
# Faults of the machine. MuPDF passes on only the system's words for them.
_SYSTEM_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.ENFILE, errno.ENOENT)
_MAX_MESSAGE_CHARACTERS = 3900
# A page or a sheet is thousands of objects with no cycles. Python would collect after 700.
_ALLOCATIONS_PER_COLLECTION = 10_000


def serve(incoming_descriptor: int, outgoing_descriptor: int) -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    with open(incoming_descriptor, "rb") as incoming, open(outgoing_descriptor, "wb") as outgoing:
        session = _Session(outgoing)
        session.send(Kind.HELLO, os.getpid())
        if start := _receive(incoming, Start):
            assignment = session.enter_sandbox(start)
            while order := _receive(incoming, Order):
                session.answer(order, assignment)


class _Session:
    def __init__(self, outgoing: BinaryIO) -> None:
        self._outgoing = outgoing
        self._handler: object = None  # A worker serves one document, or one writing job.
        self._announced: set[Engine] = set()

    def send(self, kind: Kind, value: object = None) -> None:
        self._outgoing.write(frame(kind, value))
        self._outgoing.flush()

    def enter_sandbox(self, start: Start) -> Assignment:
        staging = os.fsdecode(start.staging)
        document = Path(os.fsdecode(start.document)) if start.document else None
        os.chdir(staging)
        tempfile.tempdir = staging
        os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP", "HOME", "USERPROFILE"), staging))
        self.send(Kind.READY, confine(document, Path(staging), start.memory_bytes))
        return Assignment(
            document or Path(os.devnull), start.password, start.limits, self._announce
        )

    def answer(self, order: Order, assignment: Assignment) -> None:
        try:
            _die_after(order.orphan_seconds)
            job = msgspec.msgpack.decode(order.job, type=resolve_name(order.job_type))
            self._handler = self._handler or handler_class(order.handler)(assignment)
            for result in getattr(self._handler, job.method)(job):
                self.send(Kind.RESULT, result)
                self._announced.clear()
                _die_after(order.orphan_seconds)
        except Exception as error:
            # Dropping the frames frees what the job held, so that there is memory to report with.
            traceback.clear_frames(error.__traceback__)
            self.send(Kind.FAILURE, _failure(error))
        else:
            self.send(Kind.DONE)
        self._announced.clear()
        _die_after(0)

    def _announce(self, engine: Engine) -> None:
        if engine not in self._announced:
            self._announced.add(engine)
            self.send(Kind.SLOW, engine)


def _receive(incoming: BinaryIO, expected: type[T]) -> T | None:
    header = incoming.read(HEADER.size)
    if len(header) < HEADER.size:
        return None
    return msgspec.msgpack.decode(incoming.read(HEADER.unpack(header)[1]), type=expected)


def _failure(error: Exception) -> Failure:
    if isinstance(error, QuireError):
        message = error.message.encode(errors="replace").decode()
        if len(message) > _MAX_MESSAGE_CHARACTERS:
            message = message[:_MAX_MESSAGE_CHARACTERS] + "…"
        return Failure(error.code, message)
    if isinstance(error, MemoryError) or _ALLOCATION_FAILED.search(str(error)):
        return Failure(Code.SUBPROCESS_MEMORY_LIMIT)
    traceback.print_exception(error)  # Shown only under --debug.
    for number in _SYSTEM_FAULTS:
        if getattr(error, "errno", None) == number or os.strerror(number) in str(error):
            return _failure(storage_error(OSError(number, os.strerror(number))))
    return Failure(None)


def _die_after(seconds: int) -> None:
    """Have the kernel end this process after so much processor time, even deep in a parser."""
    if sys.platform != "win32":  # There the Job Object ends orphans.
        signal.setitimer(signal.ITIMER_PROF, seconds)
