"""Turns one paragraph into another by tracked changes, word by word."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import groupby

from lxml import etree

from quire_model.comparison import gaps_between, joined
from quire_worker.formats.docx.notes import NOTE_MARKS
from quire_worker.formats.docx.redline.importing import Importer
from quire_worker.formats.docx.redline.units import Side, Slice, Unit
from quire_worker.formats.docx.revisions import parent_of
from quire_worker.formats.docx.write.links import link_instruction
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import (
    detach,
    drop,
    field_runs,
    properties_of,
    put,
    text_element,
    unwrap,
    value_of,
    w,
)
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

# A change of these is tracked. Fonts and sizes differ between any two savings of a document.
_STRESS = ("b", "i", "u", "strike", "dstrike", "vanish", "vertAlign", "highlight", "caps")
_LAYOUT = ("pStyle", "numPr", "jc")
_OFF = ("0", "false", "none", "baseline")


class ParagraphRedline:
    def __init__(self, old: Side, new: Side, importer: Importer, tracker: Tracker) -> None:
        self._old, self._new, self._importer, self._tracker = old, new, importer, tracker

    def turn(self, paragraph: Xml, wanted: Xml) -> list[tuple[Xml, Xml]]:
        """Return the marks of the notes that both have."""
        self._track_layout(paragraph, wanted)
        if self._old.keys(paragraph) != self._new.keys(wanted):
            _spell_out_fields(paragraph)
        before, after = self._old.units(paragraph), self._new.units(wanted)
        gaps = joined(
            gaps_between([it.key for it in before], [it.key for it in after]),
            lambda kept: all(before[at].key.isspace() for at in kept),
        )
        gone, come = ({at for gap in gaps for at in gap[side]} for side in (0, 1))
        shared = list(
            zip(
                (it for at, it in enumerate(before) if at not in gone),
                (it for at, it in enumerate(after) if at not in come),
                strict=True,
            )
        )
        restyled = {id(one): other for one, other in shared if _stress(one) != _stress(other)}
        if gaps or restyled:
            edges = {at for gap in gaps for at in (gap.old.start, gap.old.stop)}
            edges |= {
                at + step for at, it in enumerate(before) if id(it) in restyled for step in (0, 1)
            }
            runs = _cut(before, edges)
            for at, unit in enumerate(before):
                if id(unit) in restyled:
                    self._track_look(runs[at], restyled[id(unit)])
            for gap in reversed(gaps):
                old = list(dict.fromkeys(run for at in gap.old for run in runs[at]))
                new = list(self._runs_of([after[at] for at in gap.new]))
                _place(new, paragraph, runs[gap.old.stop - 1][-1] if gap.old.stop else None)
                self._tracker.mark_content(old, "del")
                self._tracker.mark_content(new, "ins")
        return [
            (one.piece.node, other.piece.node)
            for units in shared
            for one, other in zip(*map(_note_marks, units), strict=False)
        ]

    def _copy(self, node: Xml) -> Xml:
        return self._importer.copy(node, self._old.part, self._new.part)

    def _runs_of(self, units: list[Unit]) -> Iterator[Xml]:
        """Only as a field can a link, or a simple field, be inserted as a tracked change."""
        for link, linked in groupby(units, key=lambda it: it.link):
            slices = [it for unit in linked for it in unit.slices]
            runs = []
            for simple, group in groupby(slices, key=lambda it: it.piece.simple_field):
                inner = [self._copy(it) for it in _runs_from(group)]
                runs += inner if simple is None else _in_field(simple.get(W + "instr", ""), inner)
            yield from _in_field(link_instruction(link), runs) if link else runs

    def _track_look(self, runs: list[Xml], like: Unit) -> None:
        wanted = next(iter(like.slices[0].piece.run.iterfind(W + "rPr")), w("rPr"))
        for run in (it for it in runs if it.tag == W + "r"):
            own = properties_of(run, "rPr")
            if own.find(W + "rPrChange") is None:
                (change := self._tracker.revision("rPrChange")).append(deepcopy(own))
                drop(own, *_STRESS)
                for it in wanted.iterchildren(*(W + name for name in _STRESS)):
                    put(own, deepcopy(it))
                put(own, change)

    def _track_layout(self, paragraph: Xml, wanted: Xml) -> None:
        one, other = (
            side.file.styles.paragraph(it)
            for side, it in ((self._old, paragraph), (self._new, wanted))
        )
        lists = self._importer.lists
        is_same_list = one.is_listed == other.is_listed and (
            not one.is_listed
            or (
                lists.get(other.list_id or "") == one.list_id
                and (one.list_level or 0) == (other.list_level or 0)
            )
        )
        if is_same_list and all(
            value_of(paragraph, "pPr", it) == value_of(wanted, "pPr", it) for it in _LAYOUT
        ):
            return
        own, new = properties_of(paragraph, "pPr"), self.layout_of(wanted)
        ending = list(own.iterchildren(W + "rPr", W + "sectPr"))
        change = self._tracker.revision("pPrChange")
        change.append(w("pPr", *(it for it in list(own) if it not in ending)))
        drop(new, "rPr")
        own[:] = [*new, *ending, change]

    def layout_of(self, wanted: Xml) -> Xml:
        """Return a paragraph's properties for the old file, whose styles may be of other lists."""
        new = self._copy(next(iter(wanted.iterfind(W + "pPr")), w("pPr")))
        look = self._new.file.styles.paragraph(wanted)
        (probe := w("p")).append(new)
        got, key = (
            self._old.file.styles.paragraph(probe),
            self._importer.list_for(look.list_id or "0"),
        )
        if (got.list_id or "0") != key or (look.is_listed and got.list_level != look.list_level):
            put(new, w("numPr", w("ilvl", val=look.list_level or 0), w("numId", val=key)))
        return new


