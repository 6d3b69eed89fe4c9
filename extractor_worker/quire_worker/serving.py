"""A worker's life: say hello, enter the sandbox, then answer jobs until the pool hangs up."""

import codecs
import errno
import gc
import os
import re
import signal
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO

import msgspec

from quire_limits.files import storage_error
from quire_limits.sandbox import confine
from quire_limits.wire import HEADER, Failure, Kind, Order, Start, frame
from quire_model.errors import Code, QuireError
from quire_model.jobs import Engine, Job
from quire_worker import document_state
from quire_worker.assignment import Assignment
from quire_worker.handlers import handler_class

# How MuPDF, onnxruntime, OpenCV and the loader word a refused allocation.
_ALLOCATION_FAILED = re.compile(
    r"[mc]alloc \(|realloc \(|bad_alloc|out of memory|(failed to|cannot) allocate|map segment", re.I
)
# Faults of the machine. MuPDF passes on only the system's words for them.
_SYSTEM_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.ENFILE, errno.ENOENT)
_MAX_MESSAGE_CHARACTERS = 3900
# A page or a sheet is thousands of objects with no cycles. Python would collect after 700.
_ALLOCATIONS_PER_COLLECTION = 10_000


def prepare() -> None:
    """Do once what every forked worker would do first."""
    for message in (Start, Order, *Job.__subclasses__()):
        msgspec.msgpack.Decoder(message)  # A struct keeps what a decoder has worked out for it.
    for codec in ("cp437", "raw_unicode_escape"):  # For archives, and for PyMuPDF's text.
        codecs.lookup(codec)


def serve(incoming_descriptor: int, outgoing_descriptor: int) -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    with (
        suppress(BrokenPipeError),  # The pool may hang up at any time.
        open(incoming_descriptor, "rb") as incoming,
        open(outgoing_descriptor, "wb") as outgoing,
    ):
        session = _Session(outgoing)
        session.send(Kind.HELLO, os.getpid())
        for kind, payload in _frames(incoming):
            if kind == Kind.START:
                session.enter_sandbox(msgspec.msgpack.decode(payload, type=Start))
            elif kind == Kind.ORDER:
                session.answer(msgspec.msgpack.decode(payload, type=Order))
            else:
                session.release()


class _Session:
    def __init__(self, outgoing: BinaryIO) -> None:
        self._outgoing = outgoing
        self._handler: object = None  # Of the document that is being served.
        self._announced: set[Engine] = set()

    def send(self, kind: Kind, value: object = None) -> None:
        self._outgoing.write(frame(kind, value))
        self._outgoing.flush()

    def enter_sandbox(self, start: Start) -> None:
        staging = os.fsdecode(start.staging)
        readable = os.fsdecode(start.readable) if start.readable else None
        os.chdir(staging)
        tempfile.tempdir = staging
        os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP", "HOME", "USERPROFILE"), staging))
        self.send(Kind.READY, confine(readable, staging, start.memory_bytes))

    def release(self) -> None:
        self._handler = None
        document_state.release()
        self.send(Kind.DONE)

    def answer(self, order: Order) -> None:
        try:
            _die_after(order.orphan_seconds)
            job = msgspec.msgpack.decode(order.job, type=resolve_name(order.job_type))
            self._handler = self._handler or self._new_handler(order)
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

    def _new_handler(self, order: Order) -> object:
        document = Path(os.fsdecode(order.document or os.devnull))
        assignment = Assignment(document, order.password, order.limits, self._announce)
        return handler_class(order.handler)(assignment)

    def _announce(self, engine: Engine) -> None:
        if engine not in self._announced:
            self._announced.add(engine)
            self.send(Kind.SLOW, engine)


def _frames(incoming: BinaryIO) -> Iterator[tuple[int, bytes]]:
    while len(header := incoming.read(HEADER.size)) == HEADER.size:
        kind, length = HEADER.unpack(header)
        yield kind, incoming.read(length)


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
