"""Where a table's columns are: at its vertical rules, and in the gaps that its rows share."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain, groupby, pairwise
from math import inf

import msgspec

from quire_model.geometry import enclose
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.grouping import runs_of
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.phrases import Phrase, TextRow, part_of

OVERHANG_PT = 1.0  # By which text may pass a column's edge and not count as crossing it.
MAX_CROSSING_SHARE = 0.5  # Of the lines in the emptier column beside a gutter.
MIN_RULED_GUTTER_ROWS = 3  # Between vertical rules, a gap divides only if it is this regular.
MIN_RULED_GUTTER_SHARE = 0.6
WIDE_SPACE_RATIO = 1.35  # A gap this much wider than the spaces around it lies between cells.

Extent = tuple[float, float]


class Columns(msgspec.Struct):
    cuts: list[float]  # The x between each column and the next.
    walls: list[list[Rule]]  # For each cut, the vertical rules that lie on it.
    extents: list[Extent]  # For each column, the reach of the text that lies in it alone.

    def __len__(self) -> int:
        return len(self.extents)

    @property
    def ruled_share(self) -> float:
        return sum(map(bool, self.walls)) / max(1, len(self.walls))

    def span_of(self, phrase: Phrase) -> tuple[int, int]:
        """Return the first and last column that a phrase lies in."""
        first, last = _crossed(self.cuts, phrase)
        if first == last:
            return first, last
        middle = bisect_right(self.cuts, phrase.center_x)
        while first < middle and self.is_walled(first, phrase.center_y):
            first += 1
        while last > middle and self.is_walled(last - 1, phrase.center_y):
            last -= 1
        if first < middle and phrase.left > self.extents[first][1] and not self.walls[first]:
            first += not _is_centered(phrase, self.extents[first], self.extents[last])
        if last > middle and phrase.right < self.extents[last][0] and not self.walls[last - 1]:
            last -= not _is_centered(phrase, self.extents[first], self.extents[last])
        return first, last

    def is_walled(self, cut: int, y: float) -> bool:
        return any(rule.start - 1 <= y <= rule.end + 1 for rule in self.walls[cut])


def find_columns(rows: Sequence[TextRow], verticals: Sequence[Rule]) -> Columns:
    walls = _walls(rows, verticals)
    ruled_cuts = [wall[0].position for wall in walls]
    wall_at = dict(zip(ruled_cuts, walls, strict=True))
    cuts = list(ruled_cuts)
    for compartment in _compartments(rows, ruled_cuts):
        gutters = find_gutters(compartment)
        cuts += [x for x in gutters if _divides_ruled_column(compartment, x)] if walls else gutters
    cuts.sort()
    return Columns(cuts, [wall_at.get(x, []) for x in cuts], _extents(rows, cuts))


def find_gutters(rows: Sequence[TextRow]) -> list[float]:
    """Return the x of each strip that few phrases cross and that has text on both sides."""
    divided = [row for row in rows if len(row) > 1]
    if not divided:
        return []
    xs, depths = _coverage(divided)
    accepted: list[int] = []
    valleys = [i for i in range(1, len(depths) - 1) if depths[i - 1] > depths[i] < depths[i + 1]]
    for valley in sorted(valleys, key=lambda i: (depths[i], xs[i] - xs[i + 1])):
        place = bisect_right(accepted, valley)
        start = accepted[place - 1] if place else 0
        end = accepted[place] if place < len(accepted) else len(depths)
        peak = min(max(depths[start:valley]), max(depths[valley:end]))
        if depths[valley] <= MAX_CROSSING_SHARE * peak:
            accepted.insert(place, valley)
    lone = [row[0] for row in rows if len(row) == 1]
    gaps = [gap for i in accepted for gap in _clearest_gaps((xs[i], xs[i + 1]), lone)]
    return _witnessed(gaps, rows)


def split_at_columns(row: TextRow, columns: Columns) -> TextRow:
    """Divide the phrases that only look like one because their columns stand close."""
    divided: TextRow = []
    for phrase in row:
        first, last = _crossed(columns.cuts, phrase)
        parts = _parts(phrase, columns) if first < last and len(phrase.words) > 1 else []
        if len(parts) > 1 and _are_separate(parts, row, columns):
            divided += parts
        else:
            divided.append(phrase)
    return divided


def _crossed(cuts: Sequence[float], phrase: Phrase) -> tuple[int, int]:
    first = bisect_right(cuts, phrase.left + OVERHANG_PT)
    return first, max(first, bisect_right(cuts, phrase.right - OVERHANG_PT))


def _is_centered(phrase: Phrase, first: Extent, last: Extent) -> bool:
    return abs(phrase.center_x - (first[0] + last[1]) / 2) < phrase.size


def _walls(rows: Sequence[TextRow], verticals: Sequence[Rule]) -> list[list[Rule]]:
    """Group the vertical rules that have the same text to their left."""
    phrases = [phrase for row in rows for phrase in row]
    centers = sorted(phrase.center_x for phrase in phrases)
    size = phrases[len(phrases) // 2].size
    inner = (
        rule
        for rule in verticals
        if rule.length >= size and 0 < bisect_right(centers, rule.position) < len(centers)
    )
    groups = runs_of(inner, lambda group, rule: not _has_text_between(phrases, group[-1], rule))
    walls = (sorted(group, key=lambda rule: -rule.length) for group in groups)
    return [wall for wall in walls if not _is_ornament(wall, phrases)]


def _is_ornament(wall: list[Rule], phrases: Sequence[Phrase]) -> bool:
    """The side of a small box parts no cells, and text in other rows runs across its line."""
    x = wall[0].position
    beside = [p for p in phrases if any(it.start < p.center_y < it.end for it in wall)]
    parts_text = any(p.center_x < x for p in beside) and any(p.center_x > x for p in beside)
    return not parts_text and sum(p.left < x < p.right for p in phrases) > len(beside)


def _has_text_between(phrases: Sequence[Phrase], one: Rule, other: Rule) -> bool:
    left, right, slack = one.position, other.position, 2 * OVERHANG_PT
    return right - left > 2 * slack and any(
        left - slack <= p.left and p.right <= right + p.size and p.center_x < right for p in phrases
    )


def _compartments(rows: Sequence[TextRow], cuts: Sequence[float]) -> list[list[TextRow]]:
    """Return, for each strip between the cuts, the rows of the phrases that lie in it."""
    compartments: list[list[TextRow]] = [[] for _ in range(len(cuts) + 1)]
    for row in rows:
        current = -1
        for phrase in row:
            first, last = _crossed(cuts, phrase)
            if first == last:
                if first != current:
                    compartments[first].append([])
                    current = first
                compartments[first][-1].append(phrase)
    return compartments


def _divides_ruled_column(rows: Sequence[TextRow], x: float) -> bool:
    divided = [row for row in rows if row[0].right <= x <= row[-1].left]
    crossing = sum(any(p.left < x < p.right for p in row) for row in rows)
    # Justified text leaves wide gaps too, but before the next word of a sentence.
    after = [next(p for p in row if p.right > x).text for row in divided]
    if 2 * sum(text[0].islower() for text in after) > len(after) and crossing:
        return False
    # A sparse column shows only in the header and in the few rows that are full.
    full = [row for row in divided if all(wording.is_value(it.text) for it in row)]
    sides = {row[0].left > x for row in rows if len(row) == 1 and wording.is_value(row[0].text)}
    is_witnessed = len(full) > 1 or (len(full) == len(divided) == 1 and len(sides) == 2)
    if is_witnessed and len(full) >= len(divided) - 1 and 8 * crossing <= len(rows):
        return not all(wording.is_marker(row[0].text) for row in divided)
    return (
        len(divided) >= min(MIN_RULED_GUTTER_ROWS, max(2, len(rows)))
        and len(divided) >= MIN_RULED_GUTTER_SHARE * (len(divided) + crossing)
        and 3 * len(divided) >= len(rows)
        and not all(wording.is_marker(row[0].text) and row[1].left >= x for row in divided)
        and not all(map(wording.is_marker, after))
    )


def _coverage(rows: Sequence[TextRow]) -> tuple[list[float], list[int]]:
    """Return each x where the number of phrases over it changes, and that number after it."""
    changes: Counter[float] = Counter()
    for row in rows:
        for phrase in row:
            changes[phrase.left] += 1
            changes[phrase.right] -= 1
    xs = sorted(x for x, change in changes.items() if change)
    return xs, list(accumulate(changes[x] for x in xs))


def _clearest_gaps(gap: Extent, lone: Sequence[Phrase]) -> list[Extent]:
    """Narrow a gap by the phrases that stand alone on their row, which may even be a column."""
    left, right = gap
    inside = [
        p for p in lone if p.right > left and p.left < right and (p.left > left or p.right < right)
    ]
    clear = []
    for phrase in sorted(inside, key=lambda phrase: phrase.left):
        if phrase.left > left:
            clear.append((left, phrase.left))
        left = max(left, phrase.right)
    if left < right:
        clear.append((left, right))
    return clear or [(max(gap[0], right - 2 * OVERHANG_PT), right)]


def _witnessed(gaps: list[Extent], rows: Sequence[TextRow]) -> list[float]:
    """Drop gaps, narrowest first, where the two sides never have text at the same height.

    Such a gap lies between a heading and the numbers set off-centre below it, or is an indent.
    Between two columns of nothing but money, it parts debits from credits where no header does.
    """
    cuts = [(left + right) / 2 for left, right in gaps]
    members = _members(rows, cuts)
    is_money = [bool(own) and all(wording.is_money(it.text) for it in own) for own in members]
    heights = [
        {y for phrase in column for y in range(int(phrase.top) // 2 + 1, int(phrase.bottom) // 2)}
        for column in members
    ]
    widths = [right - left for left, right in gaps]
    while idle := [
        i
        for i in range(len(cuts))
        if heights[i].isdisjoint(heights[i + 1]) and not (is_money[i] and is_money[i + 1])
    ]:
        index = _first_of_pairs(idle, heights)
        index = min(idle, key=widths.__getitem__) if index is None else index
        heights[index] |= heights.pop(index + 1)
        is_money[index] = False
        del cuts[index], widths[index], is_money[index + 1]
    return cuts


def _first_of_pairs(idle: list[int], heights: list[set[int]]) -> int | None:
    """Headings set left stand nearer to the numbers before them than to their own, set right.

    That shows at the end of such a run of strips, where the last numbers have no heading.
    """
    top = min(min(it, default=inf) for it in heights)
    for run in runs_of(idle, lambda run, index: index == run[-1] + 1):
        is_headed = [min(heights[at], default=inf) <= top + 1 for at in (run[-1], run[-1] + 1)]
        if is_headed == [True, False] and run[-1]:
            return next(
                at
                for at in run
                if at
                and min(heights[at], default=inf) <= top + 1 < min(heights[at + 1], default=inf)
            )
    return None


def _members(rows: Sequence[TextRow], cuts: Sequence[float]) -> list[list[Phrase]]:
    """Return, for each strip between the cuts, the phrases that lie in it alone."""
    return [list(chain.from_iterable(own)) for own in _compartments(rows, cuts)]


def _extents(rows: Sequence[TextRow], cuts: Sequence[float]) -> list[Extent]:
    whole = enclose(chain.from_iterable(rows))
    strips = pairwise([whole.left, *cuts, whole.right])
    return [
        (min(p.left for p in column), max(p.right for p in column)) if column else bounds
        for column, bounds in zip(_members(rows, cuts), strips, strict=True)
    ]


def _parts(phrase: Phrase, columns: Columns) -> list[Phrase]:
    groups = groupby(phrase.words, key=lambda word: bisect_right(columns.cuts, word.box.center_x))
    return [part_of(phrase, list(words)) for _, words in groups]


def _are_separate(parts: list[Phrase], row: TextRow, columns: Columns) -> bool:
    places = [bisect_right(columns.cuts, part.center_x) for part in parts]
    if any(columns.walls[places[0] : places[-1]]):
        return False  # The rule stops short here, to make room for this phrase.
    spaces = [b.box.left - a.box.right for part in parts for a, b in pairwise(part.words)]
    space = max(spaces, default=parts[0].size * (0.6 if parts[0].monospace else 0.3))
    if all(
        after.left - before.right > WIDE_SPACE_RATIO * space for before, after in pairwise(parts)
    ):
        return True
    if parts[-1].text[0] == "(" and not any(wording.is_datum(it.text) for it in row):
        return False  # A remark after a heading.
    edges = [
        _shared_edges(part, columns.extents[place])
        for part, place in zip(parts, places, strict=True)
    ]
    if len(row) + len(parts) > 3 and set.intersection(*edges):
        return True
    if len(row) > 1 and all(edges[1:]) and wording.is_amount(parts[-1].text):
        return True  # A long label runs up to its value.
    # In a row of one phrase to a column, this is the one place where two of them touch.
    return len(row) + len(parts) >= len(columns) and 2 * len(row) > max(4, len(columns) + 1)


def _shared_edges(phrase: Phrase, column: Extent) -> set[str]:
    left, right = phrase.left - column[0], phrase.right - column[1]
    offsets = {"left": left, "right": right, "centre": (left + right) / 2}
    return {edge for edge, offset in offsets.items() if abs(offset) < 0.2 * phrase.size}
