import math

import pytest

from quire_model.elements import Block, Cell, Table
from quire_model.parts import Heading, Info, Metadata
from quire_services.search.element_search import MAX_MERGED, SNIPPET_CHARS, ElementIndex
from tests.support.parts import page as page_of


def index_of(*pages, **info):
    built = [
        page_of(
            number,
            tuple(Block(text=it) if isinstance(it, str) else it for it in elements),
        )
        for number, elements in enumerate(pages, 1)
    ]
    return ElementIndex(Info(part_count=len(pages), **info), iter(built))


def ids(hits):
    return [[unit.id for unit in hit.units] for hit in hits]


def test_the_score_is_bm25():
    [hit] = index_of(["ferry ferry port"], ["harbour"]).search("ferry")

    rarity = math.log(1 + (2 - 1 + 0.5) / (1 + 0.5))
    assert hit.score == pytest.approx(rarity * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2)), 1e-5)


def test_equal_scores_go_by_page_and_reading_order():
    hits = index_of(["ferry a", "x", "y", "ferry b"], ["ferry c"]).search("ferry")

    assert ids(hits) == [["block:1:1"], ["block:1:4"], ["block:2:1"]]


def test_neighbours_merge_within_a_page_only():
    merged, single = index_of(["x", "ferry", "ferry"], ["ferry"]).search("ferry")

    assert ids([merged, single]) == [["block:1:2", "block:1:3"], ["block:2:1"]]
    assert merged.score == pytest.approx(1.1 * single.score, 1e-4)


def test_a_page_of_matches_does_not_become_one_hit():
    hits = index_of([f"ferry {n}" for n in range(MAX_MERGED + 1)]).search("ferry")

    assert sorted(map(len, ids(hits))) == [1, MAX_MERGED]


def test_metadata_and_top_level_bookmarks_are_indexed():
    outline = (
        Heading(title="Ports", level=1, part=1),
        Heading(title="Ferry", level=2, part=1),
        Heading(title="Ferry", level=1, part=2),
    )
    hits = index_of(["x"], ["y"], metadata=Metadata(title="Ferry"), outline=outline).search("ferry")

    assert [(it.units[0].id, it.units[0].page, it.units[0].reading_order) for it in hits] == [
        ("metadata:document", 1, -2),
        ("outline:2", 2, -1),
    ]
    assert [hit.snippet for hit in hits] == ["Ferry", "Ferry"]


def test_hidden_text_and_running_headers_are_not_found():
    page = [Block(text="ferry", layer="hidden"), Block(text="ferry", layer="header"), "port"]

    assert not index_of(page).search("ferry")


def test_filters_choose_pages_and_types():
    table = Table(cells=(Cell(1, 1, "ferry"),), row_count=1, column_count=1)
    index = index_of(["ferry", table], ["ferry"])

    assert ids(index.search("ferry", pages=[2])) == [["block:2:1"]]
    assert ids(index.search("ferry", element_types=["table"])) == [["table:1:1"]]


def test_a_snippet_surrounds_the_first_telling_match():
    [hit] = index_of(["the " * 400 + "Ferries sail " + "far " * 400]).search("the ferry walrus")

    assert "the Ferries sail far" in hit.snippet
    assert len(hit.snippet) <= SNIPPET_CHARS
    assert hit.matched_terms == ("ferry", "the")


def test_a_snippet_includes_the_neighbours():
    [hit] = index_of(["far", "before", "ferry", "after", "far"]).search("ferry")

    assert hit.snippet == "before ferry after"


def test_equal_snippets_on_a_page_collapse():
    page = ["a", "ferry", "b", "a", "ferry", "b"]

    assert ids(index_of(page, page).search("ferry")) == [["block:1:2"], ["block:2:2"]]


def test_hybrid_sums_reciprocal_ranks():
    index = index_of(["ferry"], ["boat"], ["tax"])
    cosines = [0.5, 0.9, 0.0]

    hybrid = index.search("ferry", strategy="hybrid", cosines=cosines)
    semantic = index.search("ferry", strategy="semantic", cosines=cosines)

    assert [hit.score for hit in hybrid] == pytest.approx([1 / 61 + 1 / 62, 1 / 61], abs=1e-6)
    assert [(hit.units[0].page, hit.score) for hit in semantic] == [(2, 0.9), (1, 0.5)]
