"""Which lines of text make one row: by the horizontal rules, and else by spacing and wording."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from quire_model.geometry import Box
from quire_worker.pdf.graphics import Rule
from quire_worker.pdf.tables import wording
from quire_worker.pdf.tables.columns import Columns
from quire_worker.pdf.tables.phrases import Phrase, TextRow, joined

SAME_DIVIDER_PT = 3.5  # A double rule, or a rule beside the edge of shading.
MIN_COVER_SHARE = 0.6  # Of a column's text width, for a rule to count as crossing that column.
MIN_BLANK_ROW_EM = 1.0
ROW_SPACING_EM = 0.22  # By which rows stand further apart than the lines within a cell.
MAX_LEADING_EM = 1.75
MAX_HEADER_LINES = 9
MIN_RULED_ROWS = 4
MIN_WRAPPED_LABEL_CHARS = 25


class Entry(msgspec.Struct, gc=False):
    """A phrase with the first and last column that it lies in."""

    phrase: Phrase
    first: int
    last: int


class Tier(msgspec.Struct):
    """One line of text across the table, by each entry's first column."""

    entries: dict[int, Entry]
    middle: float
    size: float

    @property
    def has_stub(self) -> bool:
        return 0 in self.entries

    @property
    def is_stub_only(self) -> bool:
        return len(self.entries) == 1 and 0 in self.entries

    @property
    def is_record(self) -> bool:
        """Whether the line holds data, which no line of a header does."""
        values = [entry.phrase.text for column, entry in self.entries.items() if column]
        return len(self.entries) > 1 and 2 * sum(map(wording.is_datum, values)) >= len(values)


class Divider(msgspec.Struct):
    """The horizontal rules at one height."""

    y: float
    rules: list[Rule]
    crossed: set[int]  # The columns that they close.


class Row(msgspec.Struct):
    top: float
    tiers: list[Tier]
    divider: Divider | None = None  # Above the row.


def find_rows(
    text: Sequence[TextRow], columns: Columns, horizontals: Sequence[Rule], box: Box
) -> tuple[list[Row], int]:
    """Return the rows, and how many of them are the header."""
    tiers = [_tier(row, columns) for row in text]
    bands = _bands(tiers, _dividers(horizontals, columns, text), columns, box)
    header_end = _header_end(bands, len(columns))
    body = [band for band in bands if band.tiers and band.tiers[-1].middle > header_end]
    ruled = _rules_part_all_rows(body, columns)
    spacing = _row_spacing(body)
    rows: list[Row] = []
    header_count = 0
    for band in bands:
        head = [tier for tier in band.tiers if tier.middle <= header_end]
        groups = _header_groups(head, columns)
        header_count += len(groups)
        groups += _body_groups(band.tiers[len(head) :], columns, ruled, spacing)
        rows.append(Row(band.top, groups[0] if groups else [], band.divider))
        rows += [Row((a[-1].middle + b[0].middle) / 2, b) for a, b in pairwise(groups)]
    return rows, header_count


def _tier(row: TextRow, columns: Columns) -> Tier:
    entries: dict[int, Entry] = {}
    previous = None
    for phrase in row:
        first, last = columns.span_of(phrase)
        if previous and _is_one_heading(previous, phrase, first, columns):
            previous.phrase, previous.last = (
                joined(previous.phrase, phrase),
                max(last, previous.last),
            )
            continue
        if previous and first <= previous.last:
            if last > previous.last:
                first = previous.last + 1
            elif previous.first < first:
                previous.last = first - 1
            else:
                previous.phrase = joined(previous.phrase, phrase)
                continue
        previous = entries[first] = Entry(phrase, first, last)
    return Tier(entries, sum(p.center_y for p in row) / len(row), max(p.size for p in row))


def _is_one_heading(before: Entry, phrase: Phrase, column: int, columns: Columns) -> bool:
    """Whether words run on, a little apart, through a gap that a vertical rule leaves for them."""
    return (
        column > before.last
        and phrase.left - before.phrase.right < phrase.size
        and phrase.text[0].islower()
        and bool(columns.walls[before.last])
        and not columns.is_walled(before.last, phrase.center_y)
    )


