"""A claim is a quote from a source: recording one, and checking later that it still holds."""

import asyncio
from collections import Counter
from typing import Literal

import msgspec

from quire_front.projects import project_of
from quire_front.projects.contents import named_path
from quire_front.projects.replies import reply
from quire_front.tool import Call, Reply
from quire_model.anchors import Anchor, parse_anchor, parse_place
from quire_model.elements import Block
from quire_model.errors import Code, QuireError
from quire_model.parts import current_text
from quire_model.places import PagePlace
from quire_model.quotes import QuoteCheck
from quire_services.citations.quotes import verify_quote
from quire_services.citations.source_titles import source_title
from quire_services.deadlines import each_in_time
from quire_services.documents.document import Document, open_document
from quire_services.projects.folder import now
from quire_services.projects.lineage import lineage_of, registered
from quire_services.projects.records import Citation, RegistryEntry, Sparse
from quire_services.runtime import Services

Verdict = Literal["exact", "moved", "differs", "missing", "unchecked"]

_PRESENT = ("exact", "moved")
_STALE = ("differs", "missing")


class Claim(Sparse, kw_only=True):
    document: str
    key: str
    verdict: Verdict
    quote: str
    anchor: str
    source_changed: bool | None = None
    current_anchor: str | None = None
    current_text: str | None = None
    differences: tuple[str, ...] = ()
    detail: str | None = None
    withdrawn: bool = False


async def cite(services: Services, key: str, anchor: str, quote: str) -> Citation:
    """Record where a quote really stands, or raise with the nearest passage."""
    wanted = parse_anchor(anchor)
    source = await services.library.locate(wanted.path)
    async with open_document(services.library, source) as document:
        found = await verify_quote(document, wanted.place, quote)
        title = source_title(document.title or await _opening_title(document), source.name)
    if found.verdict not in _PRESENT:
        raise QuireError(Code.CITATION_NOT_FOUND, _why_not(found, wanted.path))
    place, printed_page = found.place, None
    if isinstance(place, PagePlace):
        printed_page = found.page_label or str(place.page)
        # Elements are renumbered by any change to their page, so name one only if the writer did.
        place = place if place == wanted.place else PagePlace(place.page)
    return Citation(
        key=key,
        quote=quote,
        file_path=str(source.path),
        place=str(place or ""),
        source_title=title,
        printed_page=printed_page,
        source_hash=source.sha256,
        verified_at=now(),
    )


async def _opening_title(document: Document) -> str | None:
    """Return the Title paragraph of a Word file, or the heading that opens a Markdown file."""
    if document.format not in ("docx", "markdown"):
        return None
    async for part in document.parts(document.all_parts[:1]):
        for position, entry in enumerate(part.body):
            block = entry.element
            opens = document.format == "markdown" and position == 0
            if isinstance(block, Block) and (
                block.is_title or (opens and block.heading_level == 1)
            ):
                return current_text(block)
    return None


def _why_not(found: QuoteCheck, path: str) -> str:
    if found.verdict == "hidden":
        return "The quote stands only in text that a reader of the source cannot see."
    if not found.passage:
        return "Nothing like the quote was found in the source. Find the wording with search-docs."
    nearest = (
        f'The source does not say that. Nearest, at {Anchor(path, found.place)}: "{found.passage}"'
    )
    return f"{nearest} ({'; '.join(found.differences)})" if found.differences else nearest


async def check_citations(call: Call, file_path: str | None) -> Reply:
    services = call.services
    path = await named_path(services, file_path)
    registry = await asyncio.to_thread(project_of(services).registry)
    entries = [await asyncio.to_thread(registered, registry, path)] if path else registry.documents
    cited = [(entry, citation) for entry in entries for citation in lineage_of(entry).citations]
    checks = [_recheck(services, *pair) for pair in cited]
    outcomes = await each_in_time(services, checks, call.progress)
    claims = [
        _unverified(*pair, outcome) if isinstance(outcome, QuireError) else outcome
        for pair, outcome in zip(cited, outcomes, strict=True)
    ]
    counts = Counter("withdrawn" if claim.withdrawn else claim.verdict for claim in claims)
    stale = sum(counts[verdict] for verdict in _STALE)
    tally = ", ".join(f"{count} {name}" for name, count in counts.items())
    return reply(
        message=f"{stale} of {len(claims)} claims are stale ({tally})."
        if claims
        else "No citations are recorded. Pass `citations` when you create or edit a document.",
        totalChecked=len(claims) - counts["unchecked"],
        totalStale=stale,
        claims=sorted(claims, key=lambda claim: claim.withdrawn or claim.verdict not in _STALE),
    )


async def _recheck(services: Services, entry: RegistryEntry, citation: Citation) -> Claim:
    try:
        claim = await _in_source(services, entry, citation)
    except QuireError as error:
        claim = _unverified(entry, citation, error)
    if claim.verdict in _STALE:
        claim.withdrawn = await _is_withdrawn(services, entry, citation)
    return claim


async def _in_source(services: Services, entry: RegistryEntry, citation: Citation) -> Claim:
    source = await services.library.locate(citation.file_path)
    # The same bytes still say it, even if an upgrade or a setting now extracts them otherwise.
    if source.sha256 == citation.source_hash:
        return msgspec.structs.replace(_claim(entry, citation, "exact"), source_changed=False)
    async with open_document(services.library, source) as document:
        place = parse_place(citation.place, source.name) if citation.place else None
        found = await verify_quote(document, place, citation.quote)
    claim = msgspec.structs.replace(
        _claim(entry, citation, "missing" if found.verdict == "hidden" else found.verdict),
        source_changed=True,
    )
    if found.verdict in ("moved", "differs"):
        claim.current_anchor = str(Anchor(citation.file_path, found.place))
    if found.verdict == "differs":
        claim.current_text, claim.differences = found.passage, found.differences
    if found.verdict == "hidden":
        claim.detail = "The quote now stands only in hidden text."
    return claim


async def _is_withdrawn(services: Services, entry: RegistryEntry, citation: Citation) -> bool:
    """Tell whether the footnote, which holds the quote, has been edited out of the document."""
    try:
        source = await services.library.locate(entry.file_path)
        async with open_document(services.library, source) as document:
            found = await verify_quote(document, None, citation.quote)
    except QuireError:
        return False
    return found.verdict not in _PRESENT


def _unverified(entry: RegistryEntry, citation: Citation, error: QuireError) -> Claim:
    if error.code == Code.SOURCE_NOT_FOUND:
        return _claim(entry, citation, "missing", "The source file is gone.")
    return _claim(entry, citation, "unchecked", error.message)


def _claim(
    entry: RegistryEntry, citation: Citation, verdict: Verdict, detail: str | None = None
) -> Claim:
    return Claim(
        document=entry.file_path,
        key=citation.key,
        verdict=verdict,
        quote=citation.quote,
        anchor=citation.anchor,
        detail=detail,
    )