def _note_marks(unit: Unit) -> list[Slice]:
    return [it for it in unit.slices if it.piece.node.tag in NOTE_MARKS]


def _stress(unit: Unit) -> set[tuple[str, str]]:
    if unit.key.startswith("\0") or unit.key.isspace():
        return set()
    found = (it for look in unit.slices[0].piece.run.iterfind(W + "rPr") for it in look)
    named = ((str(it.tag).removeprefix(W), it) for it in found)
    values = ((name, it.get(W + "val", "none" if name == "u" else "1")) for name, it in named)
    return {
        (name, value.replace("true", "1"))
        for name, value in values
        if name in _STRESS and value not in _OFF
    }


def _in_field(instruction: str, runs: list[Xml]) -> list[Xml]:
    *opening, _, end = field_runs(instruction.strip(), "")
    return [*opening, *runs, end]


def _spell_out_fields(paragraph: Xml) -> None:
    """A simple field cannot be deleted as a tracked change."""
    for field in paragraph.findall(W + "fldSimple"):
        drop(field, "fldData")
        field[:] = _in_field(field.get(W + "instr", ""), list(field))
        unwrap(field)


def _runs_from(slices: Iterable[Slice]) -> Iterator[Xml]:
    for run, group in groupby(slices, key=lambda it: it.piece.run):
        if run.tag != W + "r":  # An equation.
            yield deepcopy(run)
            continue
        new = w("r", deepcopy(run.find(W + "rPr")))
        for child, same in groupby(group, key=_child_of_run):
            is_text = child.tag == W + "t"
            new.append(
                text_element("".join(it.text for it in same)) if is_text else deepcopy(child)
            )
        yield new


def _child_of_run(it: Slice) -> Xml:
    node = it.piece.node
    return next((e for e in (node, *node.iterancestors()) if e.getparent() is it.piece.run), node)


def _cut(units: list[Unit], edges: set[int]) -> list[list[Xml]]:
    """Make a run start at each of these units, and return the runs that hold each unit."""
    stretches: defaultdict[Xml, list[tuple[int, int, Slice]]] = defaultdict(list)
    stretch = 0
    for at, unit in enumerate(units):
        stretch += at in edges
        for it in unit.slices:
            stretches[it.piece.run].append((stretch, at, it))
    holders: list[list[Xml]] = [[] for _ in units]
    for run, held in stretches.items():
        groups = [list(group) for _, group in groupby(held, key=lambda it: it[0])]
        used = {_child_of_run(it) for _, _, it in held}
        others = (
            [it for it in run if it not in used and it.tag != W + "rPr"]
            if run.tag == W + "r"
            else []
        )
        for group in groups:
            holder = run
            if len(groups) > 1 or others:
                (holder,) = _runs_from(it for _, _, it in group)
                run.addprevious(holder)
            for _, at, _ in group:
                holders[at].append(holder)
        if others:  # Such as a comment's mark, which must outlive the text.
            run.addprevious(w("r", deepcopy(run.find(W + "rPr")), *others))
        if len(groups) > 1 or others:
            detach(run)
    return holders


def _place(runs: list[Xml], paragraph: Xml, after: Xml | None) -> None:
    """Put runs after one, outside any link or field that ends with it, or else at the start."""
    if after is None:
        at = int(paragraph.find(W + "pPr") is not None)
        paragraph[at:at] = runs
        return
    wrappers = (W + "hyperlink", W + "fldSimple")
    while (parent := parent_of(after)).tag in wrappers:
        if later := list(after.itersiblings()):
            parent.addnext(rest := etree.Element(parent.tag, dict(parent.attrib)))
            rest.extend(later)
        after = parent
    for run in reversed(runs):
        after.addnext(run)
