"""The steps of reading a document that are the same with the cache and without it."""

from collections.abc import Awaitable, Callable, Iterable

from quire_limits.pool import Subject, WorkerPool, failures
from quire_limits.pool.frames import BrokenWorker
from quire_limits.pool.page_runner import PageFailure, PageRunner
from quire_model.errors import Code, QuireError, standard_error
from quire_model.identity import Ref
from quire_model.jobs import Describe, ReadParts, ReadPlainText, SampleProfile
from quire_model.pages import ExtractionOptions, PageFacts
from quire_model.parts import Info, Notice, Part, PlainPart
from quire_model.profile import Profile
from quire_services.documents.failure_cache import FailureCache

# Opening may have to repair the file, and a profile reads several pages.
_DOCUMENT_STEP_IN_PAGES = 2
_UNREAD = PageFacts(
    width=0,
    height=0,
    extraction_mode="error",
    routing_mode="page_error",
    content_class="error",
    visual_type="unknown",
)


async def describe(
    pool: WorkerPool,
    subject: Subject,
    options: ExtractionOptions,
    take: Callable[[Part], Awaitable[object]],
    *,
    background: bool = False,
) -> Info:
    """Open a document, and pass on its parts unless its format reads them on demand."""
    on_demand, count = subject.format.on_demand, 0
    infos: list[Info] = []

    async def receive(untrusted: Part | Info) -> None:
        nonlocal count
        if infos:
            raise BrokenWorker
        if isinstance(untrusted, Part):
            if on_demand or untrusted.number != count + 1:
                raise BrokenWorker
            count += 1
            await take(untrusted)
        elif untrusted.part_count > 0 if on_demand else _describes(untrusted, count):
            infos.append(untrusted)
        else:
            raise BrokenWorker

    seconds = _step_seconds(pool) if on_demand else None
    await pool.stream(
        Describe(options=options),
        Part | Info,
        receive,
        subject,
        background=background,
        step_seconds=seconds,
    )
    if not infos:
        raise failures.worded(subject.format.faults.crash)
    if subject.format.has_pages and infos[0].part_count > pool.settings.max_pages:
        raise standard_error(Code.PDF_PAGE_LIMIT)
    return infos[0]


def page_runner(
    pool: WorkerPool,
    subject: Subject,
    profile: Profile,
    options: ExtractionOptions,
    receive: Callable[[Part | PageFailure], Awaitable[None]],
    done: set[int] | None = None,
) -> PageRunner[Part]:
    def job(pages: tuple[int, ...]) -> ReadParts:
        return ReadParts(pages=pages, profile=profile, options=options)

    return PageRunner(pool, subject, job, Part, receive, done)


async def read_plain_pages(
    pool: WorkerPool,
    subject: Subject,
    failure_cache: FailureCache,
    ref: Ref,
    numbers: Iterable[int],
    receive: Callable[[PlainPart | PageFailure], Awaitable[None]],
    background: bool,
) -> None:
    """Pass on each page's plain text as it arrives, in no set order."""

    async def note_and_receive(page: PlainPart | PageFailure) -> None:
        if isinstance(page, PageFailure):
            failure_cache.note(ref, ("text", page.number), page.error)
        await receive(page)

    wanted = []
    for number in numbers:
        if earlier := failure_cache.recall(ref, ("text", number)):
            await receive(PageFailure.of(number, earlier))
        else:
            wanted.append(number)
    runner = PageRunner(
        pool, subject, lambda pages: ReadPlainText(pages=pages), PlainPart, note_and_receive
    )
    await runner.run(wanted, background=background)


async def sample_profile(pool: WorkerPool, subject: Subject) -> Profile:
    """Return the document's profile, or the default, so that one bad page cannot block the rest."""

    async def sample() -> Profile:
        try:
            return await pool.run(
                SampleProfile(), Profile, subject, step_seconds=_step_seconds(pool)
            )
        except QuireError as error:
            if failures.is_passing(error):  # The default would shape every page for good.
                raise
            return Profile()

    try:
        return await sample()
    except failures.Interruption:
        return await sample()


def error_page(failure: PageFailure) -> Part:
    """Stand in for a page that could not be read. Its size is unknown, so it is 0."""
    message = f"Page {failure.number} could not be read ({failure.code}). {failure.message}"
    return Part(
        number=failure.number,
        warnings=(Notice(code=Code.PAGE_EXTRACTION_FAILED, message=message),),
        page=_UNREAD,
    )


def _describes(info: Info, part_count: int) -> bool:
    return info.part_count == part_count and all(it.part <= part_count for it in info.outline)


def _step_seconds(pool: WorkerPool) -> float:
    return _DOCUMENT_STEP_IN_PAGES * pool.settings.page_timeout_ms / 1000
