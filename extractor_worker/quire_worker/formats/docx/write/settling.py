"""Accepting and rejecting tracked changes."""

from collections.abc import Iterable, Sequence

from quire_model.errors import Code, QuireError
from quire_model.writing import Edit
from quire_worker.formats.docx.blocks import BLOCK_TAGS, children_among, is_copy
from quire_worker.formats.docx.revisions import (
    ADDED,
    FORMAT_CHANGES,
    REVISION_TAGS,
    TAKEN,
    Change,
    changes_in,
    is_paragraph_mark,
    parent_of,
)
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.removal import remove_blocks
from quire_worker.formats.docx.xml import detach, drop, put, unwrap, value_of, w
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import M, W, integer

_RESTORED = {W + "delText": W + "t", W + "delInstrText": W + "instrText"}
# What stands among an element's properties, and is no part of their earlier state.
_KEPT = {
    "rPr": ("ins", "del", "moveFrom", "moveTo"),
    "pPr": ("rPr", "sectPr"),
    "sectPr": ("headerReference", "footerReference"),
    "trPr": ("ins", "del"),
    "tcPr": ("cellIns", "cellDel", "cellMerge"),
}
_MOVES = ("moveFrom", "moveTo")
_CONTROL_RANGES = {
    "customXmlIns": True,
    "customXmlMoveTo": True,
    "customXmlDel": False,
    "customXmlMoveFrom": False,
}


def parts_with_changes(file: WordFile) -> list[Xml]:
    others = (file.existing(kind) for kind in ("comments", "styles", "numbering"))
    return [*file.stories(), *others]


def chosen_changes(file: WordFile, edit: Edit, scope: Sequence[Xml]) -> list[Change]:
    """Return the changes that meet all of an edit's conditions, and the other ends of moves."""
    roots = parts_with_changes(file)
    every = [it for root in roots for it in changes_in(root, file.shown.all_pieces)]
    if not every:
        raise QuireError(Code.EDIT_NO_MATCH, "The document has no tracked changes.")
    chosen, numbers = every, set(map(file.shown.block_number, scope))
    if scope:
        chosen = [it for it in chosen if file.shown.block_beside(it.marks[0]) in numbers]
    if edit.author:
        chosen = [it for it in chosen if (it.author or "").casefold() == edit.author.casefold()]
    if edit.find:
        chosen = [it for it in chosen if edit.find in it.text]
    if edit.ids:
        chosen = [it for key in dict.fromkeys(edit.ids) for it in _with_id(chosen, key)]
    if not chosen:
        authors = ", ".join(sorted({it.author[:40] for it in every if it.author})[:10])
        raise QuireError(
            Code.EDIT_NO_MATCH,
            f"None of the {len(every)} tracked changes matches. Their authors are {authors}; "
            'read-doc lists them with only: "changes".',
        )
    names = _move_names(roots)
    moved = {names[mark] for it in chosen for mark in it.marks if mark in names}
    ends = (it for it in every if any(names.get(mark) in moved for mark in it.marks))
    return list(dict.fromkeys((*chosen, *ends)))


def _with_id(changes: list[Change], key: str) -> list[Change]:
    found = [it for it in changes if it.id == key]
    if not found:
        raise QuireError(
            Code.EDIT_NO_MATCH,
            f'No tracked change there has the ID {key[:40]}. List them with only: "changes".',
        )
    if sum(not is_copy(it.marks[0]) for it in found) > 1:
        raise QuireError(
            Code.EDIT_AMBIGUOUS, f"Several changes have the ID {key}. Add an `anchor` or `find`."
        )
    return found


