"""The front's own words for what went wrong in a worker."""

from quire_limits.wire import Failure
from quire_model import jobs
from quire_model.errors import PDF_MESSAGES, Code, QuireError, pdf_error
from quire_model.jobs import Job, RenderPage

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


class Interruption(QuireError):
    """A timeout or a crash that the document did not cause."""


def is_passing(error: QuireError) -> bool:
    """Tell whether a failure says nothing of the document, and so must never be remembered."""
    return isinstance(error, Interruption) or error.code in _PASSING_CODES


def timed_out(job: Job) -> QuireError:
    if _parses_pdf(job):
        return pdf_error(Code.PDF_PARSER_TIMEOUT)
    return QuireError(
        Code.SUBPROCESS_TIMEOUT,
        "The work took too long and was stopped. If you trust the file, raise "
        "QUIRE_SLOW_PAGE_TIMEOUT_MS.",
    )


def crashed(job: Job) -> QuireError:
    if _parses_pdf(job):
        return pdf_error(Code.PDF_PARSER_CRASH)
    if isinstance(job, RenderPage):
        return _render_failed()
    return QuireError(Code.WORKER_CRASHED, "The worker crashed. Try again, or save the file anew.")


def stalled(job: Job) -> Interruption:
    return Interruption(
        timed_out(job).code,
        "The worker got next to no processor time and was stopped. Try again when the machine "
        "is less busy.",
    )


def killed(job: Job) -> Interruption:
    return Interruption(
        crashed(job).code, "The worker was ended from outside, as when memory is short. Try again."
    )


def out_of_memory() -> QuireError:
    return QuireError(
        Code.SUBPROCESS_MEMORY_LIMIT,
        "The work needed more memory than a worker may use. If you trust the file, raise "
        "QUIRE_SUBPROCESS_MEMORY_BYTES.",
    )


def cannot_start() -> QuireError:
    return QuireError(Code.WORKER_UNAVAILABLE, "No worker could be started. Run `quire doctor`.")


def reported(job: Job, failure: Failure) -> QuireError:
    if failure.code in PDF_MESSAGES:
        return pdf_error(failure.code)
    if failure.code == Code.SUBPROCESS_MEMORY_LIMIT:
        return out_of_memory()
    if failure.code:
        return QuireError(failure.code, failure.message)
    if _parses_pdf(job):
        return pdf_error(Code.PDF_MALFORMED_UNKNOWN)
    if isinstance(job, RenderPage):
        return _render_failed()
    return QuireError(
        Code.MALFORMED_DOCUMENT,
        "The document could not be processed. Open it in its own program and save it again; "
        "--debug logs the cause.",
    )


def _parses_pdf(job: Job) -> bool:
    return type(job).__module__ == jobs.__name__ and not isinstance(job, RenderPage)


def _render_failed() -> QuireError:
    return QuireError(
        Code.RENDER_FAILED, "The page could not be drawn. Try a smaller size or a crop."
    )