def _dividers(
    horizontals: Sequence[Rule], columns: Columns, text: Sequence[TextRow]
) -> list[Divider]:
    walled = columns.ruled_share > 0.5
    middles = [row[0].center_y for row in text]
    dividers: list[Divider] = []
    for rule in horizontals:
        above = text[max(0, bisect_right(middles, rule.position) - 1)]
        if _underlines(rule, above) and (walled or not wording.is_value(above[-1].text)):
            continue
        crossed = {
            column
            for column, (left, right) in enumerate(columns.extents)
            if min(right, rule.end) - max(left, rule.start) >= MIN_COVER_SHARE * (right - left)
        }
        if not crossed:
            continue
        if dividers and rule.position - dividers[-1].y <= SAME_DIVIDER_PT:
            dividers[-1].rules.append(rule)
            dividers[-1].crossed |= crossed
        else:
            dividers.append(Divider(rule.position, [rule], crossed))
    return dividers


def _underlines(rule: Rule, row: TextRow) -> bool:
    return any(
        phrase.left - 1.5 <= rule.start
        and rule.end <= phrase.right + 0.4 * phrase.size
        and rule.position < phrase.bottom + 0.1 * phrase.size
        for phrase in row
    )


def _bands(tiers: list[Tier], dividers: list[Divider], columns: Columns, box: Box) -> list[Row]:
    """Return the strips between dividers. An empty one is a row only in a full grid."""
    bands = [Row(box.top, []), *(Row(divider.y, [], divider) for divider in dividers)]
    heights = [divider.y for divider in dividers]
    for tier in tiers:
        bands[bisect_right(heights, tier.middle)].tiers.append(tier)
    min_height = MIN_BLANK_ROW_EM * tiers[0].size
    kept: list[Row] = []
    skipped = None
    for band, bottom in zip(bands, [*heights, box.bottom], strict=True):
        walled = any(
            columns.is_walled(cut, (band.top + bottom) / 2) for cut in range(len(columns) - 1)
        )
        if band.tiers or (kept and walled and bottom - band.top >= min_height):
            if skipped and band.divider:
                band.divider.crossed |= skipped.crossed
                band.divider.rules += skipped.rules
            kept.append(band)
            skipped = None
        else:
            skipped = band.divider or skipped
    return kept


def _header_end(bands: list[Row], column_count: int) -> float:
    """Return the middle of the header's last line, or minus infinity if there is no header."""
    tiers = [tier for band in bands for tier in band.tiers]
    limit = next(
        (i for i, tier in enumerate(tiers) if tier.is_record and tier.has_stub), len(tiers)
    )
    count = 0
    for band, below in pairwise(bands):
        count += len(band.tiers)
        if count > MAX_HEADER_LINES or any(_are_records(a, b) for a, b in pairwise(tiers[:count])):
            break
        closed = below.divider.crossed if below.divider else set()
        if band.tiers and len(closed) == column_count and not _spans_over(band.tiers, below.tiers):
            return band.tiers[-1].middle
    if limit > MAX_HEADER_LINES or limit == len(tiers):
        limit = 1
        while limit < len(tiers) - 1 and _extends_header(tiers[limit - 1], tiers[limit]):
            limit += 1
    else:
        while limit > 1 and tiers[limit - 1].is_stub_only:
            limit -= 1
        stubs = [i for i in range(limit) if len(tiers[i].entries) > 1 and tiers[i].has_stub]
        breaks = [i for i in stubs[1:] if not _extends_header(tiers[i - 1], tiers[i])]
        limit = min([limit, *breaks])
    return tiers[limit - 1].middle if limit else float("-inf")


def _are_records(one: Tier, other: Tier) -> bool:
    return one.is_record and other.is_record and one.has_stub and other.has_stub


def _extends_header(above: Tier, tier: Tier) -> bool:
    if tier.is_stub_only and tier.middle - above.middle > 0.9 * tier.size:
        return False
    if all(entry.phrase.bold for entry in (*above.entries.values(), *tier.entries.values())):
        return tier.middle - above.middle < MAX_LEADING_EM * tier.size
    shared = [
        (above.entries[c], tier.entries[c]) for c in above.entries.keys() & tier.entries.keys()
    ]
    return _spans_over([above], [tier]) or (
        tier.middle - above.middle < 1.35 * tier.size
        and (
            not tier.has_stub
            or all(wording.runs_on(a.phrase.text, b.phrase.text) for a, b in shared)
        )
    )


def _spans_over(upper: Sequence[Tier], lower: Sequence[Tier]) -> bool:
    """Whether a heading in the last upper line stands over several of the first lower one."""
    return bool(lower) and not lower[0].is_record and _covers_several(upper[-1], lower)


def _covers_several(tier: Tier, below: Sequence[Tier]) -> bool:
    starts = {column for other in below for column in other.entries}
    return any(
        sum(entry.first <= column <= entry.last for column in starts) > 1
        for entry in tier.entries.values()
    )