def _move_names(roots: Iterable[Xml]) -> dict[Xml, str]:
    """Return the name of the move that each mark belongs to. Its two ends share that."""
    names: dict[Xml, str] = {}
    for root, kind in ((root, kind) for root in roots for kind in _MOVES):
        opened: dict[str | None, str] = {}
        for node in root.iter(W + kind, f"{W}{kind}RangeStart", f"{W}{kind}RangeEnd"):
            if node.tag == f"{W}{kind}RangeStart":
                opened[node.get(W + "id")] = node.get(W + "name", "")
                # The mark of a moved paragraph is stored before the range that it ends.
                names |= dict.fromkeys(
                    parent_of(node).iterfind(f"{W}pPr/{W}rPr/{W}{kind}"), opened[node.get(W + "id")]
                )
            elif node.tag != W + kind:
                opened.pop(node.get(W + "id"), None)
            elif opened:
                names[node] = next(reversed(opened.values()))
    return names


def settle_all(file: WordFile, accept: bool) -> int:
    marks = [it for root in parts_with_changes(file) for it in root.iter(*REVISION_TAGS)]
    settle(file, marks, accept)
    return len(marks)


def settle(file: WordFile, marks: Sequence[Xml], accept: bool) -> None:
    roots, ends = parts_with_changes(file), list[Xml]()
    settled = set(marks)
    controls = [it for root in roots for it in _control_ranges(root, settled)]
    parted = {it for mark in marks if is_paragraph_mark(mark) for it in _before_table(mark)}
    # Earlier looks come back last, since they replace the properties that other marks stand in.
    for mark in sorted(marks, key=lambda it: it.tag in FORMAT_CHANGES):
        if mark.getparent() is None:
            continue
        if mark.tag in FORMAT_CHANGES:
            detach(mark) if accept else _restore(mark)
        elif mark.tag == W + "cellMerge":
            _settle_merge(mark, accept)
        elif (mark.tag in ADDED) == accept:
            _keep(mark)
        elif is_paragraph_mark(mark):
            ends.append(parent_of(parent_of(parent_of(mark))))
            detach(mark)
        else:
            _take_out(mark)
    for start, end, is_added in controls:
        _settle_control(start, end, is_added == accept)
    for paragraph in dict.fromkeys(ends):
        _join_to_next(paragraph, paragraph in parted)
    for root in roots:
        _drop_idle_ranges(root)
    file.styles.forget_looks()
    file.shown.forget(roots)


def _keep(mark: Xml) -> None:
    if mark.tag in TAKEN:
        for text in mark.iter(*_RESTORED):
            if all(it is mark for it in text.iterancestors(W + "del")):
                text.tag = _RESTORED[str(text.tag)]
    unwrap(mark)


def _take_out(mark: Xml) -> None:
    holder = parent_of(mark)
    owner = parent_of(holder)
    if holder.tag == W + "trPr":
        table = next(owner.iterancestors(W + "tbl"), None)
        remove_blocks([owner])
        if table is not None and not any(True for _ in children_among(table, W + "tr")):
            remove_blocks([table])
    elif holder.tag == W + "tcPr":
        _remove_cell(owner)
    elif holder.tag == W + "numPr":
        detach(holder)
    elif holder.tag == M + "ctrlPr":  # It stands for a whole fraction, root or the like.
        detach(parent_of(owner))
    elif holder.tag == M + "r":
        detach(holder)
    else:
        remove_blocks([mark])
        if holder.tag in (W + "hyperlink", W + "fldSimple", W + "smartTag") and not len(holder):
            detach(holder)


def _remove_cell(cell: Xml) -> None:
    """Its place in the grid goes to the cell before it."""
    before = next(cell.itersiblings(W + "tc", preceding=True), None)
    if before is not None and (settings := before.find(W + "tcPr")) is not None:
        spans = (integer(value_of(it, "tcPr", "gridSpan"), 1) for it in (before, cell))
        put(settings, w("gridSpan", val=sum(spans)))
    detach(cell)


def _settle_merge(mark: Xml, accept: bool) -> None:
    state = mark.get(W + ("vMerge" if accept else "vMergeOrig"))
    drop(settings := parent_of(mark), "vMerge", "cellMerge")
    if state:
        put(settings, w("vMerge", val="restart" if state == "rest" else None))


