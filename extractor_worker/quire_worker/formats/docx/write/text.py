"""A paragraph's text as a reader sees it, and changes to it that keep its formatting.

Word splits text into runs wherever it likes. Pictures, note marks and field codes among the runs
have no width here, and no change of text removes them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from lxml import etree
from rapidfuzz.distance import Prefix

from quire_worker.formats.docx.write.runs import text_children
from quire_worker.formats.docx.write.tracking import REMOVED, Tracker
from quire_worker.formats.docx.xml import (
    FALLBACK,
    XML_SPACE,
    R,
    W,
    detach,
    drop,
    is_inside,
    w,
)
from quire_worker.ooxml.package import Xml

MAX_COMPARED_WORDS = 2000  # Comparing word by word is quadratic.

_CHARACTERS = {W + "tab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "-"}
# Word turns typed quotes, hyphens and spaces into these. Each maps to one character.
_AS_TYPED = str.maketrans("‘’“”‐‑–\u00a0\u202f\t\n", "''\"\"---    ")
_WORDS = re.compile(r"\d+(?:[.,]\d+)+|\w+|\s+|.", re.DOTALL)


class Match(NamedTuple):
    paragraph: Xml
    start: int
    end: int

    @property
    def is_copy(self) -> bool:
        """Word saves each text box twice, the second time for older programs."""
        return is_inside(self.paragraph, FALLBACK)


def paragraphs_in(blocks: Iterable[Xml]) -> list[Xml]:
    return [paragraph for block in blocks for paragraph in block.iter(W + "p")]


def live_runs(container: Xml) -> Iterator[Xml]:
    """Yield a paragraph's runs, without deleted ones and those of its text boxes."""
    for child in container:
        if child.tag == W + "r":
            yield child
        elif child.tag not in (*REMOVED, W + "pPr", FALLBACK):
            yield from live_runs(child)


def text_of(paragraph: Xml) -> str:
    return text_of_runs(live_runs(paragraph))


def text_of_runs(runs: Iterable[Xml]) -> str:
    return "".join(_piece(child) for run in runs for child in run)


def find_matches(paragraphs: Iterable[Xml], wanted: str) -> list[Match]:
    pattern = re.compile(" +".join(map(re.escape, re.split(" +", wanted.translate(_AS_TYPED)))))
    return [
        Match(paragraph, *found.span())
        for paragraph in paragraphs
        for found in pattern.finditer(text_of(paragraph).translate(_AS_TYPED))
    ]


def replace_matches(
    matches: Sequence[Match], text: str, tracker: Tracker | None, typed: str | None = None
) -> None:
    """`typed` is what was searched for. Curly quotes that it only stood in for are kept."""
    unmeant = {old: new for old, new in _AS_TYPED.items() if typed and chr(old) not in typed + text}
    for paragraph, group in groupby(matches, key=lambda match: match.paragraph):
        old, spans = text_of(paragraph).translate(unmeant), list(group)
        formats = _formats(paragraph)
        changes = [
            (match.start + start, match.start + end, new, start > 0)
            for match in spans
            for start, end, new in _differences(
                old[match.start : match.end], text, len(set(formats[match.start : match.end])) == 1
            )
        ]
        runs = split_runs(paragraph, {offset for change in changes for offset in change[:2]})
        starts = {start: index for index, (start, _) in enumerate(runs)} | {len(old): len(runs)}
        for start, end, new, follows in reversed(changes):
            covered = [run for _, run in runs[starts[start] : starts[end]]]
            if covered:
                _replace_runs(covered, new, tracker)
            else:
                _insert(runs[starts[start] - follows][1], new, tracker, after=follows)


def split_runs(paragraph: Xml, cuts: set[int]) -> list[tuple[int, Xml]]:
    """Make a run start at each offset in `cuts`. Return the runs that have text, with offsets."""
    found, offset = [], 0
    for run in list(live_runs(paragraph)):
        length = sum(len(_piece(child)) for child in run)
        inner = [cut for cut in range(1, length) if offset + cut in cuts]
        is_mixed = any(not _piece(child) and child.tag != W + "rPr" for child in run)
        for part in _split(run, inner) if length and (inner or is_mixed) else [run]:
            if size := sum(len(_piece(child)) for child in part):
                found.append((offset, part))
                offset += size
    return found


