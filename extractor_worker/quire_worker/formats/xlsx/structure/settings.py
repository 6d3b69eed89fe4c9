"""A sheet's settings after a shift: the ranges of its rules and filters, its widths and panes."""

from copy import deepcopy

from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, parse_area
from quire_worker.formats.xlsx.spelling import address
from quire_worker.formats.xlsx.structure.shift import Shift
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import integer

# The attribute that holds each one's ranges. In Excel's extensions they are the text of `sqref`.
_RANGES = {
    **dict.fromkeys(("autoFilter", "sortState", "sortCondition"), "ref"),
    **dict.fromkeys(("conditionalFormatting", "dataValidation"), "sqref"),
    **dict.fromkeys(("protectedRange", "ignoredError"), "sqref"),
    **dict.fromkeys(("cellWatch", "inputCells"), "r"),
    "sparkline": "sqref",
}
_PASSED_ON = ("conditionalFormatting", "dataValidation")


def shift_settings(sheet: Sheet, shift: Shift, model: int | None) -> None:
    """New lines take the rules and the width of the line `model`, which is next to them."""
    root = sheet.root
    shift_ranges(root, shift, model)
    for group in root.findall(".//{*}sparklineGroup"):
        if group.find("{*}sparklines") is None:
            markup.prune(group)
    for entry in root.iterchildren("{*}dimension"):
        old = parse_area(entry.get("ref", ""))
        entry.set("ref", str((old and shift.area(old)) or "A1"))
    _shift_breaks(root, shift)
    for pane in root.findall("{*}sheetViews/*/{*}pane"):
        if pane.get("state", "").startswith("frozen"):
            _shift_pane(pane, shift)
    if not shift.is_rows:
        _shift_widths(sheet, shift, model)


def shift_ranges(root: Xml, shift: Shift, model: int | None = None) -> None:
    """`root` is a sheet or a table."""
    for entry in list(root.iter(*(f"{{*}}{tag}" for tag in _RANGES))):
        tag = local_name(entry)
        holder = entry.find("{*}sqref")
        text = entry.get(_RANGES[tag], "") if holder is None else holder.text or ""
        old = [area for area in map(parse_area, text.split()) if area]
        new = [
            a for area in old if (a := _moved(area, shift, model if tag in _PASSED_ON else None))
        ]
        if tag == "autoFilter" and old:
            _shift_criteria(entry, old[0], shift)
            new = [] if shift.is_rows and not shift.line(old[0].top) else new
        if new == old:
            continue
        if not new:
            markup.prune(entry)
        elif holder is None:
            entry.set(_RANGES[tag], " ".join(map(str, new)))
        else:
            holder.text = " ".join(map(str, new))


def _moved(area: Area, shift: Shift, model: int | None) -> Area | None:
    first, last = shift.lines(area)
    if model == last == shift.at - 1 or model == first == shift.at:
        return shift.with_lines(area, first, min(last + shift.by, shift.limit))
    return shift.area(area)


def _shift_criteria(entry: Xml, area: Area, shift: Shift) -> None:
    new = shift.area(area)
    for criterion in entry.findall("{*}filterColumn") if new and not shift.is_rows else ():
        column = shift.line(area.left + integer(criterion.get("colId")))
        if new and column:
            criterion.set("colId", str(column - new.left))
        else:
            entry.remove(criterion)


def _shift_breaks(root: Xml, shift: Shift) -> None:
    for holder in list(root.iter("{*}rowBreaks" if shift.is_rows else "{*}colBreaks")):
        for entry in list(holder):
            if line := shift.line(integer(entry.get("id")) + 1):  # The first of the next page.
                entry.set("id", str(line - 1))
            else:
                markup.prune(entry)
        if "manualBreakCount" in holder.attrib:
            holder.set("manualBreakCount", str(len(holder.findall("*[@man]"))))


def _shift_pane(pane: Xml, shift: Shift) -> None:
    splits = {key: integer(pane.get(key, "").partition(".")[0]) for key in ("ySplit", "xSplit")}
    key = "ySplit" if shift.is_rows else "xSplit"
    if shift.at > splits[key]:
        return
    grown = shift.span(1, splits[key])
    splits[key] = grown[1] if grown else 0
    rows, columns = splits["ySplit"], splits["xSplit"]
    pane.set(key, str(splits[key]))
    pane.set("topLeftCell", address(min(rows + 1, MAX_ROWS), min(columns + 1, MAX_COLUMNS)))
    if not grown:
        for selection in list(pane.itersiblings("{*}selection")):
            markup.remove(selection)
        pane.set("activePane", "bottomLeft" if rows else "topRight")
    if not rows and not columns:
        markup.remove(pane)


def _shift_widths(sheet: Sheet, shift: Shift, model: int | None) -> None:
    for entry in sheet.root.findall("{*}cols/{*}col"):
        first, last = integer(entry.get("min")), min(integer(entry.get("max")), MAX_COLUMNS)
        spans = [shift.span(first, last)]
        if shift.by > 0:  # In three pieces, since the new columns are never hidden.
            end = shift.at + shift.by
            spans = [
                (first, min(last, shift.at - 1)),
                (max(first + shift.by, end), last + shift.by),
            ]
            if model and first <= model <= last:
                spans.insert(1, (shift.at, end - 1))
        for start, stop in filter(None, spans):
            if start <= (stop := min(stop, MAX_COLUMNS)):
                piece = deepcopy(entry)
                piece.attrib.update({"min": str(start), "max": str(stop)})
                if shift.by > 0 and start == shift.at:
                    _reveal(piece)
                entry.addprevious(piece)
        markup.prune(entry)


def _reveal(column: Xml) -> None:
    for key in ("hidden", "collapsed"):
        column.attrib.pop(key, "")
    if not float(column.get("width", 1)):
        column.set("width", "9")
