"""Running headers, footers and printed page numbers.

Text is furniture only if it repeats from page to page: an invoice number at the edge is content.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import median

import msgspec

from quire_model.numerals import roman_value
from quire_model.profile import MAX_TEXT_LENGTH, Edge, Profile, RunningLine
from quire_worker.formats.pdf.content import Line
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.grouping import runs_of, without
from quire_worker.formats.pdf.layout.markers import caption_subject
from quire_worker.formats.pdf.layout.orientation import MIN_AXIS_COSINE
from quire_worker.formats.pdf.layout.overlays import as_one_line, take_line_numbers
from quire_worker.formats.pdf.layout.rows import (
    Row,
    build_rows,
    by_baseline,
    row_of,
)

EDGE_ZONE = 0.16  # Of the page's height.
MAX_LINES_AT_AN_EDGE = 4
MAX_PIECES_IN_A_LINE = 4  # More than this is the head of a table.
SAME_DISTANCE_PT = 3.0
MAX_SIZE_RATIO = 1.3  # Over the body text. Larger type that repeats is a slide's title.
MIN_CLEARANCE_EM = 0.6
MAX_CLEARANCE_PT = 15.0
MAX_FRONT_MATTER_PAGES = 60  # How far a number among words may be from the page's position.

_NUMBER = r"(\d{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))"
_PAGE_WORD = r"(?:page|seite|p[aá]gina|pag\.|p\.|第)"
_PAGE_NUMBERS = [
    re.compile(rf"^[-–—\[( ]*{_NUMBER}(?:\s*(?:/|of)\s*\d+)?[-–—\]) ]*$", re.IGNORECASE),
    re.compile(rf"\b{_PAGE_WORD}\s*{_NUMBER}(?![a-z\d])", re.IGNORECASE),
    re.compile(rf"^{_NUMBER}\s*[|•·]"),
    re.compile(rf"[|•·]\s*{_NUMBER}$"),
]
_NUMBER_AMONG_WORDS = re.compile(r"^(\d{1,4})\s|(?<![.#:])[\s-](\d{1,4})$")
MAX_BROWSER_MARGIN_PT = 36.0
_ADDRESS = re.compile(r"(?:https?|file)://\S+|about:\w+")
_PAGE_OF_PAGES = re.compile(r"(?:\w+ )?\d+ ?(?:/|[^\W\d]{2,3}) ?\d+")
_DIGITS = re.compile(r"\d+")
_EDGES: tuple[Edge, Edge] = ("header", "footer")


class SampledPage(msgspec.Struct):
    number: int
    height: float
    rows: list[Row]


class _EdgeLine(msgspec.Struct):
    """One printed line near the edge of one page."""

    page: int
    distance: float
    pieces: list[Row]
    clear: bool  # Space parts it from the next line inwards.
    depth: int  # The lines between it and the edge.


class Furniture(msgspec.Struct):
    headers: list[Row]
    footers: list[Row]
    page_label: str | None


def learn_furniture(
    pages: Sequence[SampledPage], body_size: float
) -> tuple[tuple[RunningLine, ...], tuple[int, ...]]:
    """Return the lines that repeat, and by how much printed numbers differ from positions."""
    edge_lines = {
        edge: [seen for page in pages for seen in _edge_lines(page, edge)] for edge in _EDGES
    }
    numbered = {
        (seen.page, number[1] - seen.page)
        for edge in _EDGES
        for seen in edge_lines[edge]
        for piece in seen.pieces
        if (number := _page_number(piece.text, seen.page))
    }
    votes = Counter(offset for _, offset in numbered)
    least = 2 if len(pages) < 10 else 3
    offsets = tuple(sorted(offset for offset, count in votes.items() if count >= least))
    lines = [
        line
        for edge in _EDGES
        for line in _running_lines(edge, edge_lines[edge], len(pages), offsets, body_size)
    ]
    return tuple(lines), offsets


def learn_stamps(pages: Sequence[Sequence[Line]]) -> tuple[str, ...]:
    """Return the texts that most pages carry sideways, such as a publisher's notice."""
    counts = Counter(
        key
        for lines in pages
        for key in {_key(line.text) for line in lines if line.direction[0] < MIN_AXIS_COSINE}
    )
    return tuple(sorted(key for key, count in counts.items() if count >= max(3, 0.7 * len(pages))))


