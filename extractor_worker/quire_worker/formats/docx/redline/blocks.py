"""Turns one series of paragraphs and tables into another by tracked changes."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from rapidfuzz.distance import Indel

from quire_model.comparison import gaps_between, pairs_in
from quire_worker.formats.docx.blocks import BLOCK_TAGS, children_among
from quire_worker.formats.docx.redline.importing import Importer
from quire_worker.formats.docx.redline.paragraphs import ParagraphRedline
from quire_worker.formats.docx.redline.units import Side
from quire_worker.formats.docx.revisions import parent_of
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import detach, drop, value_of, w
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import W

Pair = tuple[Xml | None, Xml | None]


class BlockRedline:
    def __init__(self, old: Side, new: Side, importer: Importer, tracker: Tracker) -> None:
        self._old, self._new, self._importer, self._tracker = old, new, importer, tracker
        self._paragraphs = ParagraphRedline(old, new, importer, tracker)
        self.shared_notes: list[tuple[Xml, Xml]] = []  # Their marks.

    def match_lists(self, holder: Xml, wanted: Xml) -> None:
        """Take a list of the other file for that one of this file whose items it mostly has."""
        votes: Counter[tuple[str, str]] = Counter()
        for old, new in self._aligned(*(list(it.iter(W + "p")) for it in (holder, wanted))):
            if old is not None and new is not None:
                one, other = (
                    self._old.file.styles.paragraph(old),
                    self._new.file.styles.paragraph(new),
                )
                markers = (
                    self._old.file.shown.markers.get(old),
                    self._new.file.shown.markers.get(new),
                )
                if one.is_listed and other.is_listed and len(set(map(_form_of, markers))) == 1:
                    votes[other.list_id or "", one.list_id or ""] += 1
        lists = self._importer.lists
        for (other_id, own_id), _ in votes.most_common():
            if other_id not in lists and own_id not in lists.values():
                lists[other_id] = own_id

    def turn(self, holder: Xml, wanted: Xml) -> None:
        old, new = (list(children_among(it, *BLOCK_TAGS)) for it in (holder, wanted))
        if not old:
            holder.insert(0, first := w("p"))
            old = [first]
        pairs = self._aligned(old, new)
        _pair_last_paragraphs(pairs)
        self._apply(pairs, old[0], self._turn_block)
        self._move_last_end(holder)

    def _move_last_end(self, holder: Xml) -> None:
        """Word cannot take away the last paragraph's end, so the one before is marked."""
        blocks = list(children_among(holder, *BLOCK_TAGS))
        ends = [it.findall(f"{W}pPr/{W}rPr/*[@{W}author]") for it in blocks]
        kinds = ["".join(map(local_name, it)) for it in ends]
        at = next((n for n in reversed(range(len(kinds))) if kinds[n] != kinds[-1]), -1)
        if kinds[-1] not in ("ins", "del") or at < 0 or kinds[at] or blocks[at].tag != W + "p":
            return
        if blocks[at].getnext() is blocks[at + 1] and blocks[at].find(f"*/{W}sectPr") is None:
            detach(ends[-1][0])
            self._tracker.mark_end(blocks[at], kinds[-1])

    def _apply(self, pairs: list[Pair], first: Xml, turn: Callable[[Xml, Xml], None]) -> None:
        last: Xml | None = None
        for old, new in pairs:
            if old is not None and new is not None:
                turn(old, new)
            elif old is not None:
                self._tracker.mark_blocks([old], "del")
            elif new is not None:
                old = self._copy(new)
                _outermost(first).addprevious(old) if last is None else _after(last).addnext(old)
                self._tracker.mark_blocks([old], "ins")
                self._part_tables(old)
            last = old

    def _copy(self, block: Xml) -> Xml:
        new = self._importer.copy(block, self._old.part, self._new.part)
        for paragraph, model in zip(new.iter(W + "p"), block.iter(W + "p"), strict=True):
            drop(paragraph, "pPr")
            paragraph.insert(0, self._paragraphs.layout_of(model))
        return new

    def _part_tables(self, new: Xml) -> None:
        """Word joins tables that touch. This paragraph goes whichever way it is settled."""
        if (
            new.tag == W + "tbl"
            and (before := new.getprevious()) is not None
            and before.tag == new.tag
        ):
            new.addprevious(gap := w("p"))
            self._tracker.mark_end(gap, "ins")
            self._tracker.mark_end(gap, "del")

    def _turn_block(self, old: Xml, new: Xml) -> None:
        if old.tag == W + "p":
            self.shared_notes += self._paragraphs.turn(old, new)
        else:
            rows = [list(children_among(it, W + "tr")) for it in (old, new)]
            self._apply(self._aligned(*rows), rows[0][0], self._turn_row)

    def _turn_row(self, old: Xml, new: Xml) -> None:
        for cells in zip(*(list(children_among(it, W + "tc")) for it in (old, new)), strict=True):
            self.turn(*cells)

    def _aligned(self, old: Sequence[Xml], new: Sequence[Xml]) -> list[Pair]:
        before, after = [_key(self._old, it) for it in old], [_key(self._new, it) for it in new]
        words = [
            [[hash(it) for it in key[1] if not it.isspace()] for key in side]
            for side in (before, after)
        ]

        def likeness(one: int, other: int) -> float:
            if before[one][0] != after[other][0]:
                return 0
            return Indel.normalized_similarity(words[0][one], words[1][other])

        pairs: list[Pair] = []
        at = (0, 0)
        for gap in gaps_between(before, after):
            pairs += zip(old[at[0] : gap.old.start], new[at[1] : gap.new.start], strict=True)
            at = (gap.old.start, gap.new.start)
            found = pairs_in(gap, likeness)
            if len(gap.old) == len(gap.new) == 1 and before[at[0]][0] == after[at[1]][0]:
                found = [at]
            for one, other in (*found, (gap.old.stop, gap.new.stop)):
                pairs += [(it, None) for it in old[at[0] : one]] + [
                    (None, it) for it in new[at[1] : other]
                ]
                pairs += [(old[one], new[other])] if one < gap.old.stop else []
                at = (one + 1, other + 1)
            at = (gap.old.stop, gap.new.stop)
        return [*pairs, *zip(old[at[0] :], new[at[1] :], strict=True)]


