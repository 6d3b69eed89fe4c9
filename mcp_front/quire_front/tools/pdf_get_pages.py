import asyncio
from typing import Annotated

import msgspec
from msgspec import Meta

from quire_front.pdf.base import Interval, Position, RefArguments, pages_in
from quire_front.pdf.budget import CEILINGS, BudgetArgument, budget_of
from quire_front.pdf.cursors import changed_arguments, cursors_for
from quire_front.pdf.element_views import view_page
from quire_front.pdf.envelope import Completion, merged_warnings, new_envelope, pdf_tool
from quire_front.pdf.export import export_address
from quire_front.pdf.handles import Handles
from quire_front.pdf.page_reply import (
    MarkdownPages,
    Mode,
    OutputFormat,
    PageReply,
    PageSelection,
    StructuredPages,
    TableDetail,
)
from quire_front.pdf.uris import MARKDOWN_FORMAT_VERSION
from quire_front.tool import Call, Reply
from quire_model.elements import ElementType
from quire_model.errors import Code, QuireError
from quire_model.parts import Notice
from quire_services.documents import Document

_NOT_READY = -1  # The position of a page that was not extracted when the chain began.
_UNEXTRACTED = Notice(code="page_warning", message="Not extracted yet: continue pdf_open.")


class PagesArguments(RefArguments, kw_only=True):
    pages: Annotated[list[Position], Meta(min_length=1)] | None = None
    page_ranges: Annotated[list[Interval], Meta(min_length=1, max_length=5000)] | None = None
    mode: Annotated[Mode, Meta(description="Figures: none, captioned (default), all.")] | None = (
        None
    )
    include_element_types: list[ElementType] | None = None
    exclude_element_types: list[ElementType] | None = None
    output_format: OutputFormat | None = None
    table_detail: TableDetail | None = None
    cursor: str | None = None
    budget: BudgetArgument | None = None


async def run(call: Call, arguments: PagesArguments) -> Reply:
    ref = arguments.ref
    async with call.services.shared(Handles).use(ref) as document:
        cursors = await cursors_for(call, ref)
        if arguments.cursor is None:
            selection, ready = _selection(arguments, document), document.processed
            positions = [0 if number in ready else _NOT_READY for number in selection.pages]
            is_complete = document.is_complete
        else:
            selection, positions, is_complete = cursors.read(
                arguments.cursor, tuple[PageSelection, list[int], bool], MARKDOWN_FORMAT_VERSION
            )
            if _selection(arguments, document, selection) != selection:
                raise changed_arguments()
        start = {
            n: at for n, at in zip(selection.pages, positions, strict=True) if at != _NOT_READY
        }
        pages = await document.load(list(start))
    blank = new_envelope(
        call, ref, None, Completion(is_complete, _NOT_READY not in positions, True)
    )
    notices = [(page.number, notice) for page in pages for notice in page.warnings]
    notices += [(number, _UNEXTRACTED) for number in selection.pages if number not in start]
    blank.warnings = merged_warnings(notices)

    def issue_cursor(moved: list[int]) -> str:
        reached = dict(zip(start, moved, strict=True))
        everywhere = [reached.get(number, _NOT_READY) for number in selection.pages]
        return cursors.issue((selection, everywhere, is_complete), MARKDOWN_FORMAT_VERSION)

    def answer() -> Reply:
        dimension = document.options.max_image_dimension
        queues = [selection.queue_of(view_page(page, ref, dimension)) for page in pages]
        export_uri = export_address(ref, call.services.settings).uri if is_complete else None
        reply = PageReply(selection, queues, list(start.values()), blank, export_uri, issue_cursor)
        return reply.fitted().reply()

    return await asyncio.to_thread(answer)


def _selection(
    given: PagesArguments, document: Document, earlier: PageSelection | None = None
) -> PageSelection:
    """Resolve the arguments. Those not given come from the cursor's selection, or the defaults."""
    if earlier is None:
        detail: TableDetail = "compact" if given.output_format == "markdown" else "full"
        limits = msgspec.structs.astuple(budget_of(None))
        earlier = PageSelection(
            sorted(document.processed), "balanced", [], [], "structured", detail, limits
        )
    include, exclude = given.include_element_types, given.exclude_element_types
    asked: list[int | Interval] = [*(given.pages or ()), *(given.page_ranges or ())]
    selection = PageSelection(
        pages_in(asked, document.info.part_count) if asked else earlier.pages,
        given.mode or earlier.mode,
        earlier.include if include is None else sorted(set(include)),
        earlier.exclude if exclude is None else sorted(set(exclude)),
        given.output_format or earlier.output_format,
        given.table_detail or earlier.table_detail,
        msgspec.structs.astuple(budget_of(given.budget)) if given.budget else earlier.limits,
    )
    if len(selection.pages) > CEILINGS.pages:
        raise QuireError(
            Code.BUDGET_EXHAUSTED,
            f"That is {len(selection.pages)} pages. Name at most {CEILINGS.pages} in pageRanges.",
        )
    return selection


TOOL = pdf_tool(
    StructuredPages,
    MarkdownPages,
    name="pdf_get_pages",
    title="Get an open PDF's pages",
    description=(
        "Up to 100 pages of an open PDF, as cited elements (default) or as Markdown, which is far "
        "shorter but cuts tables to 6 rows unless tableDetail is full. To continue, pass only "
        "the two IDs and cursor."
    ),
    arguments=PagesArguments,
    run=run,
)
