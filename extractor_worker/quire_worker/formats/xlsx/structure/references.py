"""How a formula changes with a shift, so that it goes on reading the cells that it read."""

from collections import Counter
from collections.abc import Iterator

from quire_worker.formats.xlsx.formulas import (
    LOST,
    Call,
    Formula,
    Name,
    Piece,
    Reference,
    TableReference,
    absolute,
    arguments_of,
)
from quire_worker.formats.xlsx.structure.shift import Shift
from quire_worker.formats.xlsx.write.rewriting import Site
from quire_worker.formats.xlsx.write.workbook import Workbook


class ShiftedFormulas:
    """A `Rewrite`. Use it before tables and rules have their new ranges."""

    def __init__(self, book: Workbook, shift: Shift) -> None:
        self._book, self._shift = book, shift
        self._definitions = book.definitions()
        self._lookup = "HLOOKUP" if shift.is_rows else "VLOOKUP"

    def __call__(self, formula: Formula, site: Site) -> Formula:
        return self._rule(formula, site) if site.areas else self._plain(formula, site)

    def _plain(self, formula: Formula, site: Site) -> Formula:
        shift, pieces = self._shift, list(formula.pieces)
        for index, piece in enumerate(pieces):
            if isinstance(piece, Reference) and shift.concerns(piece, site.sheet):
                new = shift.reference(piece, fixed_only=site.is_name)
                pieces[index] = new or piece.prefix + LOST
            elif isinstance(piece, Call) and piece.function == self._lookup:
                for position, number in self._renumbered(formula.pieces, index, site):
                    pieces[position] = number
        return Formula(pieces)

    def _rule(self, formula: Formula, site: Site) -> Formula:
        """A rule has one formula for many cells, spelled for the first. Most of them decide."""
        shift = self._shift
        moves = site.sheet == shift.sheet
        spans = [shift.lines(area) for area in site.areas]
        first, last = min(top for top, _ in spans), max(end for _, end in spans)
        last = max(first, min(last, shift.limit // 2))  # Clear of where references wrap round.
        kept = filter(None, (shift.span(*span) for span in spans))
        start = min(kept, default=(first, last))[0] if moves else first
        versions: Counter[str] = Counter()
        after = shift.at - min(shift.by, 0)
        for old in ((first + last) // 2, first, last, min(max(after, first), last)):
            if line := shift.line(old) if moves else old:
                own = self._plain(shift.copied(formula, old - first), site)
                versions[str(shift.copied(own, start - line))] += 1
        if len(versions) > 1:
            self._book.warn(
                f"The cells under {site.label} read their neighbours across {shift}. They keep one "
                "formula, so check those next to the change."
            )
        return Formula.parse(versions.most_common(1)[0][0]) if versions else formula

    def _renumbered(self, pieces: list[Piece], call: int, site: Site) -> Iterator[tuple[int, str]]:
        """Keep `VLOOKUP(x, A:D, 3)` on its column. Excel would let it read another in silence."""
        shift, arguments = self._shift, arguments_of(pieces, call)
        if len(arguments) < 3 or len(arguments[1]) != 1 or len(arguments[2]) != 1:
            return
        searched, number = self._range(pieces[arguments[1][0]], site), str(pieces[arguments[2][0]])
        if not (searched and number.isdecimal() and shift.concerns(searched, site.sheet)):
            return
        first, last = shift.lines(searched.area)
        wanted = first + int(number) - 1
        if first <= wanted <= last and (span := shift.span(first, last)):
            line = shift.line(wanted)
            new = str(line - span[0] + 1) if line and shift.line(first) else LOST
            if new not in (number, LOST):
                self._book.warn(
                    f"The {shift.axis} numbers in {self._lookup} formulas were changed, so that "
                    "they read the same cells as before."
                )
            yield arguments[2][0], new

    def _range(self, piece: Piece, site: Site) -> Reference | None:
        if isinstance(piece, Name) and not piece.prefix:
            names, key = self._book.names, piece.name.lower()
            scope = str(names.index(site.sheet)) if site.sheet else None
            text = self._definitions.get((scope, key)) or self._definitions.get((None, key))
            named = Formula.parse(text).pieces if text else [TableReference("", piece.name, "")]
            piece = named[0] if len(named) == 1 else ""
        if isinstance(piece, TableReference) and piece.table and not piece.prefix:
            table = self._book.table_for(piece.table, "", 1, 1)
            area = table and table.select(piece.selector, table.body.top)
            return absolute(table.sheet, area) if table and area else None
        return piece if isinstance(piece, Reference) else None
