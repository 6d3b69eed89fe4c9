"""Where a table's header ends, and how many rows its lines make."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf

from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.columns import Columns
from quire_worker.formats.pdf.tables.tiers import MAX_LEADING_EM, Row, Tier

MAX_HEADER_LINES = 9


def find_header_end(bands: list[Row], columns: Columns) -> float:
    """Return the middle of the header's last line, or minus infinity if there is no header."""
    tiers = [tier for band in bands for tier in band.tiers]
    limit = next(
        (i for i, tier in enumerate(tiers) if tier.is_record and tier.has_stub), len(tiers)
    )
    count = 0
    for band, below in pairwise(bands):
        count += len(band.tiers)
        if (
            count > MAX_HEADER_LINES
            or any(map(_is_all_data, tiers[1:count]))
            or any(_are_records(a, b) for a, b in pairwise(tiers[:count]))
        ):
            break
        closed = below.divider.crossed if below.divider else set()
        if band.tiers and len(closed) == len(columns) and not _spans_over(band.tiers, below.tiers):
            return _without_group_label(band.tiers)[-1].middle
    if (
        columns.ruled_share > 0.5
        and len(bands) > 1
        and len(bands[0].tiers) > MAX_HEADER_LINES < limit
    ):
        return -inf  # A tall first row of text, as where a table runs on from a page before.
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
    return tiers[limit - 1].middle if limit else -inf


def _without_group_label(tiers: list[Tier]) -> list[Tier]:
    """A label well below the headings names the first group of rows, wherever the rule is."""
    last = tiers[-1]
    is_apart = len(tiers) > 1 and last.middle - tiers[-2].middle > MAX_LEADING_EM * last.size
    return tiers[:-1] if is_apart and last.is_stub_only and len(tiers[-2].entries) > 1 else tiers


def header_groups(tiers: list[Tier]) -> list[list[Tier]]:
    """A header's lines are one row, except where a heading stands over several others."""
    for upper, lower in pairwise(tiers):
        _spread_over_pairs(upper, lower)
    groups: list[list[Tier]] = []
    for index, tier in enumerate(tiers):
        if groups and not _ends_header_row(groups[-1], tier, tiers[index:]):
            groups[-1].append(tier)
        else:
            groups.append([tier])
    return groups


def _spread_over_pairs(upper: Tier, lower: Tier) -> None:
    """A heading may lie in one column and still be centred over two."""
    for left, right in pairwise(lower.entries.values()):
        over = [
            it for it in upper.entries.values() if it.first <= right.last and it.last >= left.first
        ]
        if len(over) == 1 and 0 < left.first == right.last - 1 and over[0].first == over[0].last:
            heading, own = over[0].phrase, left if over[0].first <= left.last else right
            off_pair = abs(heading.center_x - (left.phrase.left + right.phrase.right) / 2)
            is_flush = (
                min(abs(heading.left - own.phrase.left), abs(heading.right - own.phrase.right)) < 1
            )
            if (
                off_pair < 0.5 * heading.size < abs(heading.center_x - own.phrase.center_x)
                and not is_flush
            ):
                over[0].first, over[0].last = left.first, right.last


def _is_all_data(tier: Tier) -> bool:
    return tier.has_stub and tier.is_record and wording.is_amount(tier.entries[0].phrase.text)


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
