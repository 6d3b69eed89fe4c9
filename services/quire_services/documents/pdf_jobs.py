"""The steps of PDF extraction that the cache and `quire convert` both take."""

from quire_limits.pool import Subject, WorkerPool, failures
from quire_limits.pool.page_runner import PageFailure
from quire_model.errors import Code, QuireError, pdf_error
from quire_model.jobs import DescribePdf, ProfilePdf
from quire_model.pages import Notice, Page, PdfInfo
from quire_model.profile import Profile

# Opening may have to repair the file, and a profile reads several pages.
_DOCUMENT_STEP_IN_PAGES = 2


async def describe(pool: WorkerPool, subject: Subject, *, background: bool = False) -> PdfInfo:
    info = await pool.run(
        DescribePdf(), PdfInfo, subject, background=background, step_seconds=_step_seconds(pool)
    )
    if info.page_count > pool.settings.max_pages:
        raise pdf_error(Code.PDF_PAGE_LIMIT)
    return info


async def sample_profile(pool: WorkerPool, subject: Subject) -> Profile:
    """Return the document's profile, or the default, so that one bad page cannot block the rest."""

    async def sample() -> Profile:
        try:
            return await pool.run(ProfilePdf(), Profile, subject, step_seconds=_step_seconds(pool))
        except QuireError as error:
            if failures.is_passing(error):  # The default would shape every page for good.
                raise
            return Profile()

    try:
        return await sample()
    except failures.Interruption:
        return await sample()


def error_page(failure: PageFailure) -> Page:
    """Stand in for a page that could not be read. Its size is unknown, so it is 0."""
    message = f"Page {failure.number} could not be read ({failure.code}). {failure.message}"
    return Page(
        number=failure.number,
        width=0,
        height=0,
        warnings=(Notice(code="page_extraction_failed", message=message),),
        extraction_mode="error",
        routing_mode="page_error",
        content_class="error",
        visual_type="unknown",
    )


def _step_seconds(pool: WorkerPool) -> float:
    return _DOCUMENT_STEP_IN_PAGES * pool.settings.page_timeout_ms / 1000
