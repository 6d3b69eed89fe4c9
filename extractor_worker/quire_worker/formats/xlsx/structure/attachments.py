"""What is tied to cells and goes where they go: merges, links, comments, pictures and charts."""

import re
from collections.abc import Callable

from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, parse_area
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import R, integer

# Gives the new place of some cells, or None if they are deleted.
Move = Callable[[Area], Area | None]

_OLD_SHAPE = re.compile(r"<(\w+:shape)\s(?:[^>]*[^/>])?>.*?</\1>", re.DOTALL)
_OLD_CELL = re.compile(r"(<\w+:(Row|Column)>)\s*(\d+)")
_OLD_ANCHOR = re.compile(r"(<\w+:Anchor>)((?:\s*-?\d+\s*,){7}\s*-?\d+)")


def move_attachments(book: Workbook, sheet: Sheet, move: Move) -> None:
    package = book.package
    links = _links_in(sheet.root)
    for entry in sheet.root.findall("{*}mergeCells/*") + sheet.root.findall("{*}hyperlinks/*"):
        _move_entry(entry, move)
    for entry, area in list(sheet.merged_areas()):
        if area.size == 1:
            markup.prune(entry)
    package.release(sheet.part, links - _links_in(sheet.root))
    for kind, tag in (("comments", "comment"), ("threadedComment", "threadedComment")):
        if part := package.related(sheet.part, kind):
            entries = package.xml(part).findall(f".//{{*}}{tag}")
            if sum(_move_entry(entry, move) for entry in entries):
                package.edit(part)
    book.edit_old_shapes(sheet, _OLD_SHAPE, lambda found: _moved_old_shape(found[0], move))
    for anchor in sheet.root.iter("{*}anchor"):  # Of controls and embedded objects.
        _move_anchor(anchor, move, stretches=False)
    if part := package.related(sheet.part, "drawing"):
        _move_drawings(book, sheet, part, move)


def _move_entry(entry: Xml, move: Move) -> bool:
    old = parse_area(entry.get("ref", ""))
    if old is None or (new := move(old)) == old:
        return False
    if new:
        entry.set("ref", str(new))
    else:
        markup.prune(entry)
    return True


def _links_in(root: Xml) -> set[str]:
    return {value for e in root.iter("{*}*") for key, value in e.items() if key.startswith(R)}


def _move_drawings(book: Workbook, sheet: Sheet, part: str, move: Move) -> None:
    package = book.package
    root = package.xml(part)
    links = _links_in(root)
    for anchor in list(root.iter("{*}twoCellAnchor", "{*}oneCellAnchor")):
        behaviour = anchor.get("editAs", "twoCell")
        stretches = behaviour == "twoCell" and local_name(anchor) == "twoCellAnchor"
        area = _covered(_corners(anchor))
        # A slicer or a control has parts elsewhere, which name its shape.
        is_alone = not any(local_name(e) == "AlternateContent" for e in anchor.iterancestors())
        is_alone &= anchor.find(".//{*}AlternateContent") is None
        if stretches and is_alone and move(area) is None:
            name = next((e.get("name", "") for e in anchor.iter("{*}cNvPr")), "")
            book.warn(f"{name[:80]!r} on {sheet.name!r} lay within the deleted cells, and is gone.")
            markup.remove(anchor)
            package.edit(part)
        elif behaviour != "absolute" and _move_anchor(anchor, move, stretches=stretches):
            package.edit(part)
    package.release(part, links - _links_in(root))


def _corners(anchor: Xml) -> list[int]:
    """Return them as VML lists them: column, offset, row and offset, from 0, for both corners."""
    return [
        integer(anchor.findtext(f"{{*}}{corner}/{{*}}{tag}"))
        for corner in ("from", "to")
        for tag in ("col", "colOff", "row", "rowOff")
    ]


def _covered(corners: list[int]) -> Area:
    left, _, top, _, right, past_right, bottom, past_bottom = corners
    right, bottom = right + bool(past_right), bottom + bool(past_bottom)
    return Area(top + 1, left + 1, max(top + 1, bottom), max(left + 1, right))


def _moved_corners(corners: list[int], move: Move, *, stretches: bool) -> list[int]:
    old = _covered(corners)
    new = move(old)
    if new is None:
        stretches = False
        new = move(Area(old.top, old.left, MAX_ROWS - 1, MAX_COLUMNS - 1)) or old
    across, down = new.left - old.left, new.top - old.top
    far = (new.right - old.right, new.bottom - old.bottom) if stretches else (across, down)
    steps = (across, 0, down, 0, far[0], 0, far[1], 0)
    return [corner + step for corner, step in zip(corners, steps, strict=True)]


def _move_anchor(anchor: Xml, move: Move, *, stretches: bool) -> bool:
    old = _corners(anchor)
    new = _moved_corners(old, move, stretches=stretches)
    for index, path in enumerate(("from/{*}col", "from/{*}row", "to/{*}col", "to/{*}row")):
        for element in anchor.iterfind("{*}" + path):
            element.text = str(new[2 * index])
    return new != old


def _moved_old_shape(shape: str, move: Move) -> str:
    """A note's box keeps its distance from its cell. A control has no cell, only a box."""
    cell = {kind: int(number) + 1 for _, kind, number in _OLD_CELL.findall(shape)}
    steps = None
    if len(cell) == 2:
        if (new := move(Area.cell(cell["Row"], cell["Column"]))) is None:
            return ""
        place = {"Row": new.top - 1, "Column": new.left - 1}
        shape = _OLD_CELL.sub(lambda found: f"{found[1]}{place[found[2]]}", shape)
        steps = (new.left - cell["Column"], 0, new.top - cell["Row"], 0) * 2

    def box(found: re.Match[str]) -> str:
        old = [int(number) for number in found[2].split(",")]
        if steps:
            moved = [max(corner + step, 0) for corner, step in zip(old, steps, strict=True)]
        else:
            moved = _moved_corners(old, move, stretches=False)
        return found[0] if moved == old else found[1] + ", ".join(map(str, moved))

    return _OLD_ANCHOR.sub(box, shape)
