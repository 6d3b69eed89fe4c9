"""Work that failed at a high price, remembered so that it is not paid for on every call."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import msgspec

from quire_limits.pool.failures import is_passing
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref

FAILURE_MEMORY_SECONDS = 15 * 60
_COSTLY_CODES = frozenset(
    (
        Code.PDF_PARSER_TIMEOUT,
        Code.PDF_PARSER_CRASH,
        Code.PDF_DECOMPRESSION_LIMIT,
        Code.SUBPROCESS_MEMORY_LIMIT,
        Code.SUBPROCESS_TIMEOUT,
        Code.WORKER_CRASHED,
        Code.OFFICE_TOO_LARGE,
    )
)
_MAX_REMEMBERED = 10_000


class _Failure(msgspec.Struct):
    code: Code
    message: str
    expires: float


class FailureCache:
    def __init__(self) -> None:
        self._remembered: dict[tuple[Ref, Hashable], _Failure] = {}  # Oldest first.

    def recall(self, ref: Ref, work: Hashable) -> QuireError | None:
        failure = self._remembered.get((ref, work))
        if failure and failure.expires > time.monotonic():
            return QuireError(failure.code, failure.message)
        return None

    def note(self, ref: Ref, work: Hashable, error: QuireError) -> None:
        if error.code not in _COSTLY_CODES or is_passing(error):
            return
        self._remembered.pop((ref, work), None)
        expires = time.monotonic() + FAILURE_MEMORY_SECONDS
        self._remembered[ref, work] = _Failure(error.code, error.message, expires)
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
            self.note(ref, work, error)
            raise

    def forget(self, ref: Ref) -> None:
        self._remembered = {key: it for key, it in self._remembered.items() if key[0] != ref}
