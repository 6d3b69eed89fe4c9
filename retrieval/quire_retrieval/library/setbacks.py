"""Work that failed at a high price, remembered so that it is not paid for on every call.

A first crash is forgiven, since the worker may have been killed from outside.
"""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import msgspec

from quire_limits.pool.failures import TRANSIENT_CODES
from quire_model.errors import PdfFault, QuireError
from quire_model.identity import Ref

FAILURE_MEMORY_SECONDS = 15 * 60
CRASH_CODES = frozenset((PdfFault.PARSER_CRASH, "worker_crashed"))
_COSTLY_CODES = TRANSIENT_CODES | {PdfFault.DECOMPRESSION_LIMIT, "OFFICE_TOO_LARGE"}
_MAX_REMEMBERED = 10_000


class _Setback(msgspec.Struct):
    code: str
    message: str
    expires: float


class Setbacks:
    def __init__(self) -> None:
        self._remembered: dict[tuple[Ref, Hashable], _Setback] = {}  # Oldest first.

    def recall(self, ref: Ref, work: Hashable) -> QuireError | None:
        setback = self._remembered.get((ref, work))
        if setback and setback.expires > time.monotonic():
            return QuireError(setback.code, setback.message)
        return None

    def note(self, ref: Ref, work: Hashable, code: str, message: str) -> None:
        if code not in _COSTLY_CODES:
            return
        is_first = self._remembered.pop((ref, work), None) is None
        seconds = 0 if is_first and code in CRASH_CODES else FAILURE_MEMORY_SECONDS
        self._remembered[ref, work] = _Setback(code, message, time.monotonic() + seconds)
        if len(self._remembered) > _MAX_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]

    @contextmanager
    def attempt(self, ref: Ref, work: Hashable) -> Iterator[None]:
        """Run the block, unless it failed lately: then fail at once, in the same words."""
        if earlier := self.recall(ref, work):
            raise earlier
        try:
            yield
        except QuireError as error:
            self.note(ref, work, error.code, error.message)
            raise

    def forget(self, ref: Ref) -> None:
        self._remembered = {key: it for key, it in self._remembered.items() if key[0] != ref}
