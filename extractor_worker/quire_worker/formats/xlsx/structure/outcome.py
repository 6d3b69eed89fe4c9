"""What a change of structure leaves to be computed, cleaned up and reported."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from quire_model.places import Area, SheetPlace
from quire_model.workbooks import Differences
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.formulas import Call
from quire_worker.formats.xlsx.write.differences import removed_cells
from quire_worker.formats.xlsx.write.runs import Run, whole
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook, listed

TELL_PLACES = {"ROW", "COLUMN", "CELL", "FORMULATEXT"}  # Their results change as cells move.


@dataclass
class Outcome:
    summary: str
    changed: list[Cells] = field(default_factory=list)  # Formulas in or after them are computed.
    removed: list[str] = field(default_factory=list)  # The XML of the cells that are gone.
    replaced: Differences = field(default_factory=Differences)  # The same, for the reply.

    def note_removal(self, book: Workbook, sheet: Sheet, area: Area) -> None:
        """Call this while the cells are still there."""
        cells = list(sheet.filled_cells(area))
        self.removed = [cell for _, _, cell in cells]
        self.replaced = removed_cells(book, sheet, cells)


def warn_of_broken(book: Workbook) -> None:
    places = (it if isinstance(it, str) else str(SheetPlace(*it)) for it in book.broken)
    if names := list(dict.fromkeys(places)):
        book.warn(f"These referred to what was deleted, and now hold #REF!: {listed(names, 30)}.")


def warn_of_spelled_references(book: Workbook, runs: Iterable[Run], sheet: str) -> None:
    """Name what holds addresses as text, where no edit can follow them."""
    places = []
    for run in runs:
        calls = {piece.function for piece in run.formula.pieces if isinstance(piece, Call)}
        text = str(run.formula).lower()
        is_link = "HYPERLINK" in calls and '"#' in text
        may_name_sheet = run.sheet.name == sheet or sheet.lower() in text or '!"' in text
        if (is_link or "INDIRECT" in calls) and may_name_sheet:
            places.append(str(whole(run)))
    if places:
        book.warn(
            f"These build an address from text, which stays as it was: {listed(places)} (as placed "
            "before the edit). Check that they still mean the right cells."
        )
    if book.package.links(book.part, "vbaProject"):
        book.warn(
            "The workbook has macros. The sheets and addresses that they name stay as before."
        )
