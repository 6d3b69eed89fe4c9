"""The last lines of a search's reply: what was covered, and what was not."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from quire_model.anchors import quotable_path
from quire_model.ranges import spell_ranges
from quire_services.search.folder.coverage import CoverageReport, Skipped
from quire_services.search.folder.hits import MAX_MISSES, FoundHits
from quire_services.search.folder.service import Answer

Namer = Callable[[Path], str]

_MAX_RANGES = 6
_MAX_ABSENT = 5
_MAX_NOTED_FILES = 3


def footer(answer: Answer, name: Namer, max_bytes: int, *, ocr_is_off: bool) -> list[str]:
    """Name as many skipped files as fit in `max_bytes`. What is essential always stays."""
    report = answer.report
    pages = f" ({_counted(report.pages, 'page')})" if report.pages else ""
    essential = [f"Searched {_counted(report.files, 'file')}{pages}."]
    if answer.absent and report.files:
        so_far = " read so far" * bool(report.unread_files or report.waiting_scans)
        words = ", ".join(_absent(word, answer) for word in answer.absent[:_MAX_ABSENT])
        essential.insert(0, f"In no file: {words}.{f' (Of those{so_far}.)' * bool(so_far)}")
    if answer.fallback:
        essential.insert(0, f"Fallback: full-text search was used. {answer.fallback}")
    if waiting := list(_still_to_do(report, answer.found)):
        essential.insert(
            0, f"Incomplete: {'; '.join(waiting)}. Work goes on: search again shortly."
        )
    for named in (40, 10, 3, 1):
        lines = [*essential, *_remarks(answer, name, named, ocr_is_off)]
        if len("\n".join(lines).encode(errors="replace")) <= max_bytes:
            return lines
    return [*essential, "Some content was left out: raise maxBytes to see what and why."][
        : len(lines)
    ]


def _absent(word: str, answer: Answer) -> str:
    longer = ", ".join(it[:40] for it in answer.compounds.get(word, ())[:3])
    return word[:40] + f" (but within {longer})" * bool(longer)


def _still_to_do(report: CoverageReport, found: FoundHits) -> Iterator[str]:
    if report.still_listing:
        yield "the folder is still being listed"
    if report.unread_files:
        yield f"{_counted(report.unread_files, 'file')} not yet read in full"
    if report.waiting_scans:
        yield f"{_counted(report.waiting_scans, 'scanned page')} waiting for OCR"
    if report.unembedded:
        yield f"{_counted(report.unembedded, 'page')} not yet ranked by meaning"
    if found.unchecked:
        yield "some matching pages are still being laid out"


def _remarks(answer: Answer, name: Namer, named: int, ocr_is_off: bool) -> Iterator[str]:
    report, found = answer.report, answer.found

    def listed(files: Sequence[tuple[Path, Sequence[int]]]) -> str:
        return _listed(files, name, named)

    if (tally := answer.tally) and tally.without:
        words = ", ".join(it[:40] for it in tally.words[:_MAX_ABSENT]) or "the words"
        lacking = _listed([(path, ()) for path in tally.without], name, 3 * named)
        yield f"No page has {'all of ' * (len(tally.words) > 1)}{words} in: {lacking}."
    if answer.phrases_dropped:
        yield "No page has the quoted words in a row, so they were matched singly."
    if found.only_hidden:
        pages = defaultdict(list)
        for file, number in found.only_hidden:
            pages[file.path].append(number)
        yield (
            f"Left out, as only hidden text matched: {listed(list(pages.items()))}. "
            'read-doc shows it with only: "hidden".'
        )
    if found.only_in_margins and (found.gave_up or not found.hits):
        count = _counted(found.only_in_margins, "page")
        yield f"Left out: {count} matched only outside the body text, as in a running header."
    if found.gave_up:
        yield f"The search stopped after {MAX_MISSES} pages without a hit. Use more telling words."
    reasons = defaultdict(list)
    for it in (*report.skipped, *(Skipped(*pair) for pair in sorted(found.failed.items()))):
        reasons[it.error.message].append((it.path, it.pages))
    for reason, files in list(reasons.items())[:named]:
        yield f"Skipped {listed(files)}: {reason}"
    if others := sum(map(len, list(reasons.values())[named:])):
        yield f"Skipped {_counted(others, 'more file')}: raise maxBytes to see which and why."
    for reason in dict.fromkeys(it.reason for it in report.left_out):
        left_out = [(it.path, ()) for it in report.left_out if it.reason == reason]
        yield f"Left out {listed(left_out)}: {reason}"
    if report.illegible:
        why = "scanned, and OCR is off (--ocr-policy)" if ocr_is_off else "OCR found no text"
        yield f"Skipped {listed(list(report.illegible.items()))}: {why}."
    yield from _notes(answer, name, min(named, _MAX_NOTED_FILES))
    if report.other_types:
        commonest = report.other_types.most_common(named)
        types = ", ".join(quotable_path(it) or "no extension" for it, _ in commonest)
        count = _counted(report.other_types.total(), "file")
        yield f"Skipped {count} of a type that cannot be read: {types}."


def _notes(answer: Answer, name: Namer, named: int) -> Iterator[str]:
    """Say what the searched files hold that was not searched. Those with hits are named first."""
    with_hits = {file.path for hit in answer.found.hits for file in hit.files}
    for message, paths in sorted(answer.report.omitted.items()):
        files = [(path, ()) for path in sorted(paths, key=lambda it: (it not in with_hits, it))]
        yield f"Note on {_listed(files, name, named)}: {' '.join(message.split())}"


def _listed(files: Sequence[tuple[Path, Sequence[int]]], name: Namer, named: int) -> str:
    shown = ", ".join(name(path) + _pages(numbers) for path, numbers in files[:named])
    return shown + (f" and {len(files) - named:,} more" if len(files) > named else "")


def _pages(numbers: Sequence[int]) -> str:
    ranges = spell_ranges(sorted(numbers)).split(",")
    shown = ", ".join(ranges[:_MAX_RANGES] + ["…"] * (len(ranges) > _MAX_RANGES))
    return f" (page{'s' * (len(numbers) > 1)} {shown})" if numbers else ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
