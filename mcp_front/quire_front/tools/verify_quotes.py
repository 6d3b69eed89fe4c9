from typing import Annotated

from msgspec import Meta

from quire_front.tool import Arguments, Call, Reply, Tool, text_failure
from quire_model.anchors import Anchor, attachment_path, parse_anchor, quotable_path
from quire_model.errors import QuireError
from quire_model.parts import FILTERED_MARK
from quire_model.places import PagePlace
from quire_model.quotes import QuoteCheck
from quire_model.ranges import printed_as
from quire_services.deadlines import each_in_time
from quire_services.documents.locating import locate, name_of

MAX_QUOTES = 100
MAX_PASSAGE_CHARS = 600


class QuoteRequest(Arguments, kw_only=True):
    anchor: str
    quote: str
    row: str | None = None
    column: str | None = None


class VerifyArguments(Arguments, kw_only=True):
    quotes: Annotated[list[QuoteRequest], Meta(min_length=1, max_length=MAX_QUOTES)]
    password: str | None = None


async def run(call: Call, arguments: VerifyArguments) -> Reply:
    checks = [_check(call, each, arguments.password) for each in arguments.quotes]
    outcomes = await each_in_time(call.services, checks, call.progress)
    lines = [
        f"error: {request.anchor[:200]}: {outcome.line}"
        if isinstance(outcome, QuireError)
        else outcome
        for request, outcome in zip(arguments.quotes, outcomes, strict=True)
    ]
    text = "\n".join(" ".join(line.split()) for line in lines)
    return Reply(text, is_error=all(isinstance(outcome, QuireError) for outcome in outcomes))


async def _check(call: Call, request: QuoteRequest, password: str | None) -> str:
    from quire_services.citations.quotes import verify_quote

    anchor = parse_anchor(request.anchor)
    source = await locate(call.services, anchor.path, password)
    if quotable_path(anchor.path) != anchor.path:
        anchor = Anchor(await name_of(call.services, source), anchor.place)
    async with call.services.library.open(source, password) as document:
        check = await verify_quote(
            document, anchor.place, request.quote, request.row, request.column
        )
    line = _line(anchor, check) + f" ({check.about})" * bool(check.about)
    if check.verdict == "missing" and document.info.attachments:
        first = attachment_path(anchor.path, [1])
        line += f". Its attachments were not searched: name one, as {first}"
    return line


def _line(asked: Anchor, check: QuoteCheck) -> str:
    found = f"[{Anchor(asked.path, check.place or asked.place)}]"
    if isinstance(check.place, PagePlace):
        found += printed_as(check.page_label, check.place.page)
    found += f" {FILTERED_MARK}" * check.is_filtered
    details = "; ".join(check.differences)
    match check.verdict:
        case "exact":
            return f"exact {found}"
        case "moved":
            return f"moved to {found}" + f" At the anchor, {details}." * bool(details)
        case "hidden":
            return f"hidden {found} It is only in text that a reader cannot see."
        case "differs":
            passage = check.passage or ""
            passage = passage[:MAX_PASSAGE_CHARS] + "…" * (len(passage) > MAX_PASSAGE_CHARS)
            return f'differs {found} "{passage}": {details}'
        case "missing":
            return f"missing from {asked.path}"


TOOL = Tool(
    name="verify-quotes",
    title="Verify quotes",
    description=(
        "Check quotes against their sources before citing them. anchor is path#place or a bare "
        "path. One line each: exact, moved (with the right anchor), differs (with the source's "
        "wording), hidden (invisible text), missing or error (not checked). For a figure in a "
        "table, give the labels of its `row` and `column`."
    ),
    arguments=VerifyArguments,
    run=run,
    failure=text_failure,
)
