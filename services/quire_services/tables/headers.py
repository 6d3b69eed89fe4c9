"""What each column of a table is called."""

from quire_model.elements import Cell, Table
from quire_model.marks import raised, without


def standing_text(cell: Cell) -> str:
    """Return a cell's text without what is struck out and without note marks."""
    text, marks = cell.text, cell.marks
    if marks:
        text, kept = without("strike", text, marks)
        for mark in sorted(kept, key=lambda it: -it.start):
            if mark.kind == "superscript":
                before, own = text[: mark.start], text[mark.start : mark.end]
                is_power = before.endswith(("×10", " 10", " m")) or before in ("10", "m")
                text = before + (raised(own) if is_power else "") + text[mark.end :]
    return " ".join(text.split())


def header_paths(table: Table, header_rows: int) -> list[list[str]]:
    """Return for each column the headers above it, from the top."""
    paths: list[list[str]] = [[] for _ in range(table.column_count)]
    for cell in table.cells:
        if cell.row <= header_rows and (text := standing_text(cell)):
            for path in paths[cell.column - 1 : cell.column - 1 + cell.column_span]:
                path.append(text)
    return paths


def column_names(paths: list[list[str]], fallbacks: list[str]) -> list[str]:
    """The lowest header names a column, with those above it only where that is not enough."""
    lowest = [path[-1].casefold() if path else "" for path in paths]
    names, taken = [], {"_anchor", "_group", "_total"}
    for path, own, fallback in zip(paths, lowest, fallbacks, strict=True):
        name = stem = (" ".join(path[-1:] if lowest.count(own) == 1 else path) or fallback)[:100]
        count = 1
        while name.casefold() in taken:
            count += 1
            name = f"{stem}_{count}"
        taken.add(name.casefold())
        names.append(name)
    return names
