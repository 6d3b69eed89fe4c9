import asyncio
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from quire_front.pdf.base import Position, RefArguments
from quire_front.pdf.budget import BudgetArgument, budget_of
from quire_front.pdf.cursors import cursors_for, stale_cursor
from quire_front.pdf.envelope import Completion, ToolWarning, new_envelope, pdf_tool
from quire_front.pdf.handles import Handles
from quire_front.pdf.indexes import Indexes
from quire_front.pdf.pins import pin_pages, pinned_pages
from quire_front.pdf.search_reply import SearchData, SearchReply
from quire_front.tool import Call, Reply
from quire_model.elements import ElementType
from quire_model.errors import QuireError
from quire_services.documents import Document
from quire_services.search.semantic.model import SemanticModel, Strategy

if TYPE_CHECKING:
    from quire_services.search.element_search import ElementIndex

_SEMANTIC_SECONDS = 40  # Clients give up on a call at 60.
_FELL_BACK = "BM25 answered instead."


class SearchArguments(RefArguments, kw_only=True):
    query: Annotated[str, Meta(min_length=1)]
    strategy: Strategy = "full_text"
    pages: list[Position] | None = None
    element_types: list[ElementType] | None = None
    cursor: str | None = None
    budget: BudgetArgument | None = None


async def run(call: Call, arguments: SearchArguments) -> Reply:
    ref, budget = arguments.ref, budget_of(arguments.budget)
    pages, types = sorted(set(arguments.pages or ())), sorted(set(arguments.element_types or ()))
    asked = (arguments.query, arguments.strategy, pages, types, budget)
    async with call.services.shared(Handles).use(ref) as document:
        cursors = await cursors_for(call, ref)
        if arguments.cursor is None:
            pin, offset = await pin_pages(document, document.processed), 0
            strategy = arguments.strategy
        else:
            pin, offset, strategy = cursors.read(arguments.cursor, tuple[str, int, Strategy], asked)
        ready = await pinned_pages(document, pin)
        index = await call.services.shared(Indexes).index_of(document, ready)
        cosines, fallback = await _cosines(call, document, index, arguments.query, strategy)
        if fallback and arguments.cursor:
            raise stale_cursor("began with semantic search, which is now unavailable")
        if fallback:
            strategy = "full_text"  # And so for the whole chain of cursors.
        hits = await asyncio.to_thread(
            index.search,
            arguments.query,
            pages=pages or None,
            element_types=types or None,
            strategy=strategy,
            cosines=cosines,
        )
    scope = set(document.all_parts).intersection(pages or document.all_parts)
    completion = Completion(len(ready) == document.info.part_count, scope.issubset(ready), True)
    blank = new_envelope(call, ref, None, completion)
    if failed := sorted(scope.intersection(ready) - document.extracted):
        message = f"{len(failed)} page(s) could not be read, and were not searched."
        blank.warnings.append(ToolWarning("page_extraction_failed", message, failed[0]))
    if strategy != arguments.strategy:
        blank.warnings.append(fallback or _earlier_fallback(call))
    reply = SearchReply(
        ref,
        arguments.query,
        arguments.strategy,
        hits,
        offset,
        budget,
        blank,
        lambda next_offset: cursors.issue((pin, next_offset, strategy), asked),
    )
    return await asyncio.to_thread(lambda: reply.fitted().reply())


async def _cosines(
    call: Call, document: Document, index: "ElementIndex", query: str, strategy: Strategy
) -> tuple[list[float], ToolWarning | None]:
    if strategy == "full_text":
        return [], None
    from quire_services.search.semantic.elements import element_cosines

    model = call.services.shared(SemanticModel)
    try:
        return await element_cosines(model, document, index, query, _SEMANTIC_SECONDS), None
    except QuireError as error:
        if not error.code.startswith("semantic_"):
            raise
        return [], ToolWarning(error.code, f"{_FELL_BACK} {error.message}")


def _earlier_fallback(call: Call) -> ToolWarning:
    is_on = call.services.settings.semantic_enabled
    return ToolWarning("semantic_unavailable" if is_on else "semantic_disabled", _FELL_BACK)


TOOL = pdf_tool(
    SearchData,
    name="pdf_search",
    title="Search an open PDF",
    description=(
        "Rank an open PDF's elements for a query, with snippets, element IDs and coordinates. "
        "With a cursor, repeat the other arguments unchanged."
    ),
    arguments=SearchArguments,
    run=run,
)
