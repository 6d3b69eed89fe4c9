import asyncio
import re
from typing import Annotated

from msgspec import Meta

from quire_front.pdf.base import RefArguments
from quire_front.pdf.budget import CEILINGS, BudgetArgument, budget_of
from quire_front.pdf.cursors import cursors_for
from quire_front.pdf.element_types import ElementView, TableView
from quire_front.pdf.element_views import view_page
from quire_front.pdf.envelope import Completion, Result, Summary, fitting, new_envelope, pdf_tool
from quire_front.pdf.handles import Handles
from quire_front.pdf.table_reply import ElementData, TableReply, TableSelection
from quire_front.tool import Call, Reply
from quire_model.errors import Code, QuireError
from quire_services.documents import Document

_ELEMENT_ID = re.compile(r"[a-z]+:([0-9]{1,9}):[0-9]+")


class ElementArguments(RefArguments, kw_only=True):
    element_id: Annotated[str, Meta(min_length=1)]
    table_selection: TableSelection | None = None
    cursor: str | None = None
    budget: BudgetArgument | None = None


async def run(call: Call, arguments: ElementArguments) -> Reply:
    ref, budget = arguments.ref, budget_of(arguments.budget)
    try:
        async with call.services.shared(Handles).use(ref) as document:
            view = await _find(document, arguments.element_id)
    except QuireError as error:
        if error.code in (Code.CACHE_GENERATION_MISSING, Code.EXPIRED_PROCESS_STATE):
            raise QuireError(Code.STALE_REFERENCE, error.message) from None
        raise
    selection = arguments.table_selection or TableSelection()
    asked = (view.id, selection, budget)
    cursors = await cursors_for(call, ref)
    resume_at = None if arguments.cursor is None else cursors.read(arguments.cursor, int, asked)
    blank = new_envelope(call, ref, ElementData(view), Completion(document.is_complete, True, True))
    blank.citations = [view.citation]
    if not isinstance(view, TableView):
        if arguments.table_selection:
            raise QuireError(
                Code.TABLE_SELECTION_NOT_APPLICABLE, "It is no table: drop tableSelection."
            )
        result = Result(blank, Summary(element_id=view.id)).within(CEILINGS.response_bytes)
        return fitting(result).reply()
    if budget.tables == 0:
        raise QuireError(Code.BUDGET_EXHAUSTED, "A table needs budget.tables of at least 1.")
    rows, columns = selection.rows_and_columns(view)
    reply = TableReply(
        view,
        range(resume_at or rows.start, rows.stop),
        columns,
        selection.include_headers and rows.start > view.header_rows,
        budget,
        blank,
        lambda row: cursors.issue(row, asked),
    )
    return await asyncio.to_thread(lambda: reply.fitted().reply())


async def _find(document: Document, element_id: str) -> ElementView:
    found = _ELEMENT_ID.fullmatch(element_id)
    if found and int(found[1]) in document.processed:
        (page,) = await document.load([int(found[1])])
        dimension = document.options.max_image_dimension
        for item in await asyncio.to_thread(view_page, page, document.ref, dimension):
            if item.view.id == element_id:
                return item.view
    raise QuireError(
        Code.STALE_REFERENCE,
        "There is no such element. Use an ID from pdf_search or pdf_get_pages.",
    )


TOOL = pdf_tool(
    ElementData,
    name="pdf_get_element",
    title="Get one element",
    description=(
        "One element of an open PDF by ID, such as table:3:1. A table comes in whole rows; "
        "tableSelection picks rows and columns, from 1."
    ),
    arguments=ElementArguments,
    run=run,
)
