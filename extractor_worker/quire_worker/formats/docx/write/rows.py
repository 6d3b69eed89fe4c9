"""Adding and removing one row of a table."""

from collections.abc import Sequence
from copy import deepcopy

from quire_model.errors import Code, QuireError
from quire_worker.formats.docx.blocks import children_among
from quire_worker.formats.docx.revisions import REVISION_TAGS
from quire_worker.formats.docx.tables import read_grid
from quire_worker.formats.docx.walker import live_runs
from quire_worker.formats.docx.xml import copies, detach, drop, is_on, put, text_children, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W


def new_row(table: Xml, beside: Xml, before: bool, texts: Sequence[str]) -> Xml:
    """Return a row that looks like its neighbour. Under a header, that is the row below."""
    rows = list(children_among(table, W + "tr"))
    at = rows.index(beside)
    is_header = at == 0 or is_on(beside.find(f"{W}trPr/{W}tblHeader"))
    model = rows[at + 1] if is_header and not before and at + 1 < len(rows) else beside
    cells = list(children_among(model, W + "tc"))
    if len(texts) != len(cells):
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f'The row beside it has {len(cells)} cells, and `cells` has {len(texts)}. Give "" for '
            "an empty one.",
        )
    row = w("tr", *copies(model.iterchildren(W + "tblPrEx", W + "trPr")))
    row.extend(map(_cell_like, cells, texts))
    for mark in list(row.iter(*REVISION_TAGS, *[W + "tblHeader"] * (not before))):
        detach(mark)
    below = rows[at + (not before) :][:1]
    _join_merges(row, below[0] if below else None)
    return row


def _cell_like(model: Xml, text: str) -> Xml:
    cell = w("tc", *copies(model.iterchildren(W + "tcPr")))
    first = next(model.iter(W + "p"), w("p"))
    runs = (run for run in live_runs(first) if run.find(W + "t") is not None)
    look = next(runs, first).find(W + "rPr")
    look = first.find(f"{W}pPr/{W}rPr") if look is None else look
    for line in text.split("\n"):
        run = w("r", deepcopy(look), *text_children(line)) if line else None
        cell.append(w("p", *copies(first.iterchildren(W + "pPr")), run))
    for unwanted in cell.findall(f".//{W}rPr/{W}vanish") + cell.findall(f".//{W}rPr/{W}rStyle"):
        detach(unwanted)
    return cell


def _join_merges(row: Xml, below: Xml | None) -> None:
    """A merged cell that goes on below the new row runs through it, unless it has its own text."""
    lower = [] if below is None else list(children_among(below, W + "tc"))
    for index, cell in enumerate(children_among(row, W + "tc")):
        merges = (it.find(f"{W}tcPr/{W}vMerge") for it in lower[index : index + 1])
        goes_on = any(it is not None and it.get(W + "val") != "restart" for it in merges)
        for settings in cell.iterfind(W + "tcPr"):
            drop(settings, "vMerge")
            if goes_on:
                has_text = cell.find(f".//{W}t") is not None
                put(settings, w("vMerge", val="restart" if has_text else None))


def hand_down_merges(table: Xml, row: Xml) -> None:
    """Before a row goes, the merged cells that start in it move to the row below."""
    own = set(children_among(row, W + "tc"))
    for cell in (it for cells in read_grid(table)[0] for it in cells):
        if cell.nodes[0] in own and cell.row_span > 1:
            lower = next(it for it in cell.nodes if it not in own)
            lower[:] = list(cell.nodes[0])
