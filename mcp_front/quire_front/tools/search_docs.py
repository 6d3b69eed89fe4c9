import asyncio
import re
from importlib import import_module
from typing import Annotated

from msgspec import Meta

from quire_front.tool import Arguments, Call, Reply, Tool, reply_bytes, text_failure
from quire_model.errors import Code, QuireError
from quire_model.formats import TITLES
from quire_services.reading.request import short_digest
from quire_services.search.semantic.model import Strategy

MAX_LIMIT = 100
HITS_AT_ONCE, FILES_AT_ONCE = 5, 20
MIN_REPLY_BYTES = 500
# How many hits came before, a digest of the arguments, and one of the documents.
_CURSOR = re.compile(r"([0-9]{1,5})-([0-9a-f]{6})-([0-9a-f]{6})")


class SearchArguments(Arguments, kw_only=True):
    query: Annotated[str, Meta(description='A question, words or a "phrase".')]
    path: Annotated[str | None, Meta(description="A file, folder or glob. Default: all.")] = None
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] | None = None
    per_file: Annotated[bool, Meta(description="Which files say this?")] = False
    strategy: Strategy | None = None
    max_bytes: Annotated[int, Meta(ge=MIN_REPLY_BYTES)] | None = None
    cursor: str | None = None


async def run(call: Call, arguments: SearchArguments) -> Reply:
    services = call.services
    services.pool.warm_up()
    await asyncio.to_thread(import_module, "quire_front.searching.reply")
    from quire_front.searching.reply import search_text
    from quire_services.search.folder.request import SearchRequest
    from quire_services.search.folder.service import SearchService

    asked = (arguments.query, arguments.path or None, arguments.per_file)
    skip, earlier_documents = _read_cursor(arguments.cursor, asked)
    request = SearchRequest(
        query=arguments.query,
        path=arguments.path,
        count=skip + (arguments.limit or (FILES_AT_ONCE if arguments.per_file else HITS_AT_ONCE)),
        per_file=arguments.per_file,
        strategy=arguments.strategy,
    )
    answer = await services.shared(SearchService).search(request, call.progress)
    documents = short_digest((answer.keys, answer.strategy))
    if earlier_documents not in (None, documents):
        raise QuireError(
            Code.STALE_CURSOR,
            "The files or the strategy have changed. Search again without `cursor`.",
        )
    text = await asyncio.to_thread(
        search_text,
        answer,
        services.policy,
        services.settings,
        skip=skip,
        max_bytes=reply_bytes(arguments.max_bytes, services.settings.search_max_bytes),
        more=lambda shown: (
            f'For more, repeat with cursor: "{shown}-{short_digest((shown, asked))}-{documents}"'
        ),
    )
    return Reply(text)


def _read_cursor(cursor: str | None, asked: object) -> tuple[int, str | None]:
    if not cursor:
        return 0, None
    parts = _CURSOR.fullmatch(cursor.strip(' "'))
    if not parts or parts[2] != short_digest((int(parts[1]), asked)):
        raise QuireError(
            Code.INVALID_CURSOR,
            "The cursor is not of this search. Copy it exactly, and repeat `query` and `path`.",
        )
    return int(parts[1]), parts[3]


TOOL = Tool(
    name="search-docs",
    title="Search documents",
    description=(
        f"Start here for any question about a file or folder ({TITLES}; scans too). "
        "Returns the best passages, each under an [anchor] to cite or to pass to read-doc, "
        "view-page or verify-quotes. Use the document's own words. After `Incomplete:`, ask again."
    ),
    arguments=SearchArguments,
    run=run,
    failure=text_failure,
)