def _restore(change: Xml) -> None:
    settings = parent_of(change)
    detach(change)
    if change.tag != W + "numberingChange":
        kept = [W + name for name in _KEPT.get(local_name(settings), ())]
        own = [it for it in settings if it.tag in kept]
        old = [it for state in change for it in state if it.tag not in (*kept, *REVISION_TAGS)]
        settings[:] = own + old if local_name(settings) in ("rPr", "sectPr") else old + own


def _control_ranges(root: Xml, marks: set[Xml]) -> Iterable[tuple[Xml, Xml, bool]]:
    """Yield the ranges around the tags of tracked controls, where all their content is settled."""
    for name, is_added in _CONTROL_RANGES.items():
        ends = {it.get(W + "id"): it for it in root.iter(f"{W}{name}RangeEnd")}
        for start in root.iter(f"{W}{name}RangeStart"):
            control = start.getnext() if parent_of(start).tag != W + "sdtContent" else None
            control = next(start.iterancestors(W + "sdt"), start) if control is None else control
            if (end := ends.get(start.get(W + "id"))) is not None and marks.issuperset(
                control.iter(*REVISION_TAGS)
            ):
                yield start, end, is_added


def _settle_control(start: Xml, end: Xml, stays: bool) -> None:
    control = start.getnext()
    detach(start)
    detach(end)
    if not stays and control is not None and control.tag == W + "sdt":
        drop(control, "sdtPr", "sdtEndPr")
        for content in control.findall(W + "sdtContent"):
            unwrap(content)
        unwrap(control)


def _before_table(mark: Xml) -> list[Xml]:
    """Return a mark's paragraph, if only empty paragraphs stand between it and a table."""
    paragraph = parent_of(parent_of(parent_of(mark)))
    later = paragraph.itersiblings(*BLOCK_TAGS)
    following = next((it for it in later if it.tag != W + "p" or _has_content(it)), paragraph)
    return [paragraph] * (following.tag == W + "tbl")


def _join_to_next(paragraph: Xml, was_before_table: bool) -> None:
    """Without its end, a paragraph's text opens the next one, whose look it takes.

    Texts that a table stood between are not run together.
    """
    following = next(paragraph.itersiblings(*BLOCK_TAGS, W + "sdt"), None)
    own, holder = paragraph.find(W + "pPr"), parent_of(paragraph)
    if following is not None and following.tag == W + "sdt":
        following = next(children_among(following, *BLOCK_TAGS), None)
    if own is not None:
        drop(own, "sectPr")
    if following is not None and following.tag == W + "p":
        if was_before_table and _has_content(paragraph) and _has_content(following):
            return
        if _has_content(paragraph) and not _has_content(following) and own is not None:
            _take_look(following, own)
        at = int(following.find(W + "pPr") is not None)
        following[at:at] = [it for it in paragraph if it.tag != W + "pPr"]
        remove_blocks([paragraph])
    elif not _has_content(paragraph) and holder is not paragraph:
        is_alone = not any(it is not paragraph for it in children_among(holder, *BLOCK_TAGS))
        if not is_alone or holder.tag == W + "sdtContent":
            remove_blocks([paragraph])


def _take_look(paragraph: Xml, look: Xml) -> None:
    """Word keeps the look of text that is joined to an empty paragraph."""
    old = paragraph.find(W + "pPr")
    ending = [] if old is None else list(old.iterchildren(W + "rPr", W + "sectPr"))
    drop(paragraph, "pPr")
    drop(look, "rPr")
    paragraph.insert(0, look)
    for it in ending:
        put(look, it)


def _has_content(paragraph: Xml) -> bool:
    return next(paragraph.iter(W + "r", M + "r"), None) is not None


def _drop_idle_ranges(root: Xml) -> None:
    used = set(_move_names([root]).values())
    for kind in _MOVES:
        starts = [it for it in root.iter(f"{W}{kind}RangeStart") if it.get(W + "name") not in used]
        keys = {it.get(W + "id") for it in starts}
        kept = {it.get(W + "id") for it in root.iter(f"{W}{kind}RangeStart")} - keys
        ends = [it for it in root.iter(f"{W}{kind}RangeEnd") if it.get(W + "id") not in kept]
        for it in (*starts, *ends):
            detach(it)
