"""Tracked changes as a reviewer counts them: neighbouring marks of one kind and author are one.

A change's ID is that of its first mark, so it holds while others are settled.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import msgspec

from quire_model.parts import Revision
from quire_model.writing import shortened
from quire_worker.formats.docx.blocks import is_copy
from quire_worker.formats.docx.walker import INSERTED, REMOVED, Piece
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import W

FORMAT_CHANGES = tuple(
    f"{W}{name}Change"
    for name in "rPr pPr sectPr tblPr tblPrEx tblGrid trPr tcPr numbering".split()
)
ADDED, TAKEN = (*INSERTED, W + "cellIns"), (*REMOVED, W + "cellDel")
REVISION_TAGS = (*ADDED, *TAKEN, W + "cellMerge", *FORMAT_CHANGES)
SHOWN_CHARS = 600
CONTEXT_CHARS = 50
_KINDS = {
    "ins": "Insertion", "del": "Deletion", "moveTo": "Move to here", "moveFrom": "Move from here",
    "cellIns": "Insertion", "cellDel": "Deletion", "cellMerge": "Merge",
}  # fmt: skip
_OF = {"trPr": "a row", "tcPr": "a cell", "numPr": "numbering"}

Pieces = Callable[[Xml], list[Piece]]


class Change(msgspec.Struct, eq=False):
    marks: list[Xml]
    text: str = ""
    after: str = ""

    @property
    def id(self) -> str:
        return self.marks[0].get(W + "id", "")

    @property
    def author(self) -> str | None:
        return self.marks[0].get(W + "author")

    @property
    def revision(self) -> Revision:
        first = self.marks[0]
        kind = _KINDS.get(local_name(first), "Formatting")
        of = _OF.get(local_name(parent_of(first)))
        if is_paragraph_mark(first) and first.tag not in FORMAT_CHANGES:
            of = "a paragraph break"
        return Revision(
            id=self.id,
            kind=f"{kind} of {of}" if of else kind,
            author=self.author,
            date=first.get(W + "date", "")[:10] or None,
            text=shortened(self.text.strip(), SHOWN_CHARS),
            after=self.after[-CONTEXT_CHARS:].strip(),
        )


def parent_of(node: Xml) -> Xml:
    parent = node.getparent()
    return node if parent is None else parent


def is_paragraph_mark(mark: Xml) -> bool:
    holder = parent_of(mark)
    return holder.tag == W + "rPr" and parent_of(holder).tag == W + "pPr"


def changes_in(block: Xml, pieces: Pieces) -> list[Change]:
    """Return the changes of a block or a whole story, in order. Every mark is in one of them."""
    changes: list[Change] = []
    owners: dict[Xml, Change] = {}
    walked: set[Xml] = set()
    for mark in block.iter(*REVISION_TAGS):
        holder = next(mark.iterancestors(W + "p", W + "tc", W + "tr", W + "tbl"), mark)
        if mark not in owners and holder.tag == W + "p" and holder not in walked:
            walked.add(holder)
            changes += _in_paragraph(holder, pieces(holder), owners)
        if mark not in owners:
            # A row goes with what is in it, and a table's look is one change however it is stored.
            inner = (
                it for it in holder.iter(*REVISION_TAGS) if it not in owners and it is not mark
            )
            is_whole = holder.tag != W + "p"
            marks = [mark, *(it for it in inner if is_whole and _sort_of(it) == _sort_of(mark))]
            texts = (
                "".join(it.text for it in pieces(p) if it.is_seen) for p in holder.iter(W + "p")
            )
            changes.append(Change(marks, " | ".join(filter(None, texts))))
            owners |= dict.fromkeys(marks, changes[-1])
    return changes


def shown_revisions(block: Xml, pieces: Pieces) -> Iterator[Revision]:
    for change in changes_in(block, pieces):
        if not is_copy(change.marks[0]):
            yield change.revision


def _sort_of(mark: Xml) -> tuple[str, str | None]:
    kind = _KINDS.get(local_name(mark), "")
    return kind, mark.get(W + "author") if kind else None


def _in_paragraph(paragraph: Xml, pieces: list[Piece], owners: dict[Xml, Change]) -> list[Change]:
    changes: list[Change] = []
    running: dict[tuple[str, str | None], Change] = {}
    before = ""

    def take(marks: list[Xml], text: str) -> None:
        for mark in marks:
            sort = _sort_of(mark)[0], mark.get(W + "author")
            if mark not in owners:
                if sort not in running:
                    changes.append(running.setdefault(sort, Change([], after=before)))
                owners[mark] = running[sort]
                owners[mark].marks.append(mark)
            if any(owners[mark] is it for it in running.values()):
                owners[mark].text += text
        for sort in [
            it for it, change in running.items() if text and change.marks[-1] not in marks
        ]:
            del running[sort]

    for piece in pieces:
        marks = [it for it in piece.wrappers if it.tag in REVISION_TAGS]
        take(marks + piece.run.findall(f"{W}rPr/{W}rPrChange"), piece.text * piece.is_seen)
        before = before[-CONTEXT_CHARS:] + piece.text * piece.is_current
    take([it for it in paragraph.iterfind(f"{W}pPr/{W}rPr/*") if it.tag in REVISION_TAGS], "")
    return changes


def tally(changes: Iterable[Change]) -> tuple[int, str]:
    """Return how many changes a reader sees, and their kinds in words."""
    shown = (it.revision for it in changes if not is_copy(it.marks[0]))
    kinds = Counter(it.kind.split()[0].lower() for it in shown)
    return kinds.total(), ", ".join(f"{count} {kind}" for kind, count in kinds.items())