def _key(side: Side, block: Xml) -> tuple[Hashable, tuple[str, ...]]:
    """Return a block's shape, which its other version must share, and its content."""
    if block.tag == W + "p":
        return "p", side.keys(block)
    paragraphs = (it for it in block.iter(W + "p"))
    content = tuple(key for it in paragraphs for key in (*side.keys(it), "\0¶"))
    if block.tag == W + "tbl":
        has_rows = block.find(f".//{W}tr") is not None
        return ("tbl" if has_rows else object()), content
    cells = children_among(block, W + "tc")
    return tuple(value_of(it, "tcPr", "gridSpan") or "1" for it in cells), content


def _form_of(marker: str | None) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "1", marker or ""))


def _pair_last_paragraphs(pairs: list[Pair]) -> None:
    """A cell or a body keeps its last paragraph, so where both end in one, those are one."""
    tail = 0
    while tail < len(pairs) and any(it is None for it in pairs[-1 - tail]):
        tail += 1
    old, new = (
        [it[side] for it in pairs[len(pairs) - tail :] if it[side] is not None] for side in (0, 1)
    )
    if old and new and all(it is not None and it.tag == W + "p" for it in (old[-1], new[-1])):
        pairs[-tail:] = [
            *((it, None) for it in old[:-1]),
            *((None, it) for it in new[:-1]),
            (old[-1], new[-1]),
        ]


def _outermost(block: Xml) -> Xml:
    while parent_of(block).tag == W + "sdtContent":
        block = parent_of(parent_of(block))
    return block


def _after(block: Xml) -> Xml:
    """Step out of a content control that ends with this block."""
    while (
        parent_of(block).tag == W + "sdtContent"
        and next(block.itersiblings(*BLOCK_TAGS, W + "tr", W + "sdt"), None) is None
    ):
        block = parent_of(parent_of(block))
    return block
