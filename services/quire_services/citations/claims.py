"""A claim is a quote from a source: recording one, and checking later that it still holds."""

import asyncio
import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import msgspec

from quire_model.anchors import Anchor, parse_anchor, parse_place
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.places import PagePlace, Place
from quire_model.quotes import QuoteCheck
from quire_model.requests import CitationRequest
from quire_services.citations.quotes import verify_quote
from quire_services.citations.source_titles import title_of
from quire_services.deadlines import Progress, each_in_time, no_progress
from quire_services.documents import Document
from quire_services.projects.contents import named_path
from quire_services.projects.folder import now
from quire_services.projects.lineage import lineage_of, registered
from quire_services.projects.records import Citation, RegistryEntry, Sparse
from quire_services.runtime import Services

Verdict = Literal["exact", "moved", "differs", "missing", "unchecked"]

MAX_CITATIONS = 500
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

    @property
    def is_stale(self) -> bool:
        return self.verdict in _STALE and not self.withdrawn


async def verify_citations(
    services: Services, requests: Sequence[CitationRequest]
) -> list[Citation]:
    """Return the citations as they are recorded, or raise with every one that does not hold."""
    if len(requests) > MAX_CITATIONS:
        raise invalid_arguments(
            f"One call takes {MAX_CITATIONS} citations at most. Add the rest with edit-doc"
        )
    for key, count in Counter(request.key for request in requests).items():
        if count > 1:
            raise invalid_arguments(f'{count} citations have the key "{key}". Give each its own')
    outcomes = await each_in_time(services, [_cite(services, request) for request in requests])
    faults = [
        (outcome.code, f"[^{request.key}] {request.anchor}: {outcome.message}")
        for request, outcome in zip(requests, outcomes, strict=True)
        if isinstance(outcome, QuireError)
    ]
    if faults:
        lines = ["Nothing was written, because of these citations:", *(line for _, line in faults)]
        raise QuireError(faults[0][0], "\n".join(lines))
    return [outcome for outcome in outcomes if not isinstance(outcome, QuireError)]


async def _cite(services: Services, request: CitationRequest) -> Citation:
    """Record where a quote really stands, or raise with the nearest passage."""
    wanted = parse_anchor(request.anchor)
    source = await services.library.locate(wanted.path)
    async with services.library.open(source) as document:
        found = await verify_quote(
            document, wanted.place, request.quote, request.row, request.column
        )
        title = await title_of(document, source.name)
    if found.verdict not in _PRESENT:
        raise QuireError(Code.CITATION_NOT_FOUND, why_not(found, wanted.path))
    place, printed_page = found.place, None
    if isinstance(place, PagePlace):
        printed_page = found.page_label or str(place.page)
        # Elements are renumbered by any change to their page, so name one only if the writer did.
        place = place if place == wanted.place else PagePlace(place.page)
    return Citation(
        key=request.key,
        quote=request.quote,
        file_path=source.spelled,
        place=str(place or ""),
        source_title=title,
        printed_page=printed_page,
        source_hash=source.sha256,
        verified_at=now(),
        row=request.row,
        column=request.column,
        unit=found.unit,
    )


def why_not(found: QuoteCheck, path: str) -> str:
    if found.verdict == "hidden":
        return "The quote stands only in text that a reader of the source cannot see."
    if found.verdict == "missing" and found.about:
        return found.about
    if not (found.passage or found.differences):
        return "Nothing like the quote was found in the source. Find the wording with search-docs."
    nearest = (
        f'The source does not say that. Nearest, at {Anchor(path, found.place)}: "{found.passage}"'
    )
    return f"{nearest} ({'; '.join(found.differences)})" if found.differences else nearest


async def check_citations(
    services: Services, file_path: str | None, progress: Progress = no_progress
) -> list[Claim]:
    """Check the claims of one document, or of all."""
    path = await named_path(services, file_path)
    registry = await asyncio.to_thread(services.project.registry)
    entries = [await asyncio.to_thread(registered, registry, path)] if path else registry.documents
    cited = [(entry, citation) for entry in entries for citation in lineage_of(entry).citations]
    checks = [_recheck(services, *pair) for pair in cited]
    outcomes = await each_in_time(services, checks, progress)
    return [
        _unverified(*pair, outcome) if isinstance(outcome, QuireError) else outcome
        for pair, outcome in zip(cited, outcomes, strict=True)
    ]


async def _recheck(services: Services, entry: RegistryEntry, citation: Citation) -> Claim:
    try:
        claim = await _in_source(services, entry, citation)
    except QuireError as error:
        claim = _unverified(entry, citation, error)
    if claim.is_stale:
        claim.withdrawn = await _is_withdrawn(services, entry, citation)
    return claim


async def _in_source(services: Services, entry: RegistryEntry, citation: Citation) -> Claim:
    source = await services.library.locate(citation.file_path)
    # The same bytes still say it, even if an upgrade or a setting now extracts them otherwise.
    if source.sha256 == citation.source_hash:
        return msgspec.structs.replace(_claim(entry, citation, "exact"), source_changed=False)
    async with services.library.open(source) as document:
        place = parse_place(citation.place, citation.file_path) if citation.place else None
        found = await verify_quote(
            document, place, _as_now_read(citation, document), citation.row, citation.column
        )
    found = _against_record(found, citation, place)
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


def _against_record(found: QuoteCheck, citation: Citation, place: Place | None) -> QuoteCheck:
    """Words that are still there prove nothing if the cited ones, or their unit, have changed."""
    if found.verdict == "moved" and found.differences:
        note = f"the quoted words stand at {found.place}"
        differences = (*found.differences, note)
        return msgspec.structs.replace(
            found, verdict="differs", place=place, differences=differences
        )
    if found.verdict in _PRESENT and citation.unit and found.unit != citation.unit:
        note = f"the unit was {citation.unit}, and is {found.unit or 'not given'}"
        return msgspec.structs.replace(found, verdict="differs", differences=(note,))
    return found


def _as_now_read(citation: Citation, document: Document) -> str:
    """Version 1 read delimited text as blocks, so such a quote has the signs between its cells."""
    if not (document.info.sheets and re.fullmatch(r"b\d+", citation.place)):
        return citation.quote
    delimiter = max("\t;,", key=lambda sign: (sign in citation.quote, sign != ","))
    rows = csv.reader(citation.quote.splitlines(), delimiter=delimiter)
    return " ".join(cell for row in rows for cell in row)


async def _is_withdrawn(services: Services, entry: RegistryEntry, citation: Citation) -> bool:
    """Tell whether the footnote, which holds the quote, has been edited out of the document."""
    try:
        source = await services.library.locate(entry.file_path)
        async with services.library.open(source) as document:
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
