"""The front's own words for what went wrong in a worker."""

from quire_limits.wire import Failure
from quire_model.errors import MESSAGES, Code, Faults, QuireError
from quire_model.formats import Format
from quire_model.jobs import Job, RenderPage, RenderPlace

# Codes that tell of the machine or the moment, wherever they are raised.
_PASSING_CODES = frozenset(
    (
        Code.CACHE_GENERATION_MISSING,
        Code.CACHE_LOCKED,
        Code.CORRUPT_GENERATION,
        Code.INTERNAL_ERROR,
        Code.OCR_UNAVAILABLE,
        Code.PATH_DENIED,
        Code.SOURCE_CHANGED,
        Code.SOURCE_NOT_FOUND,
        Code.STORAGE_FAILED,
        Code.WORKER_UNAVAILABLE,
    )
)
_MESSAGES = MESSAGES | {
    Code.RENDER_FAILED: "The page could not be drawn. Try a smaller size or a crop.",
    Code.MALFORMED_DOCUMENT: (
        "The document could not be processed. Open it in its own program and save it again; "
        "--debug logs the cause."
    ),
}


class Interruption(QuireError):
    """A timeout or a crash that the document did not cause."""


def is_passing(error: QuireError) -> bool:
    """Tell whether a failure says nothing of the document, and so must never be remembered."""
    return isinstance(error, Interruption) or error.code in _PASSING_CODES


def faults_of(job: Job, read_format: Format | None) -> Faults:
    if isinstance(job, RenderPage | RenderPlace):
        return Faults(crash=Code.RENDER_FAILED, unexpected=Code.RENDER_FAILED)
    return read_format.faults if read_format else Faults()


def worded(code: Code) -> QuireError:
    return QuireError(code, _MESSAGES[code])


def stalled(faults: Faults) -> Interruption:
    return Interruption(
        faults.timeout,
        "The worker got next to no processor time and was stopped. Try again when the machine "
        "is less busy.",
    )


def killed(faults: Faults) -> Interruption:
    return Interruption(
        faults.crash, "The worker was ended from outside, as when memory is short. Try again."
    )


def reported(faults: Faults, failure: Failure) -> QuireError:
    if failure.code is None:
        return worded(faults.unexpected)
    return QuireError(failure.code, MESSAGES.get(failure.code, failure.message))
