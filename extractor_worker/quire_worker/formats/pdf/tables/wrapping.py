"""Which lines of a table's body are new rows, and which only wrap from the line above."""

from itertools import pairwise

from quire_model.text import is_unspaced
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.columns import Columns
from quire_worker.formats.pdf.tables.phrases import Phrase
from quire_worker.formats.pdf.tables.tiers import MAX_LEADING_EM, Placed, Row, Tier

ROW_SPACING_EM = 0.22  # By which rows stand further apart than the lines within a cell.
MIN_RULED_ROWS = 4
MIN_WRAPPED_LABEL_CHARS = 25


def rules_part_all_rows(body: list[Row], columns: Columns) -> bool:
    # Two boxed columns of words under a header are more often two lists than many rows.
    two_lists = len(columns) == 2 and not any(t.is_record for band in body for t in band.tiers)
    if columns.ruled_share > 0.5 and (len(body) > 1 or two_lists):
        return True
    closed = [
        band for band in body if band.divider and len(band.divider.crossed) >= len(columns) - 1
    ]
    plain = sum(sum(len(t.entries) > 1 and t.has_stub for t in band.tiers) <= 1 for band in closed)
    return len(closed) >= MIN_RULED_ROWS - 1 and 2 * plain >= len(body)


def row_spacing(body: list[Row]) -> float | None:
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


def body_groups(
    tiers: list[Tier], columns: Columns, ruled: bool, spacing: float | None
) -> list[list[Tier]]:
    if ruled and not _holds_several_records(tiers, len(columns)):
        return _aligned_paragraphs(tiers, len(columns))
    groups: list[list[Tier]] = []
    filled: dict[int, Placed] = {}  # The latest entry in each column of the row being built.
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
    # A bracketed second line is a margin of error or a share, and belongs to the first.
    plain = [
        t
        for t in records
        if len(t.entries) > 2 and t.entries[max(t.entries)].phrase.text[0] not in "([±"
    ]
    if len(plain) > 1 or (len(records) > 2 and all(len(tier.entries) > 2 for tier in records)):
        return True
    complete = [tier for tier in full if len(tier.entries) >= max(2, column_count - 1)]
    return len(complete) >= max(3, 0.8 * len(tiers)) and len(complete) // 8 >= sum(
        wording.runs_on(a.entries[column].phrase.text, entry.phrase.text)
        for a, b in pairwise(complete)
        for column, entry in b.entries.items()
        if column in a.entries
    )


def _is_labelled(tier: Tier) -> bool:
    text = next(iter(tier.entries.values())).phrase.text
    return text[0] not in "([" and (tier.has_stub or not wording.is_value(text))


def _repeats_values(filled: dict[int, Placed], tier: Tier) -> bool:
    return any(
        column in filled
        and wording.is_value(entry.phrase.text)
        and wording.is_value(filled[column].phrase.text)
        for column, entry in tier.entries.items()
    )


def _continues(
    above: Tier,
    filled: dict[int, Placed],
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
    next_stub = following.entries[0].phrase if following and following.has_stub else None
    return _stub_continues(filled, tier, next_stub, worded, wrapped)


def _opens_label(above: Placed | None, tier: Tier, following: Tier | None) -> bool:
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
    filled: dict[int, Placed],
    tier: Tier,
    next_stub: Phrase | None,
    worded: list[bool],
    wrapped: list[bool],
) -> bool:
    if 0 not in filled:
        return False
    before, after = filled[0].phrase, tier.entries[0].phrase
    if (
        before.bold != after.bold
        or (after.italic and not before.italic and tier.is_stub_only and after.text[0].isupper())
        or before.text.endswith(":")
        or (
            after.left < before.left - after.size
            and after.right < before.right - after.size
            and not worded[0]
        )
    ):
        return False
    if len(filled) == 1:  # A label whose values stand on its last line.
        return worded[0] or (wrapped[0] and not _is_section_title(before, after, next_stub))
    if len(tier.entries) > 1:
        return len(worded) == len(tier.entries) and all(worded)
    next_left = next_stub.left if next_stub else before.left
    hangs = after.left > max(before.left, next_left) + 2 and not after.text.endswith(":")
    if worded[0] or hangs or after.text[0] == "(":
        return True
    leads_on = next_stub is not None and (
        wording.runs_on(after.text, next_stub.text) or next_stub.left > after.left + 2
    )
    return wrapped[0] and not leads_on and not after.text.endswith(":")


def _is_section_title(title: Phrase, below: Phrase, next_stub: Phrase | None) -> bool:
    """A title's rows keep their indent, where a wrapped label's next row returns to the margin."""
    if title.text.isupper() or len(title.text) < MIN_WRAPPED_LABEL_CHARS:
        return True
    is_indented = below.left >= title.left + 2
    return is_indented and next_stub is not None and next_stub.left > below.left - 1


def _wraps(above: Placed, below: Placed, columns: Columns) -> bool:
    """Whether the first word below would not have fitted on the line above."""
    upper, lower = above.phrase, below.phrase
    if upper.bold != lower.bold or wording.is_value(upper.text):
        return False
    left, right = columns.extents[above.first][0], columns.extents[above.last][1]
    word = lower.words[0].box.width if lower.words and not is_unspaced(lower.text) else lower.size
    indent = min(upper.left - left, right - upper.right, 2 * upper.size)
    return upper.width + max(0, indent) + word + 0.3 * upper.size > right - left
