"""Which lines of text make one row: by the horizontal rules, and else by spacing and wording."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from quire_model.geometry import Box
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.columns import Columns
from quire_worker.formats.pdf.tables.header import find_header_end, header_groups
from quire_worker.formats.pdf.tables.ledgers import amounts_close, is_ledger, ledger_groups
from quire_worker.formats.pdf.tables.phrases import TextRow
from quire_worker.formats.pdf.tables.tiers import Divider, Row, Tier, tier_of
from quire_worker.formats.pdf.tables.wrapping import body_groups, row_spacing, rules_part_all_rows

SAME_DIVIDER_PT = 3.5  # A double rule, or a rule beside the edge of shading.
MIN_COVER_SHARE = 0.6  # Of a column's text width, for a rule to count as crossing that column.
MIN_BLANK_ROW_EM = 1.0


def find_rows(
    text: Sequence[TextRow], columns: Columns, horizontals: Sequence[Rule], box: Box
) -> tuple[list[Row], int]:
    """Return the rows, and how many of them are the header."""
    tiers = [tier_of(row, columns) for row in text]
    bands = _bands(tiers, _dividers(horizontals, columns, text), columns, box)
    header_end = find_header_end(bands, columns)
    body = [band for band in bands if band.tiers and band.tiers[-1].middle > header_end]
    ruled = rules_part_all_rows(body, columns)
    spacing = row_spacing(body)
    lines = [tier for tier in tiers if tier.middle > header_end]
    in_ledger = is_ledger(lines)
    closes = in_ledger and amounts_close(lines)
    rows: list[Row] = []
    header_count = 0
    for band in bands:
        head = [tier for tier in band.tiers if tier.middle <= header_end]
        groups = header_groups(head)
        header_count += len(groups)
        rest = band.tiers[len(head) :]
        groups += (
            ledger_groups(rest, closes) if in_ledger else body_groups(rest, columns, ruled, spacing)
        )
        rows.append(Row(band.top, groups[0] if groups else [], band.divider))
        rows += [Row((a[-1].middle + b[0].middle) / 2, b) for a, b in pairwise(groups)]
    for row in rows[header_count:]:
        row.is_entry = in_ledger
    return rows, header_count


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
