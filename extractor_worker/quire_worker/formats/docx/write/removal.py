"""Taking blocks out of a document without breaking what stays, or leaving traces of what goes."""

from collections import Counter
from collections.abc import Sequence

from quire_model.errors import Code, QuireError
from quire_worker.formats.docx.walker import INSERTED
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.sections import inherit_running_text
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import NAMESPACES, detach, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

_RANGES = ("bookmark", "commentRange", "moveFromRange", "moveToRange", "perm")
_RANGE_ENDS = {W + name + end: name for name in _RANGES for end in ("Start", "End")}
_NOTE_PARTS = {
    W + "footnoteReference": "footnotes",
    W + "endnoteReference": "endnotes",
    W + "commentReference": "comments",
}


def clear_body(file: WordFile, tracker: Tracker | None) -> None:
    inherit_running_text(file)
    blocks = [block for block in file.body if block.tag != W + "sectPr"]
    if tracker:
        tracker.mark_blocks(blocks, "del")
    else:
        file.body[:] = [file.last_section]


def refuse_cut_fields(blocks: Sequence[Xml]) -> None:
    """A field without its start or end would swallow the text around it."""
    marks = (mark for block in blocks for mark in block.iter(W + "fldChar"))
    kinds = Counter(mark.get(W + "fldCharType") for mark in marks)
    if kinds["begin"] != kinds["end"]:
        raise QuireError(
            Code.EDIT_REFUSED,
            "That would remove part of a field, such as a table of contents. Name all of its "
            "blocks, as a range such as b3-b9.",
        )


def remove_blocks(blocks: Sequence[Xml]) -> None:
    """Remove blocks. Section breaks stay, as do the ends of ranges that reach outside them."""
    ends = [end for block in blocks for end in block.iter(*_RANGE_ENDS)]
    pairs = Counter(_range(end) for end in ends)
    for block in blocks:
        for end in list(block.iter(*_RANGE_ENDS)):
            if pairs[_range(end)] == 1:
                block.addprevious(end)
        parent, section = block.getparent(), block.find(f"{W}pPr/{W}sectPr")
        if section is not None:
            block.addprevious(w("p", w("pPr", section)))
        detach(block)
        _remove_if_empty(parent)


def mend(file: WordFile) -> None:
    """Keep Word's rules for a body: it ends with a paragraph, as every cell does."""
    for story in file.stories():
        for mark in story.iter(*INSERTED):
            mark.set(W + "id", mark.get(W + "id") or str(next(file.ids)))
    for holder in (file.body, *file.body.iter(W + "tc")):
        blocks = list(holder.iterchildren(W + "p", W + "tbl", W + "sdt", W + "customXml"))
        if not blocks:
            holder.insert(int(holder.find(W + "tcPr") is not None), w("p"))
        elif blocks[-1].tag == W + "tbl":
            blocks[-1].addnext(w("p"))


def drop_broken_ranges(body: Xml) -> None:
    ends = list(body.iter(*_RANGE_ENDS))
    pairs = Counter(map(_range, ends))
    for end in ends:
        if pairs[_range(end)] == 1:
            detach(end)


def _range(end: Xml) -> tuple[str, str | None]:
    return _RANGE_ENDS[str(end.tag)], end.get(W + "id")


def _remove_if_empty(content: Xml | None) -> None:
    """Remove a content control that has lost all that it held."""
    if content is None or content.tag != W + "sdtContent":
        return
    control = content.getparent()
    held = (W + "p", W + "tbl", W + "tr", W + "r")
    if control is not None and next(content.iter(*held), None) is None:
        parent = control.getparent()
        for leftover in list(content):
            control.addprevious(leftover)
        detach(control)
        _remove_if_empty(parent)


class Sweeper:
    """Removes the notes, comments, pictures and links that only deleted text referred to.

    Left in the package, they would reach whoever receives the file.
    """

    def __init__(self, file: WordFile) -> None:
        self._file = file
        self._notes, self._links = self._note_marks(), self._used_links()

    def sweep(self) -> None:
        for kind in _NOTE_PARTS.values():  # Comments come last: a footnote may have had one.
            gone = {
                identifier for part, identifier in self._notes - self._note_marks() if part == kind
            }
            if gone:
                root = self._file.existing(kind)
                root[:] = [note for note in root if note.get(W + "id") not in gone]
                if kind == "comments":
                    self._remove_comment_ranges(gone)
        package, used = self._file.package, self._used_links()
        for part, identifiers in self._links.items():
            if part in package:
                package.release(part, identifiers - used.get(part, identifiers))

    def _note_marks(self) -> set[tuple[str, str | None]]:
        marks = (mark for story in self._file.stories() for mark in story.iter(*_NOTE_PARTS))
        return {(_NOTE_PARTS[str(mark.tag)], mark.get(W + "id")) for mark in marks}

    def _used_links(self) -> dict[str, set[str]]:
        file, package = self._file, self._file.package
        used = {}
        for part in filter(None, (*file.story_parts(), package.related(file.main, "comments"))):
            found = file.tree(part).xpath("//@r:*", namespaces=NAMESPACES)
            used[part] = identifiers = set(map(str, found))
            for link in package.relationships(part).values():
                # SmartArt's drawing, which repeats its text, is named only in its data.
                if link.kind == "diagramData" and link.id in identifiers and link.target in package:
                    drawings = package.xml(link.target).iter("{*}dataModelExt")
                    identifiers.update(drawing.get("relId", "") for drawing in drawings)
        return used

    def _remove_comment_ranges(self, gone: set[str | None]) -> None:
        for end in list(self._file.body.iter(W + "commentRangeStart", W + "commentRangeEnd")):
            if end.get(W + "id") in gone:
                detach(end)
