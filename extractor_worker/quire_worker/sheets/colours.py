"""Cells whose fill sets them apart from their row, and so may say what no text does."""

from quire_model.places import column_letters

MAX_LISTED = 40


class ColouredCells:
    def __init__(self) -> None:
        self._by_colour: dict[str, list[str]] = {}
        self._count = 0

    def add(self, row: int, column: int, colour: str) -> None:
        self._count += 1
        if self._count <= MAX_LISTED:
            self._by_colour.setdefault(colour, []).append(f"{column_letters(column)}{row}")

    def described(self) -> str:
        if self._count > MAX_LISTED:
            return f"{self._count:,} cells, which view-page shows."
        groups = (f"{colour} {', '.join(cells)}" for colour, cells in self._by_colour.items())
        return f"{'; '.join(groups)}." * bool(self._count)