def take_furniture(
    lines: list[Line], number: int, height: float, profile: Profile, verticals: Sequence[Rule] = ()
) -> tuple[Furniture, list[Line]]:
    """Return the page's furniture, and the lines that are left."""
    zone = EDGE_ZONE * height
    level = [line for line in lines if line.direction[0] >= MIN_AXIS_COSINE]
    # A page printed from the web has its number wherever its text ends.
    foot = min(height - zone, max((line.box.top for line in level), default=0) - MAX_CLEARANCE_PT)
    near = [line for line in level if line.box.top < zone or line.box.bottom > foot]
    page = SampledPage(number, height, build_rows(near))
    found: dict[Edge, list[Row]] = {"header": [], "footer": []}
    label = None
    for edge in _EDGES:
        reach = max(
            (line.distance for line in profile.running_lines if line.edge == edge), default=0
        )
        for seen in _edge_lines(page, edge):
            if seen.depth and seen.distance > reach + SAME_DISTANCE_PT:
                break
            if edge == "header" and _heads_a_table(seen.pieces, verticals, level, reach):
                break
            pieces = _furniture_in(seen, edge, profile)
            found[edge] += pieces
            label = label or _label_in(seen, pieces, profile)
    for edge, rows in _browser_lines(page).items():
        found[edge] += without(rows, found[edge])
    found["footer"] += _overrun_footers(near, number, height, profile, found["footer"])
    found["footer"] += [
        msgspec.structs.replace(
            row_of(line.spans, line.box), top=line.box.top, bottom=line.box.bottom
        )
        for line in (lines if profile.running_stamps else ())
        if line.direction[0] < MIN_AXIS_COSINE and _key(line.text) in profile.running_stamps
    ]
    taken = {id(span.box) for rows in found.values() for row in rows for span in row.spans}
    left = [line for line in lines if id(line.spans[0].box) not in taken] if taken else lines
    numbers, left = take_line_numbers(left)
    found["footer"] += build_rows([as_one_line(numbers)] if numbers else [])
    return Furniture(found["header"], found["footer"], label), left


def _browser_lines(page: SampledPage) -> dict[Edge, list[Row]]:
    """A browser prints the page's address and number at the very edges, with a title and a date."""
    outermost = ((edge, next(_edge_lines(page, edge), None)) for edge in _EDGES)
    found = {
        edge: seen.pieces
        for edge, seen in outermost
        if seen and seen.distance < MAX_BROWSER_MARGIN_PT and len(seen.pieces) <= 2
    }
    texts = [piece.text for pieces in found.values() for piece in pieces]
    is_printout = any(map(_ADDRESS.fullmatch, texts)) and any(map(_PAGE_OF_PAGES.fullmatch, texts))
    return found if is_printout else {}


def _overrun_footers(
    lines: list[Line], number: int, height: float, profile: Profile, known: list[Row]
) -> list[Row]:
    """Return the running footers that the page's text has run into."""
    footers = [running for running in profile.running_lines if running.edge == "footer"]
    taken = {id(span.box) for row in known for span in row.spans}
    rows = (
        row_of(it.spans, it.box) for it in lines if footers and id(it.spans[0].box) not in taken
    )
    return [
        row
        for row in rows
        if any(
            abs(height - row.baseline - running.distance) <= SAME_DISTANCE_PT
            and abs(row.size - running.size) < 0.5
            and not row.text.isdecimal()
            and _masked(row.text, number, profile.page_number_offsets) in running.texts
            for running in footers
        )
    ]


def _heads_a_table(
    pieces: list[Row], verticals: Sequence[Rule], lines: list[Line], reach: float
) -> bool:
    """Tell whether a rule parts the pieces and runs on into the text below all running lines."""
    walls = [
        rule
        for one, other in pairwise(pieces)
        for rule in verticals
        if one.right <= rule.position <= other.left and rule.start < one.baseline
    ]
    if not walls:
        return False
    floor = max(reach, pieces[0].baseline)
    below = min((line.box.center_y for line in lines if line.box.top > floor), default=None)
    return below is not None and any(wall.end > below for wall in walls)


def _edge_lines(page: SampledPage, edge: Edge) -> Iterator[_EdgeLine]:
    """Yield the outermost lines, from the edge inwards."""

    def distance(row: Row) -> float:
        return row.baseline if edge == "header" else page.height - row.baseline

    lines = list(islice(by_baseline(sorted(page.rows, key=distance)), MAX_LINES_AT_AN_EDGE + 1))
    for depth, pieces in enumerate(lines[:MAX_LINES_AT_AN_EDGE]):
        first = pieces[0]
        lone_number = edge == "footer" and depth == 0 and len(pieces) == 1 and first.text.isdigit()
        if distance(first) > EDGE_ZONE * page.height and not lone_number:
            return
        if len(pieces) > MAX_PIECES_IN_A_LINE:
            return
        inner = distance(lines[depth + 1][0]) if depth + 1 < len(lines) else page.height
        clear = inner - distance(first) > (1 + MIN_CLEARANCE_EM) * first.size
        pieces.sort(key=lambda piece: piece.left)
        yield _EdgeLine(page.number, distance(first), pieces, clear, depth)


