"""A link whose text is its address follows that text. Word has three ways to store a link."""

from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from quire_worker.formats.docx.fields import link_target, wrapper_target
from quire_worker.formats.docx.walker import TEXT_TAGS, live_runs
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.shown import FIXED
from quire_worker.formats.docx.write.text import leave_insertion
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import detach, drop, field_runs, unwrap
from quire_worker.ooxml.addresses import followed, summarised
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import R, W


class Link(NamedTuple):
    part: str
    start: Xml  # A `hyperlink`, a `fldSimple`, or the `fldChar` that begins a field.
    target: str
    runs: list[Xml]  # With those of a field's code.
    text: str


def links_in(file: WordFile) -> dict[Xml, Link]:
    found = (link for part in file.story_parts() for link in _links(file, part))
    return {link.start: link for link in found}


def follow_links(file: WordFile, before: dict[Xml, Link], tracker: Tracker | None) -> list[str]:
    """Return what the reply should say of the links whose text has changed."""
    notes = []
    for start, link in links_in(file).items() if before else ():
        if start not in before or before[start].text == link.text:
            continue
        target, note = followed(link.target, before[start].text, link.text)
        notes.append(note)
        if target == link.target:
            continue
        if tracker:
            _replace_tracked(link, target, tracker)
        elif target:
            _retarget(file, link, target)
        else:
            _unlink(link)
    return summarised(notes)


def _links(file: WordFile, part: str) -> Iterator[Link]:
    root, relationships = file.tree(part), file.package.relationships(part)
    for holder in root.iter(W + "hyperlink", W + "fldSimple"):
        if target := wrapper_target(holder, relationships):
            yield _link(file, part, holder, target, list(live_runs(holder)))
    holders = (next(code.iterancestors(W + "p"), None) for code in root.iter(W + "instrText"))
    for paragraph in dict.fromkeys(holders):
        if (
            paragraph is None
            or "HYPERLINK" not in "".join(paragraph.itertext(W + "instrText")).upper()
        ):
            continue
        for start, runs in _fields(paragraph):
            if target := link_target("".join(code.text or "" for code in _codes(runs))):
                yield _link(file, part, start, target, runs)


def _link(file: WordFile, part: str, start: Xml, target: str, runs: list[Xml]) -> Link:
    paragraph = next(start.iterancestors(W + "p"), start)
    pieces = [piece for piece in file.shown.pieces(paragraph, runs) if piece.kind not in FIXED]
    return Link(part, start, target, runs, "".join(piece.text for piece in pieces))


def _fields(paragraph: Xml) -> Iterator[tuple[Xml, list[Xml]]]:
    """Yield the fields that hold no other field."""
    runs, start, first = list(live_runs(paragraph)), None, 0
    for index, run in enumerate(runs):
        for mark in run.iterchildren(W + "fldChar"):
            if mark.get(W + "fldCharType") == "begin":
                start, first = mark, index
            elif mark.get(W + "fldCharType") == "end" and start is not None:
                yield start, runs[first : index + 1]
                start = None


def _codes(runs: list[Xml]) -> list[Xml]:
    return [code for run in runs for code in run.iterchildren(W + "instrText")]


def link_instruction(target: str) -> str:
    return 'HYPERLINK "{}"'.format(target.replace("\\", "\\\\").replace('"', "%22"))


def _retarget(file: WordFile, link: Link, target: str) -> None:
    start = link.start
    if start.tag == W + "hyperlink":  # Other links may share the old relationship.
        start.set(R + "id", file.package.relate(link.part, "hyperlink", target, external=True))
        start.attrib.pop(W + "anchor", "")
    elif start.tag == W + "fldSimple":
        start.set(W + "instr", link_instruction(target))
    else:
        for index, code in enumerate(_codes(link.runs)):
            code.text = "" if index else link_instruction(target)
        start[:] = []  # Word may keep the address there once more, in binary.


def _unlink(link: Link) -> None:
    if link.start.tag != W + "fldChar":
        _unwrap(link.start)
    for run in link.runs:
        _make_plain(run)
        if all(child.tag == W + "rPr" for child in run):
            detach(run)


def _make_plain(run: Xml) -> None:
    drop(run, "fldChar", "instrText")
    for style in run.findall(f"{W}rPr/{W}rStyle[@{W}val='Hyperlink']"):
        detach(style)


def _unwrap(holder: Xml) -> None:
    drop(holder, "fldData")
    unwrap(holder)


def _replace_tracked(link: Link, target: str | None, tracker: Tracker) -> None:
    """Delete the link and insert another. Only as a field can its target be tracked."""
    old, start = link.runs, link.start
    new = [deepcopy(run) for run in old if next(run.iterchildren(*TEXT_TAGS), None) is not None]
    if start.tag != W + "fldChar":
        *opening, _, end = field_runs(link_instruction(link.target), "")
        start[:0] = opening
        start.append(end)
        old = [*opening, *old, end]
        _unwrap(start)
    for run in new:
        drop(run, "fldChar", "instrText") if target else _make_plain(run)
        for change in run.findall(f"{W}rPr/{W}rPrChange"):
            detach(change)
    if target:
        *opening, _, end = field_runs(link_instruction(target), "")
        new = [*opening, *new, end]
    if new:
        old[-1].addnext(new[0])
        leave_insertion(new[0])
        for run in reversed(new[1:]):
            new[0].addnext(run)
    tracker.mark_runs(old, "del")
    tracker.mark_runs(new, "ins")