def _header_groups(tiers: list[Tier], columns: Columns) -> list[list[Tier]]:
    """A header's lines are one row, except where a heading stands over several others."""
    groups: list[list[Tier]] = []
    for index, tier in enumerate(tiers):
        if groups and not _ends_header_row(groups[-1], tier, tiers[index:]):
            groups[-1].append(tier)
        else:
            groups.append([tier])
    return groups


def _ends_header_row(group: list[Tier], tier: Tier, rest: list[Tier]) -> bool:
    for entry in (entry for above in group for entry in above.entries.values()):
        under = [
            e for e in tier.entries.values() if e.first <= entry.last and e.last >= entry.first
        ]
        narrower = any(e.last - e.first < entry.last - entry.first for e in under)
        if narrower and _covers_several(Tier({0: entry}, 0, 0), rest):
            return True
    # A note under the headings, such as "(in millions)".
    return _covers_several(tier, group)


def _rules_part_all_rows(body: list[Row], columns: Columns) -> bool:
    if columns.ruled_share > 0.5 and len(body) > 1:
        return True
    closed = [
        band for band in body if band.divider and len(band.divider.crossed) >= len(columns) - 1
    ]
    plain = sum(sum(len(t.entries) > 1 and t.has_stub for t in band.tiers) <= 1 for band in closed)
    return len(closed) >= MIN_RULED_ROWS - 1 and 2 * plain >= len(body)


def _row_spacing(body: list[Row]) -> float | None:
    """Return the pitch that tells rows from the lines within one, where the two differ."""
    pairs = [(a, b) for band in body for a, b in pairwise(band.tiers)]
    pairs = [(a, b) for a, b in pairs if a.entries.keys() & b.entries.keys()]
    if not pairs:
        return None
    size = pairs[0][1].size
    tightest = max(size, min(b.middle - a.middle for a, b in pairs))
    limit = tightest + ROW_SPACING_EM * size
    tight = [(a, b) for a, b in pairs if b.middle - a.middle <= limit]
    if tightest > MAX_LEADING_EM * size or any(_repeats_values(a.entries, b) for a, b in tight):
        return None
    openings = [b.middle - a.middle > limit for a, b in pairs if b.has_stub and len(b.entries) > 1]
    return limit if sum(openings) >= max(1, 0.4 * len(openings)) else None


def _body_groups(
    tiers: list[Tier], columns: Columns, ruled: bool, spacing: float | None
) -> list[list[Tier]]:
    if ruled and not _holds_several_records(tiers, len(columns)):
        return _aligned_paragraphs(tiers, len(columns))
    groups: list[list[Tier]] = []
    filled: dict[int, Entry] = {}  # The latest entry in each column of the row being built.
    for tier, following in zip(tiers, [*tiers[1:], None], strict=False):
        if groups and _continues(groups[-1][-1], filled, tier, following, columns, spacing):
            groups[-1].append(tier)
            filled |= tier.entries
        else:
            groups.append([tier])
            filled = dict(tier.entries)
    return groups


def _aligned_paragraphs(tiers: list[Tier], column_count: int) -> list[list[Tier]]:
    """Divide the text between two rules where, after a blank line, every column starts afresh."""
    full = [
        index
        for index, tier in enumerate(tiers)
        if len(tier.entries) == column_count
        and not any(entry.phrase.text[0].islower() for entry in tier.entries.values())
        and (index == 0 or tier.middle - tiers[index - 1].middle > MAX_LEADING_EM * tier.size)
    ]
    starts = sorted({0, *full}) if len(full) > 1 else [0]
    return [tiers[a:b] for a, b in pairwise([*starts, len(tiers)]) if a < b]


def _holds_several_records(tiers: list[Tier], column_count: int) -> bool:
    """Whether the text between two rules is plainly more than one row."""
    full = [tier for tier in tiers if len(tier.entries) > 1]
    if len(full) < 2:
        return False
    records = [tier for tier in full if tier.is_record]
    labels = [min(tier.entries.items())[1].phrase.text for tier in records if _is_labelled(tier)]
    if len(labels) > 1 and not any(wording.runs_on(a, b) for a, b in pairwise(labels[:2])):
        return True
    if len(records) > 2 and all(len(tier.entries) > 2 for tier in records):
        return True
    complete = [tier for tier in full if len(tier.entries) >= max(2, column_count - 1)]
    return len(complete) >= max(3, 0.8 * len(tiers)) and not any(
        wording.runs_on(a.entries[column].phrase.text, entry.phrase.text)
        for a, b in pairwise(complete)
        for column, entry in b.entries.items()
        if column in a.entries
    )


