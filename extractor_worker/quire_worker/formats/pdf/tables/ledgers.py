"""The rows of a statement, whose entries run over several lines and give each amount once."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf

from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.tiers import MAX_LEADING_EM, Tier

MIN_ENTRIES = 3
MIN_DATED_SHARE = 0.6  # Of the texts in the first column.


def is_ledger(tiers: Sequence[Tier]) -> bool:
    dated = sum(map(_is_dated, tiers))
    return (
        dated >= max(2, MIN_DATED_SHARE * sum(tier.has_stub for tier in tiers))
        and sum(map(_has_money, tiers)) >= MIN_ENTRIES
        and (any(map(_is_text, tiers)) or amounts_close(tiers))
        and not _is_centred(tiers)
    )


def ledger_groups(tiers: list[Tier], closes: bool) -> list[list[Tier]]:
    groups: list[list[Tier]] = []
    for tier in tiers:
        if groups and _goes_on(groups[-1], tier, closes):
            groups[-1].append(tier)
        else:
            groups.append([tier])
    return groups


def _goes_on(group: list[Tier], tier: Tier, closes: bool) -> bool:
    above, is_paid = group[-1], any(map(_has_money, group))
    if tier.middle - above.middle > MAX_LEADING_EM * tier.size or (
        above.is_stub_only and not _is_dated(above)
    ):
        return False
    if tier.has_stub:  # Only a date's second line goes on.
        is_second_line = (
            _is_dated(group[0]) and len(group) == 1 and tier.entries[0].phrase.text.isdecimal()
        )
        return is_second_line and not _has_money(tier)
    return not is_paid or not (closes or _has_money(tier))


def amounts_close(tiers: Sequence[Tier]) -> bool:
    """Tell whether amounts stand on an entry's last line, and not beside its date."""
    dated = [tier for tier in tiers if _is_dated(tier) and len(tier.entries) > 1]
    return 4 * sum(not _has_money(tier) for tier in dated) > len(dated)


def _is_centred(tiers: Sequence[Tier]) -> bool:
    """Dates that stand in the middle or at the foot of their entries have text before them."""
    first = next(at for at, tier in enumerate(tiers) if _is_dated(tier))
    if first and _is_text(tiers[first - 1]):
        return True
    steps = [(a, b, b.middle - a.middle) for a, b in pairwise(tiers)]
    above = [step for a, b, step in steps if _is_text(a) and _is_dated(b)]
    below = [step for a, b, step in steps if _is_dated(a) and _is_text(b)]
    is_between_lines = any(
        step < 0.9 * a.size for a, b, step in steps if _is_text(a) and _is_dated(b)
    )
    return is_between_lines or (bool(above) and min(above) < min(below, default=inf) - 0.5)


def _is_text(tier: Tier) -> bool:
    return not tier.has_stub and not _has_money(tier)


def _is_dated(tier: Tier) -> bool:
    return tier.has_stub and wording.is_date(tier.entries[0].phrase.text)


def _has_money(tier: Tier) -> bool:
    return any(column and wording.is_money(it.phrase.text) for column, it in tier.entries.items())
