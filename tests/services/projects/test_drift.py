import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.elements import Block
from quire_model.marks import Mark
from quire_services.projects.drift import check
from quire_services.projects.fingerprint import fingerprint_of
from quire_services.projects.records import Fingerprint, Watch
from tests.services.projects.support import entries

FILLER = " ".join(f"word{number}" for number in range(100))
TABLE = [["Tier", "Days"], ["Gold", "45"]]
PLAN = ["# Goal", FILLER, "## Steps", "Dig the beds.", TABLE, "# Risks", "Frost."]


def drift(before, after):
    watch = Watch(file_path="a", fingerprint=fingerprint_of(entries(*before)))
    return check(watch, entries(*after))


def old_drift(lines, document, total=None):
    baseline = Fingerprint(paragraphs=tuple(lines), total_paragraph_count=total or len(lines))
    return check(Watch(file_path="a", fingerprint=baseline), document)


def kinds(report):
    return {change.type: change.severity for change in report.changes}


def diff(report):
    return next(change.diff for change in report.changes if change.type == "paragraph-diff")


def test_only_real_headings_are_in_the_tree():
    tree = fingerprint_of(entries(*PLAN)).heading_tree

    assert [(h.text, h.level) for h in tree] == [("Goal", 1), ("Steps", 2), ("Risks", 1)]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (PLAN, {}),
        ([*PLAN, "Slugs."], {"paragraph-diff": "low"}),
        (["# Aim", *PLAN], {"sections-added": "medium", "paragraph-diff": "low"}),
        (PLAN[:-2], {"sections-removed": "medium", "paragraph-diff": "low"}),
        ([*PLAN[:2], "# Steps", *PLAN[3:]], {"heading-level-changes": "medium"}),
        ([*PLAN[5:], *PLAN[:5]], {"heading-reorder": "medium", "paragraph-diff": "low"}),
        ([*PLAN, TABLE], {"table-count": "medium", "paragraph-diff": "low"}),
        ([*PLAN, "Budget."], {"category-shift": "high", "paragraph-diff": "low"}),
        ([*PLAN, *["Frost."] * 20], {"word-count": "medium", "paragraph-diff": "high"}),
        ([*PLAN, Block(text="unseen", layer="hidden")], {}),
        ([*PLAN, Block(text="Draft", layer="header")], {"paragraph-diff": "low"}),
        ([*PLAN[:-1], Block(text="No Frost.", marks=(Mark("deleted", 0, 3),))], {}),
    ],
)
def test_each_kind_of_change(after, expected):
    report = drift(PLAN, after)

    assert kinds(report) == expected
    assert report.has_drift == bool(expected)


def test_a_level_change_has_the_stored_shape():
    (change,) = msgspec.to_builtins(drift(["# A"], ["## A"]).changes)

    assert change["headingChanges"][0] == {
        "type": "level-change",
        "heading": "A",
        "from": 1,
        "to": 2,
    }


def test_as_many_other_words_are_not_similar():
    report = drift(["one two three four"], ["five six seven eight"])

    assert (report.similarity, report.severity) == (0, "high")


def test_similarity_of_large_vocabularies_is_close():
    words = [f"w{number}" for number in range(15_000)]

    report = drift([" ".join(words[:10_000])], [" ".join(words[5_000:])])

    assert report.similarity == pytest.approx(1 / 3, abs=0.05)


def test_a_change_past_the_kept_paragraphs_is_found():
    lines = [f"Line {number}" for number in range(700)]

    report = drift(lines, [*lines[:650], "Changed", *lines[651:]])

    assert diff(report) == ["- (paragraph 651 of the baseline)", "+ Changed"]


def test_the_diff_of_a_long_paragraph_shows_what_changed():
    removed, added = diff(drift([f"{FILLER} was 480 million."], [f"{FILLER} was 430 million."]))

    assert removed.endswith("was 480 million.") and added.endswith("was 430 million.")


LINES = st.lists(st.sampled_from(["a", "b", "a b", "# a", "## a", "# b"]), max_size=6)


@given(LINES, LINES)
def test_there_is_drift_whenever_the_text_differs(before, after):
    def text(lines):
        return [line.lstrip("# ") for line in lines]

    report = drift(before, after)

    assert report.has_drift or text(before) == text(after)
    assert not report.has_drift or before != after


def test_an_old_baseline_of_cells_matches_rows_and_ignores_what_its_reader_lost():
    document = entries("# Terms", TABLE, Block(text="Acme", layer="header"))

    assert old_drift(["Terms", "Tier", "Days", "Gold", "45"], document).severity == "none"


def test_an_old_baseline_of_printed_lines_matches_paragraphs():
    lines = [
        "Page 1",
        "Invoices are pay-",
        "able in forty-",
        "five days.",
        "• Send",
        "-- 1 of 1 --",
    ]
    footer = Block(text="Page 1", layer="footer")
    document = entries("Invoices are payable in forty-five days.", "Send", footer, paged=True)

    assert old_drift(lines, document).severity == "none"


@pytest.mark.parametrize("days", ["46", "450", "-45", "12.45", "4", ""])
def test_an_old_baseline_notices_one_changed_cell(days):
    document = entries([["Tier", "Days"], ["Gold", days]])

    assert old_drift(["Tier", "Days", "Gold", "45"], document).has_drift


def test_an_old_baseline_has_no_list_markers_or_footnote_marks():
    document = entries("Tiers[^1]", [["• Gold\n• Silver", "1. Pay"]])

    assert not old_drift(["Tiers", "Gold", "Silver", "Pay"], document).has_drift


def test_an_old_baseline_notices_a_new_order():
    assert old_drift(["One", "Two"], entries("Two", "One")).has_drift


def test_a_truncated_old_baseline_says_how_far_it_reaches():
    lines = [f"Line {number}." for number in range(600)]

    same = old_drift(lines[:500], entries(*lines), total=600)
    changed = old_drift(lines[:500], entries("New", *lines), total=600)

    assert not same.has_drift and "first 500 lines" in same.note
    assert diff(changed) == ["+ New"]
