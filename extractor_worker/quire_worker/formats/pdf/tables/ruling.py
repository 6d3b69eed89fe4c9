"""The lines that a reader sees between cells: rules, and the edges of shading."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import msgspec

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line
from quire_worker.formats.pdf.graphics import Color, Fill, Graphics, Rule, join_rules

MAX_RULES = 3000  # More than any table has: the page is a map or a plan.
MAX_FILLS = 6000
TOUCH_PT = 3.0  # Rules that come this close meet.
SEAMLESS_PT = 0.2  # Fills of one colour that come this close look like one.
NESTING_LOOKBACK = 30  # A cell's shading is painted just before that of the lines in it.

_position = attrgetter("position")
_bottom = attrgetter("bottom")


class Ruling(msgspec.Struct):
    """Both lists are sorted by position."""

    horizontals: list[Rule] = []
    verticals: list[Rule] = []

    def within(self, box: Box) -> "Ruling":
        return Ruling(
            _clipped(self.horizontals, box.top, box.bottom, box.left, box.right),
            _clipped(self.verticals, box.left, box.right, box.top, box.bottom),
        )

    @property
    def box(self) -> Box:
        """Needs a rule of each kind."""
        across, down = self.horizontals, self.verticals
        return Box(
            min(down[0].position, *[rule.start for rule in across]),
            min(across[0].position, *[rule.start for rule in down]),
            max(down[-1].position, *[rule.end for rule in across]),
            max(across[-1].position, *[rule.end for rule in down]),
        )


def is_typed_rule(line: Line) -> bool:
    """Whether a line is a row of dashes, as in a table made on a typewriter."""
    text = line.spans[0].text
    return text[2:8] in ("------", "======", "──────") and not line.text.strip("-=─+ ")


def visible_ruling(graphics: Graphics, lines: Sequence[Line]) -> Ruling:
    horizontals, verticals = graphics.horizontals, graphics.verticals
    if typed := [line.box for line in lines if is_typed_rule(line)]:
        horizontals = sorted(horizontals + [Rule(b.center_y, b.left, b.right) for b in typed])
    if graphics.fills and len(graphics.fills) <= MAX_FILLS:
        horizontals, verticals = list(horizontals), list(verticals)
        for boxes in _shading_by_color(_without_highlights(graphics.fills, lines)):
            horizontals += _outer_edges([(b.top, b.bottom, b.left, b.right) for b in boxes])
            verticals += _outer_edges([(b.left, b.right, b.top, b.bottom) for b in boxes])
        horizontals, verticals = join_rules(horizontals), join_rules(verticals)
    return Ruling(horizontals, verticals) if len(horizontals + verticals) <= MAX_RULES else Ruling()


def lattices(ruling: Ruling) -> list[Ruling]:
    """Return the sets of rules that meet one another."""
    horizontals = ruling.horizontals
    leaders = list(range(len(horizontals)))

    def leader_of(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    attached = []
    for vertical in ruling.verticals:
        x = vertical.position
        first = bisect_left(horizontals, vertical.start - TOUCH_PT, key=_position)
        last = bisect_right(horizontals, vertical.end + TOUCH_PT, key=_position)
        met = [
            index
            for index in range(first, last)
            if horizontals[index].start - TOUCH_PT <= x <= horizontals[index].end + TOUCH_PT
        ]
        if met:
            attached.append((met[0], vertical))
            leader = leader_of(met[0])
            for index in met[1:]:
                leaders[leader_of(index)] = leader
    found: dict[int, Ruling] = defaultdict(Ruling)
    for index, vertical in attached:
        found[leader_of(index)].verticals.append(vertical)
    for index, horizontal in enumerate(horizontals):
        if (leader := leader_of(index)) in found:
            found[leader].horizontals.append(horizontal)
    return list(found.values())


def between(rules: Sequence[Rule], low: float, high: float) -> Sequence[Rule]:
    """Return those of the sorted rules whose position is from `low` to `high`."""
    return rules[bisect_left(rules, low, key=_position) : bisect_right(rules, high, key=_position)]


def _clipped(rules: list[Rule], low: float, high: float, start: float, end: float) -> list[Rule]:
    return [
        Rule(rule.position, max(rule.start, start), min(rule.end, end))
        for rule in between(rules, low - TOUCH_PT, high + TOUCH_PT)
        if rule.start < end - TOUCH_PT and rule.end > start + TOUCH_PT
    ]


def _without_highlights(fills: Sequence[Fill], lines: Sequence[Line]) -> list[Fill]:
    """Drop white fills, and those that only mark words: alone on their line and within its text."""
    colored = [fill for fill in fills if not fill.is_white]
    abreast = Counter((fill.color, fill.box.top) for fill in colored)
    boxes = sorted((line.box for line in lines), key=_bottom) if 1 in abreast.values() else []

    def marks_words(box: Box) -> bool:
        first = bisect_left(boxes, box.center_y, key=_bottom)
        return any(
            box.height < 1.6 * text.height
            and text.left - 2 < box.left
            and box.right < text.right + 2
            for text in boxes[first : bisect_right(boxes, box.bottom + 2, key=_bottom)]
        )

    return [f for f in colored if abreast[f.color, f.box.top] > 1 or not marks_words(f.box)]


def _shading_by_color(fills: Iterable[Fill]) -> Iterable[list[Box]]:
    by_color: dict[Color, list[Box]] = defaultdict(list)
    for fill in fills:
        boxes, box = by_color[fill.color], fill.box
        top, bottom, left, right = box.top + 1, box.bottom - 1, box.left + 1, box.right - 1
        if box.width < 2 or not any(
            other.right >= right
            and other.bottom >= bottom
            and other.left <= left
            and other.top <= top
            for other in boxes[-NESTING_LOOKBACK:]
        ):
            boxes.append(box)
    return by_color.values()


def _outer_edges(extents: list[tuple[float, float, float, float]]) -> Iterator[Rule]:
    """Return the near and far edges of fills of one colour, less those where two of them meet."""
    near = sorted(Rule(low, start, end) for low, _, start, end in extents)
    far = sorted(Rule(high, start, end) for _, high, start, end in extents)
    # Fills that overlap a little are as seamless as fills that just meet.
    yield from _uncovered(near, far, -SEAMLESS_PT, 1.0)
    yield from _uncovered(far, near, -1.0, SEAMLESS_PT)


def _uncovered(edges: list[Rule], others: list[Rule], low: float, high: float) -> Iterator[Rule]:
    position = None
    covers: list[Rule] = []
    for edge in edges:
        if edge.position != position:
            position = edge.position
            covers = sorted(
                between(others, position + low, position + high), key=attrgetter("start")
            )
        start = edge.start
        for cover in covers[max(0, bisect_right(covers, start, key=attrgetter("start")) - 2) :]:
            if cover.start >= edge.end:
                break
            if cover.start > start + 1:
                yield Rule(edge.position, start, cover.start)
            start = max(start, cover.end)
        if edge.end > start + 0.5:
            yield Rule(edge.position, start, edge.end)
