"""Verifying the citations of a document before it is written."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from quire_front.tool import Arguments
from quire_model.errors import Code, QuireError
from quire_services.deadlines import each_in_time
from quire_services.runtime import Services

if TYPE_CHECKING:
    from quire_services.projects.records import Citation

MAX_CITATIONS = 500


class CitationRequest(Arguments, kw_only=True):
    key: str
    anchor: str
    quote: str


async def verify_citations(
    services: Services, requests: Sequence[CitationRequest]
) -> list["Citation"]:
    """Return the citations as they are recorded, or raise with every one that does not hold."""
    if not requests:
        return []
    from quire_front.projects.claims import cite

    _check_form(requests)
    checks = [cite(services, request.key, request.anchor, request.quote) for request in requests]
    outcomes = await each_in_time(services, checks)
    faults = [
        (outcome.code, f"[^{request.key}] {request.anchor}: {outcome.message}")
        for request, outcome in zip(requests, outcomes, strict=True)
        if isinstance(outcome, QuireError)
    ]
    if faults:
        lines = ["Nothing was written, because of these citations:", *(line for _, line in faults)]
        raise QuireError(faults[0][0], "\n".join(lines))
    return [outcome for outcome in outcomes if not isinstance(outcome, QuireError)]


def _check_form(requests: Sequence[CitationRequest]) -> None:
    if len(requests) > MAX_CITATIONS:
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f"One call takes {MAX_CITATIONS} citations at most. Add the rest with edit-doc.",
        )
    for key, count in Counter(request.key for request in requests).items():
        if count > 1:
            raise QuireError(
                Code.INVALID_ARGUMENTS,
                f'{count} citations have the key "{key}". Give each its own.',
            )