def _running_lines(
    edge: Edge, edge_lines: list[_EdgeLine], page_count: int, offsets: Sequence[int], body: float
) -> list[RunningLine]:
    tracks = runs_of(
        sorted(edge_lines, key=lambda seen: seen.distance),
        lambda track, seen: seen.distance - track[0].distance <= SAME_DISTANCE_PT,
    )
    lines: list[RunningLine] = []
    settled = 0  # The lines that have clear space inside them, or further furniture that has.
    for track in tracks:
        if median(seen.depth for seen in track) > len(lines):
            continue  # There is content between it and the edge.
        if line := _running_line(edge, track, page_count, offsets, body):
            lines.append(line)
            if 2 * sum(seen.clear for seen in track) >= len(track) or "#" in line.texts:
                settled = len(lines)
    return lines[:settled]


def _running_line(
    edge: Edge, track: list[_EdgeLine], page_count: int, offsets: Sequence[int], body: float
) -> RunningLine | None:
    pages_of: defaultdict[str, set[int]] = defaultdict(set)
    sizes = []
    for seen in track:
        for piece in seen.pieces:
            key = _masked(piece.text, seen.page, offsets)
            if key == "#" or (
                piece.size <= MAX_SIZE_RATIO * body and not caption_subject(piece.text)
            ):
                pages_of[key].add(seen.page)
                sizes.append(piece.size)
    repeated = sorted(text for text, pages in pages_of.items() if len(pages) > 1)
    covered = {page for text in repeated for page in pages_of[text]}
    # One part of a long document may have a header of its own.
    outermost = sum(seen.page in covered and seen.depth == 0 and seen.clear for seen in track)
    if outermost < 3 and len(covered) < max(2, 0.25 * page_count, 0.6 * len(track)):
        return None
    return RunningLine(
        edge=edge,
        distance=round(median(seen.distance for seen in track), 1),
        size=round(median(sizes), 1),
        texts=tuple(repeated),
        # Among a few pages, words that do not repeat are as likely to be each page's own.
        varies=page_count > 4
        and len(covered) >= 0.5 * page_count
        and _has_titles(pages_of, page_count),
    )


def _has_titles(pages_of: dict[str, set[int]], page_count: int) -> bool:
    """Tell whether the line's words change with the chapter, unlike a document's number."""
    words = {text: len(pages) for text, pages in pages_of.items() if text != "#"}
    unique = [text for text, count in words.items() if count == 1]
    serial = len(unique) > 2 * len({_DIGITS.sub("", text) for text in unique})
    changes = any(count < page_count / 3 for count in words.values())
    return changes and not serial and len(unique) < len(words)


def _furniture_in(seen: _EdgeLine, edge: Edge, profile: Profile) -> list[Row]:
    keys = [_masked(piece.text, seen.page, profile.page_number_offsets) for piece in seen.pieces]
    pieces = []
    for piece, key in zip(seen.pieces, keys, strict=True):
        # A chapter's first page has its number somewhere else.
        stray_number = key == "#" and seen.depth == 0 and seen.clear
        if stray_number or any(
            line.edge == edge
            and abs(line.distance - seen.distance) <= SAME_DISTANCE_PT
            and (key in line.texts or _fills_slot(line, piece, seen, keys))
            for line in profile.running_lines
        ):
            pieces.append(piece)
    return pieces


def _fills_slot(line: RunningLine, piece: Row, seen: _EdgeLine, keys: list[str]) -> bool:
    if "#" in line.texts and _PAGE_NUMBERS[0].match(piece.text):
        return True  # Front matter and appendices count on their own.
    in_company = seen.clear or any(key in line.texts for key in keys)
    return line.varies and in_company and abs(piece.size - line.size) <= 0.2 * line.size


def _label_in(seen: _EdgeLine, furniture: list[Row], profile: Profile) -> str | None:
    """Return the printed page number. A page that is judged alone must show it plainly."""
    alone = profile.body is None and seen.depth == 0 and seen.clear
    for piece in seen.pieces if alone else furniture:
        number = _page_number(piece.text, None if alone else seen.page)
        in_step = number and number[1] - seen.page in profile.page_number_offsets
        if number and (in_step or _page_number(piece.text, None)):
            return number[0][number[0].lastindex or 0]
    return None


def _page_number(text: str, position: int | None) -> tuple[re.Match[str], int] | None:
    """Return a possible page number. One among words counts only near the page's `position`."""
    for pattern in _PAGE_NUMBERS:
        if (match := pattern.search(text)) and match[1]:
            return match, int(match[1]) if match[1].isdigit() else roman_value(match[1])
    if position is not None and (match := _NUMBER_AMONG_WORDS.search(text)):
        value = int(match[1] or match[2])
        if abs(value - position) <= MAX_FRONT_MATTER_PAGES:
            return match, value
    return None


def _masked(text: str, position: int, offsets: Sequence[int]) -> str:
    """Return the text as it repeats, with "#" for the page's number."""
    number = _page_number(text, position)
    if number and number[1] - position in offsets:
        match = number[0]
        if match.re is _PAGE_NUMBERS[0]:
            return "#"
        start, end = match.span(match.lastindex or 0)
        text = f"{text[:start]}#{text[end:]}"
    return _key(text)


def _key(text: str) -> str:
    return "".join(text.lower().split())[:MAX_TEXT_LENGTH]