def _is_labelled(tier: Tier) -> bool:
    text = next(iter(tier.entries.values())).phrase.text
    return text[0] not in "([" and (tier.has_stub or not wording.is_value(text))


def _repeats_values(filled: dict[int, Entry], tier: Tier) -> bool:
    return any(
        column in filled
        and wording.is_value(entry.phrase.text)
        and wording.is_value(filled[column].phrase.text)
        for column, entry in tier.entries.items()
    )


def _continues(
    above: Tier,
    filled: dict[int, Entry],
    tier: Tier,
    following: Tier | None,
    columns: Columns,
    spacing: float | None,
) -> bool:
    """Whether a line belongs to the row of the line above it."""
    pitch = tier.middle - above.middle
    shared = [(filled[column], entry) for column, entry in tier.entries.items() if column in filled]
    if any(
        a.phrase.paragraph is not None and a.phrase.paragraph == b.phrase.paragraph
        for a, b in shared
    ) and _one_paragraph_each(tier):
        return True
    if _repeats_values(filled, tier):
        return False
    if pitch < 0.9 * tier.size:  # Cells of one and of two lines, centred on each other.
        return True
    if tier.is_stub_only and len(filled) > 1 and _opens_label(filled.get(0), tier, following):
        return False
    if spacing is not None:
        return pitch <= spacing
    if pitch > MAX_LEADING_EM * tier.size:
        return False
    if not shared:
        stub = filled[0].phrase if len(filled) == 1 and 0 in filled else None
        return not tier.has_stub and not (stub and (stub.bold or stub.text.endswith(":")))
    worded = [wording.runs_on(a.phrase.text, b.phrase.text) for a, b in shared]
    wrapped = [_wraps(a, b, columns) for a, b in shared]
    if not tier.has_stub:
        return any(worded) or (all(wrapped) and (len(shared) < len(filled) - 1 or len(shared) == 1))
    return _stub_continues(filled, tier, following, worded, wrapped)


def _opens_label(above: Entry | None, tier: Tier, following: Tier | None) -> bool:
    """Whether a line is the first of a label that ends beside the next row's values."""
    text = tier.entries[0].phrase.text
    return (
        following is not None
        and following.has_stub
        and following.is_record
        and wording.runs_on(text, following.entries[0].phrase.text)
        and not (above and wording.runs_on(above.phrase.text, text))
    )


def _one_paragraph_each(tier: Tier) -> bool:
    """A table set with tabs is tagged as one paragraph, which then says nothing about cells."""
    return len({entry.phrase.paragraph for entry in tier.entries.values()}) == len(tier.entries)


def _stub_continues(
    filled: dict[int, Entry],
    tier: Tier,
    following: Tier | None,
    worded: list[bool],
    wrapped: list[bool],
) -> bool:
    if 0 not in filled:
        return False
    before, after = filled[0].phrase, tier.entries[0].phrase
    if (
        before.bold != after.bold
        or before.text.endswith(":")
        or (
            after.left < before.left - after.size
            and after.right < before.right - after.size
            and not worded[0]
        )
    ):
        return False
    if len(filled) == 1:  # A label whose values stand on its last line.
        return worded[0] or (wrapped[0] and not _is_section_title(before, after, following))
    if len(tier.entries) > 1:
        return len(worded) == len(tier.entries) and all(worded)
    if worded[0] or after.text[0] == "(":
        return True
    leads_on = (
        following is not None
        and following.has_stub
        and (
            wording.runs_on(after.text, following.entries[0].phrase.text)
            or following.entries[0].phrase.left > after.left + 2
        )
    )
    return wrapped[0] and not leads_on and not after.text.endswith(":")


def _is_section_title(title: Phrase, below: Phrase, following: Tier | None) -> bool:
    """A title's rows keep their indent, where a wrapped label's next row returns to the margin."""
    if title.text.isupper() or len(title.text) < MIN_WRAPPED_LABEL_CHARS:
        return True
    if below.left < title.left + 2 or following is None or not following.has_stub:
        return False
    return following.entries[0].phrase.left > below.left - 1


def _wraps(above: Entry, below: Entry, columns: Columns) -> bool:
    """Whether the first word below would not have fitted on the line above."""
    upper, lower = above.phrase, below.phrase
    if upper.bold != lower.bold or wording.is_value(upper.text):
        return False
    left, right = columns.extents[above.first][0], columns.extents[above.last][1]
    word = (
        lower.words[0].box.width
        if lower.words and not wording.is_unspaced(lower.text)
        else lower.size
    )
    indent = min(upper.left - left, right - upper.right, 2 * upper.size)
    return upper.width + max(0, indent) + word + 0.3 * upper.size > right - left