def _piece(child: Xml) -> str:
    if child.tag == W + "t":
        return child.text or ""
    is_page_break = child.tag == W + "br" and child.get(W + "type") in ("page", "column")
    return "" if is_page_break else _CHARACTERS.get(str(child.tag), "")


def _formats(paragraph: Xml) -> list[bytes]:
    """Return a value for each character, equal for those that look alike."""
    formats = []
    for run in live_runs(paragraph):
        look = b"".join(map(etree.tostring, run.iterchildren(W + "rPr")))
        formats += [look] * sum(len(_piece(child)) for child in run)
    return formats


def _differences(old: str, new: str, is_uniform: bool) -> list[tuple[int, int, str]]:
    """Return the stretches of `old` that change. Words that stay keep their own formatting."""
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    offsets = [0, *accumulate(map(len, before))]
    if not is_uniform and len(before) + len(after) <= MAX_COMPARED_WORDS:
        steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        changed = (step for step in steps if step[0] != "equal")
        return [(offsets[a], offsets[b], "".join(after[c:d])) for _, a, b, c, d in changed]
    head = Prefix.similarity(before, after)
    tail = Prefix.similarity(before[head:][::-1], after[head:][::-1])
    middle = "".join(after[head : len(after) - tail])
    return [] if old == new else [(offsets[head], offsets[len(before) - tail], middle)]


def _split(run: Xml, cuts: list[int]) -> list[Xml]:
    """Replace a run by one for each of its children, with text divided at the cuts."""
    parts, offset = [], 0
    for child in [child for child in run if child.tag != W + "rPr"]:
        text = _piece(child)
        edges = [0, *(cut - offset for cut in cuts if 0 < cut - offset < len(text)), len(text)]
        offset += len(text)
        for start, end in pairwise(edges):
            piece = child if len(edges) == 2 else w("t")
            if len(edges) > 2:
                piece.text = text[start:end]
                piece.set(XML_SPACE, "preserve")
            parts.append(w("r", deepcopy(run.find(W + "rPr")), piece))
    for part in parts:
        run.addprevious(part)
    detach(run)
    return parts


def _replace_runs(runs: list[Xml], text: str, tracker: Tracker | None) -> None:
    for run in runs:
        _release_controls(run)
    # A tracked insertion follows its deletion, where reviewers expect it.
    is_flat = all(run.getparent() is runs[0].getparent() for run in runs)
    if text:
        _insert(runs[-1] if is_flat else runs[0], text, tracker, after=True, like=runs[0])
    if tracker:
        tracker.mark_runs(runs, "del")
        return
    for run in runs:
        parent = run.getparent()
        detach(run)
        is_emptied = parent is not None and len(parent) == 0 and R + "id" not in parent.attrib
        if parent is not None and is_emptied and parent.tag in (W + "ins", W + "hyperlink"):
            detach(parent)  # An emptied link to the web is left for `follow_links` to report.


def _insert(
    beside: Xml, text: str, tracker: Tracker | None, after: bool, like: Xml | None = None
) -> None:
    _release_controls(beside)
    look = deepcopy((beside if like is None else like).find(W + "rPr"))
    if look is not None:
        drop(look, "rPrChange")
    run = w("r", look, *text_children(text))
    (beside.addnext if after else beside.addprevious)(run)
    if tracker:
        leave_insertion(run, tracker)
        tracker.mark_runs([run], "ins")


def leave_insertion(run: Xml, tracker: Tracker) -> None:
    """Take a run out of somebody else's tracked insertion, which is split around it."""
    wrapper = run.getparent()
    if wrapper is None or wrapper.tag not in (W + "ins", W + "moveTo"):
        return
    rest = etree.Element(wrapper.tag, dict(wrapper.attrib))
    rest.set(W + "id", tracker.revision("ins").attrib[W + "id"])
    rest.extend(list(run.itersiblings()))
    wrapper.addnext(run)
    if len(rest):
        run.addnext(rest)
    if len(wrapper) == 0:
        detach(wrapper)


def _release_controls(run: Xml) -> None:
    """Word refills a bound content control from its data, which would undo the change."""
    for control in run.iterancestors(W + "sdt"):
        for properties in control.iterchildren(W + "sdtPr"):
            drop(properties, "dataBinding", "showingPlcHdr")
