"""RTF has no tables, only rows that give the right edge of each cell."""

from bisect import bisect_left

from quire_worker.flow.story import Story, StoryCell
from quire_worker.formats.rtf.tokens import Word

TABLE_WORDS = frozenset(("trowd", "cellx", "clmrg", "clvmrg", "cell", "row"))
SAME_EDGE_TWIPS = 40


class Rows:
    def __init__(self) -> None:
        self.cell = Story()
        self._cells: list[Story] = []
        self._edges: list[tuple[int, str]] = []  # Each with the word that merges its cell, if any.
        self._merge = ""
        self._rows: list[list[tuple[Story, int, str]]] = []

    def take(self, word: Word) -> None:
        if word.name == "trowd":
            self._edges = []
        elif word.name == "cellx":
            self._edges.append((word.value or 0, self._merge))
            self._merge = ""
        elif word.name == "cell":
            self._cells.append(self.cell)
            self.cell = Story()
        elif word.name == "row":
            edges = self._edges + [(0, "")] * len(self._cells)
            self._rows.append([(it, *edge) for it, edge in zip(self._cells, edges, strict=False)])
            self._cells = []
        else:
            self._merge = word.name

    def end_table(self, story: Story) -> None:
        if self._cells:  # A row that is still open has only lacked a paragraph's flag.
            return
        if self._rows:
            story.table(self._grid())
        story.blocks += self.cell.blocks
        self._rows, self.cell = [], Story()

    def _grid(self) -> list[list[StoryCell]]:
        edges: list[int] = []
        for edge in sorted({edge for row in self._rows for _, edge, _ in row}):
            if not edges or edge - edges[-1] > SAME_EDGE_TWIPS:
                edges.append(edge)
        grid: list[list[StoryCell]] = []
        above: dict[int, StoryCell] = {}
        for row in self._rows:
            grid.append([])
            column = 1
            for story, edge, merge in row:
                span = max(bisect_left(edges, edge - SAME_EDGE_TWIPS) + 2 - column, 1)
                if merge == "clmrg" and grid[-1] and not story.blocks:
                    grid[-1][-1].column_span += span
                elif merge == "clvmrg" and column in above and not story.blocks:
                    above[column].row_span += 1
                else:
                    above[column] = StoryCell(story, 1, span, column)
                    grid[-1].append(above[column])
                column += span
        return grid
