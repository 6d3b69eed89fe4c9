"""The front's own words for what went wrong in a worker."""

from quire_limits.wire import OUT_OF_MEMORY, UNEXPECTED, Failure
from quire_model import jobs
from quire_model.errors import PDF_MESSAGES, PdfFault, QuireError, pdf_error
from quire_model.jobs import Job, RenderPage

# Codes that tell of the machine or the moment, wherever they are raised.
_PASSING_CODES = frozenset(
    (
        "cache_generation_missing",
        "cache_locked",
        "corrupt_generation",
        "internal_error",
        "ocr_unavailable",
        "path_denied",
        "source_changed",
        "source_not_found",
        "storage_failed",
        "worker_unavailable",
    )
)


class Interruption(QuireError):
    """A timeout or a crash that the document did not cause."""


def is_passing(error: QuireError) -> bool:
    """Tell whether a failure says nothing of the document, and so must never be remembered."""
    return isinstance(error, Interruption) or error.code in _PASSING_CODES


def timed_out(job: Job) -> QuireError:
    if _parses_pdf(job):
        return pdf_error(PdfFault.PARSER_TIMEOUT)
    return QuireError(
        "subprocess_timeout",
        "The work took too long and was stopped. If you trust the file, raise "
        "QUIRE_SLOW_PAGE_TIMEOUT_MS.",
    )


def crashed(job: Job) -> QuireError:
    if _parses_pdf(job):
        return pdf_error(PdfFault.PARSER_CRASH)
    if isinstance(job, RenderPage):
        return _render_failed()
    return QuireError("worker_crashed", "The worker crashed. Try again, or save the file anew.")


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
        OUT_OF_MEMORY,
        "The work needed more memory than a worker may use. If you trust the file, raise "
        "QUIRE_SUBPROCESS_MEMORY_BYTES.",
    )


def cannot_start() -> QuireError:
    return QuireError("worker_unavailable", "No worker could be started. Run `quire doctor`.")


def reported(job: Job, failure: Failure) -> QuireError:
    if failure.code in PDF_MESSAGES:
        return pdf_error(PdfFault(failure.code))
    if failure.code == OUT_OF_MEMORY:
        return out_of_memory()
    if failure.code.startswith(("PDF_", "MARKDOWN_")):  # Both sets are closed.
        return crashed(job)
    if failure.code != UNEXPECTED:
        return QuireError(failure.code, failure.message)
    if _parses_pdf(job):
        return pdf_error(PdfFault.MALFORMED_UNKNOWN)
    if isinstance(job, RenderPage):
        return _render_failed()
    return QuireError(
        "malformed_document",
        "The document could not be processed. Open it in its own program and save it again; "
        "--debug logs the cause.",
    )


def _parses_pdf(job: Job) -> bool:
    return type(job).__module__ == jobs.__name__ and not isinstance(job, RenderPage)


def _render_failed() -> QuireError:
    return QuireError("render_failed", "The page could not be drawn. Try a smaller size or a crop.")
