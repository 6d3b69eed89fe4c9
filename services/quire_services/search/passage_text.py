"""A passage written out. Whatever is left out is marked where it falls."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby

from quire_model.markdown import pipe_row
from quire_model.places import BlockPlace, Place
from quire_services.search.pieces import TextPiece

GAP = "…"
SOME_ROWS = "(more rows)"
MIN_CELL_BYTES = 24
_BORDER = " | "  # A bar within a cell is escaped.


def written(pieces: Sequence[TextPiece], chosen: Sequence[int], place: Place) -> str:
    """Write the chosen pieces. Those that are not at `place` say where they are."""
    lines: list[str] = []
    before: int | None = None
    for _, group in groupby(chosen, lambda at: pieces[at].element):
        run = list(group)
        first = pieces[run[0]]
        if before is not None and pieces[before].element != pieces[run[0] - 1].element:
            lines.append(GAP)
        if first.kind in ("header", "row"):
            shown = " ".join(" ".join((*lines, *(pieces[at].text for at in run))).split())
            own = [first.unit] if first.unit and first.unit not in shown else []
            own += _table_lines([pieces[at] for at in run])
        else:
            own = ["# " * (first.kind == "heading") + "".join(_sentences(pieces, run)).strip()]
        if isinstance(first.place, BlockPlace) and first.place != place:
            own[0], place = f"({first.place}) {own[0]}", first.place
        lines += own + [f"({first.place}) {first.doubt}"] * bool(first.doubt)
        before = run[-1]
    return "\n".join(lines)


def _table_lines(rows: Sequence[TextPiece]) -> Iterator[str]:
    before = 0
    for piece in rows:
        if piece.row > before + 1:
            yield SOME_ROWS
        yield piece.shown
        before = piece.row
    if not rows[-1].ends_table and before:
        yield SOME_ROWS


def _sentences(pieces: Sequence[TextPiece], run: Sequence[int]) -> Iterator[str]:
    def is_left_out(at: int) -> bool:
        return 0 <= at < len(pieces) and at not in run and pieces[at].element == element

    element = pieces[run[0]].element
    for at in run:
        yield f"{GAP} " * is_left_out(at - 1) + pieces[at].shown
    yield GAP * is_left_out(run[-1] + 1)


def narrowed(
    rows: Sequence[TextPiece], worth: Callable[[str], tuple[float, int]], max_bytes: int
) -> list[str]:
    """Fit a row and those above it by leaving out whole columns, so that the rest stay in line.

    `worth` says how much of the query a text holds, and where.
    """
    grid = [it.shown[2 : it.shown.rindex(" |")].split(_BORDER) for it in rows]
    width = max(map(len, grid))
    grid = [cells + [""] * (width - len(cells)) for cells in grid]
    for at in range(sum(it.kind == "header" for it in rows) - 1):
        # An upper header stands over the empty cells beside it.
        grid[at] = list(accumulate(grid[at], _or_left))
    limit = max(MIN_CELL_BYTES, max_bytes // (2 * len(rows) + 1))
    found = [[worth(cell) for cell in cells] for cells in grid]
    grid = [
        [shortened(cell, offset, limit) for cell, (_, offset) in zip(*pair, strict=True)]
        for pair in zip(grid, found, strict=True)
    ]
    marks = [it.shown[it.shown.rindex(" |") + 2 :] for it in rows]

    def drawn(kept: set[int]) -> list[str]:
        columns = [at for at in range(width) if at in kept or at - 1 in kept or at == 0]
        return [
            pipe_row([cells[at] if at in kept else GAP for at in columns]) + mark
            for cells, mark in zip(grid, marks, strict=True)
        ]

    best, *others = sorted(
        range(width), key=lambda at: (-found[-1][at][0], at > 0, -sum(it[at][0] for it in found))
    )
    kept = {best}
    for at in others:
        if len("".join(drawn(kept | {at})).encode()) > max_bytes:
            break
        kept.add(at)
    return drawn(kept)


def shortened(text: str, offset: int, max_bytes: int) -> str:
    """Keep the words around `offset`. A number is never cut, as its rest would be another one."""
    if len(text.encode()) <= max_bytes:
        return text
    room = max(0, max_bytes - 2 * len(GAP.encode()))
    lead = text[:offset].encode()[-(room // 3 + 1) :].decode(errors="ignore")
    start = offset - len(lead)
    end = start + len(text[start:].encode()[:room].decode(errors="ignore"))
    while 0 < start < offset and _is_of_number(text[start - 1]):
        start += 1
    while start < end < len(text) and _is_of_number(text[end]) and _is_of_number(text[end - 1]):
        end -= 1
    return GAP * (start > 0) + text[start:end] + GAP * (end < len(text))


def _is_of_number(character: str) -> bool:
    return character.isdigit() or character in ".,'’-−()%"


def _or_left(left: str, cell: str) -> str:
    return cell or left
