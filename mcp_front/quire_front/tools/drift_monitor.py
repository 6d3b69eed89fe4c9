from collections import Counter
from typing import Literal

import msgspec

from quire_front.arguments import required
from quire_front.tool import Alias, Arguments, Call, Reply, Tool, json_success
from quire_model.writing import shortened
from quire_services.deadlines import in_time

_FOR_COMPARISON_ONLY = ("paragraphChecksums", "wordingChecksums", "wordSample")
SHOWN_ITEMS = 20
SHOWN_CHARS = 200


class DriftMonitor(Arguments, kw_only=True):
    action: Literal["watch", "check", "check-citations"]
    file_path: str | None = None
    name: str | None = None


class DriftCheck(Arguments, kw_only=True):
    action: Literal["check", "check-citations"]
    file_path: str | None = None


async def run(call: Call, arguments: DriftMonitor | DriftCheck) -> Reply:
    if arguments.action == "watch":
        return await _watch(
            call, required(arguments.file_path, "filePath", "watch"), arguments.name
        )
    check = _check_drift if arguments.action == "check" else _check_citations
    return await check(call, arguments.file_path)


async def _watch(call: Call, file_path: str, name: str | None) -> Reply:
    from quire_services.projects.watching import watch

    taken = await in_time(call.services, watch(call.services, file_path, name), call.progress)
    stored = msgspec.to_builtins(taken.fingerprint)
    lists = ("paragraphs", "headingTree")
    is_cut = any(len(stored[key]) > SHOWN_ITEMS for key in lists)
    stored |= {key: stored[key][:SHOWN_ITEMS] for key in lists}
    stored["paragraphs"] = [shortened(line, SHOWN_CHARS) for line in stored["paragraphs"]]
    stored["headingTree"] = [
        it | {"text": shortened(it["text"], SHOWN_CHARS)} for it in stored["headingTree"]
    ]
    extent = f"but for what is illegible. {taken.illegible}" if taken.illegible else "all of it."
    return json_success(
        filePath=str(taken.path),
        name=taken.name,
        fingerprint={key: stored[key] for key in stored if key not in _FOR_COMPARISON_ONLY},
        truncated=taken.is_truncated,
        message=f'"{taken.name}" is watched, {extent} Action "check" reports changes from now on.'
        + f" Only its first {SHOWN_ITEMS} paragraphs and headings are shown here." * is_cut,
    )


async def _check_drift(call: Call, file_path: str | None) -> Reply:
    from quire_services.projects.watching import check_drift

    reports = await check_drift(call.services, file_path, call.progress)
    drifted = sum(bool(report.has_drift) for report in reports)
    message = f"{drifted} of {len(reports)} watched documents changed."
    if unchecked := sum(report.has_drift is None for report in reports):
        message += f" {unchecked} could not be checked: see their errors."
    return json_success(
        reports=reports, totalChecked=len(reports), totalWithDrift=drifted, message=message
    )


async def _check_citations(call: Call, file_path: str | None) -> Reply:
    from quire_services.citations.claims import check_citations

    claims = await check_citations(call.services, file_path, call.progress)
    counts = Counter("withdrawn" if claim.withdrawn else claim.verdict for claim in claims)
    stale = sum(claim.is_stale for claim in claims)
    tally = ", ".join(f"{count} {name}" for name, count in counts.items())
    return json_success(
        message=f"{stale} of {len(claims)} claims are stale ({tally})."
        if claims
        else "No citations are recorded. Pass `citations` when you create or edit a document.",
        totalChecked=len(claims) - counts["unchecked"],
        totalStale=stale,
        claims=sorted(claims, key=lambda claim: not claim.is_stale),
    )


_CHECKS = (
    "check: report changes since the baseline. check-citations: verify a created document's "
    "citations against their sources as they are now: exact, moved, differs (with the new wording) "
    "or missing. Without `filePath`, checks cover all."
)
_READ_ONLY = Tool(
    name="drift-monitor",
    title="Notice changed documents and stale claims",
    description=f"Find out what has changed. {_CHECKS}",
    arguments=DriftCheck,
    run=run,
    aliases=(Alias("check-drift", {"action": "check"}),),
)
TOOL = Tool(
    name=_READ_ONLY.name,
    title=_READ_ONLY.title,
    description=f"Find out what has changed. watch: take a baseline of `filePath`. {_CHECKS}",
    arguments=DriftMonitor,
    run=run,
    aliases=(Alias("watch-document", {"action": "watch"}), *_READ_ONLY.aliases),
    read_only_form=_READ_ONLY,
    read_only=False,
    destructive=True,  # `watch` replaces a baseline.
)
