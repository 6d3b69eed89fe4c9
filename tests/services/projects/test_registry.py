import re

import pytest

from quire_model.errors import QuireError
from quire_services.projects.lineage import trace
from quire_services.projects.project import EditRecord
from quire_services.projects.records import Citation
from quire_services.projects.registry import DuplicateTitle
from tests.services.projects.support import REGISTRY, create, read, write


def titles(project, **filters):
    return [entry["title"] for entry in project.registry().search(**filters)]


def test_a_new_entry_has_the_stored_shape(project, root):
    saved = create(project, "Budget", tags=("q3",), description="Costs")

    registry = read(root, REGISTRY)
    (entry,) = registry["documents"]
    assert re.fullmatch(r"doc_\d{13}_[0-9a-z]{9}", entry.pop("id"))
    for time in (entry.pop("createdAt"), entry.pop("updatedAt"), registry["lastUpdated"]):
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", time)
    assert entry == {
        "title": "Budget",
        "filePath": str(saved.path),
        "category": "business",
        "tags": ["q3"],
        "description": "Costs",
    }
    assert registry["version"] == 1


def test_a_title_inside_other_titles_is_no_duplicate_and_deletes_nothing(project):
    names = ["Budget 2025", "Travel Budget", "Budget Review", "Budget"]

    assert all(saved.path.exists() for saved in [create(project, name) for name in names])
    assert titles(project) == names


def test_an_equal_title_is_refused(project):
    first = create(project, "Café Plan")

    with pytest.raises(DuplicateTitle) as refusal:
        create(project, " CAFE\u0301_plan")
    assert (refusal.value.details["existingPath"], "tooManyVersions" in refusal.value.details) == (
        str(first.path),
        False,
    )
    assert len(titles(project)) == 1


def test_a_document_may_have_one_pdf_of_the_same_title(project):
    create(project, "Plan", extension=".pdf")
    create(project, "Plan")

    with pytest.raises(DuplicateTitle, match=r"plan\.pdf\. Pass preventDuplicates: false"):
        create(project, "Plan", extension=".pdf")
    assert titles(project) == ["Plan", "Plan"]


def test_three_namesakes_are_too_many_versions(project):
    for _ in range(3):
        create(project, "Plan", extension=".md")

    with pytest.raises(DuplicateTitle) as refusal:
        create(project, "Plan")
    assert refusal.value.details["tooManyVersions"]


def test_an_entry_whose_file_is_away_is_kept_and_is_no_duplicate(project, root):
    away = {"title": "Plan", "category": "misc", "filePath": str(root / "drive" / "plan.docx")}
    write(root, REGISTRY, {"documents": [away]})

    create(project, "Plan")

    assert read(root, REGISTRY)["documents"][0] == away
    assert titles(project) == ["Plan", "Plan"]


def test_a_deleted_document_written_under_another_name_keeps_its_entry(project):
    first = create(project, "Plan")
    first.path.unlink()

    assert create(project, "Plan", output_path="other").entry.id == first.entry.id


def test_a_workbook_does_not_take_the_entry_of_a_memo_of_the_same_title(project):
    create(project, "Budget")
    create(project, "Budget", extension=".xlsx")

    assert titles(project) == ["Budget", "Budget"]


def test_an_edit_keeps_title_category_and_tags_unless_they_are_given(project):
    saved = create(project, "Budget", tags=("q3",))

    kept = project.record_edit(saved.path, EditRecord()).entry
    changed = project.record_edit(saved.path, EditRecord(category="Legal", tags=["q4"])).entry

    assert (kept.title, kept.category, kept.tags) == ("Budget", "business", ("q3",))
    assert (changed.title, changed.category, changed.tags) == ("Budget", "legal", ("q4",))


def test_an_entry_is_found_by_a_relative_stored_path(project, root):
    write(root, REGISTRY, {"documents": [{"title": "Plan", "filePath": "docs/../plan.docx"}]})

    assert project.entry_for(root / "plan.docx").title == "Plan"
    assert project.entry_for(root / "docs" / "plan.docx") is None


def test_all_filters_must_hold(project):
    create(project, "Q3 Budget", tags=("q3", "money"))
    create(project, "Q4 Budget", tags=("q4",))
    create(project, "Q3 Minutes", tags=("q3",))

    assert titles(project, category="business") == ["Q3 Budget", "Q4 Budget"]
    assert titles(project, tags=["money", "q4"]) == ["Q3 Budget", "Q4 Budget"]
    assert titles(project, category="business", title="q3") == ["Q3 Budget"]


def test_reads_become_the_sources_of_the_next_document_only(project, root):
    first = create(project, "One")
    project.reads.remember(first.path, "summary")
    project.reads.remember(root / "in.pdf", "indepth")
    with pytest.raises(DuplicateTitle):
        create(project, "One")
    second, third = create(project, "Two"), create(project, "Three")

    family = trace(project.registry(), second.path, 3)
    assert [(node.title, node.tool) for node in family.upstream] == [
        ("One", "get-doc-summary"),
        ("(external)", "get-doc-indepth"),
    ]
    assert [node.title for node in trace(project.registry(), first.path, 3).downstream] == ["Two"]
    assert third.sources == ()


def test_lineage_stops_at_its_depth_and_cuts_cycles(project):
    paths = []
    for title in "ABC":
        paths.append(create(project, title).path)
        project.reads.remember(paths[-1], "summary")
    project.reads.remember(paths[0], "summary")
    assert project.record_edit(paths[0], EditRecord(take_reads=True)).sources == (str(paths[2]),)

    def chain(depth):
        nodes, found = trace(project.registry(), paths[2], depth).upstream, ""
        while nodes:
            found, nodes = found + nodes[0].title, nodes[0].upstream
        return found

    assert (chain(1), chain(2), chain(40)) == ("B", "BA", "BAC")


def test_an_unregistered_document_has_no_lineage(project, root):
    with pytest.raises(QuireError, match="not in the registry"):
        trace(project.registry(), root / "a.docx", 3)


def test_citations_accumulate_until_the_body_is_replaced(project, root):
    def cite(quote):
        return [Citation(key="a", quote=quote, file_path=str(root / "source.pdf"))]

    path = create(project, "Memo", citations=cite("one")).path
    appended = project.record_edit(path, EditRecord(citations=cite("two"))).entry
    replaced = project.record_edit(
        path, EditRecord(citations=cite("three"), replaces_body=True)
    ).entry

    assert [citation.quote for citation in appended.lineage.citations] == ["one", "two"]
    assert [citation.quote for citation in replaced.lineage.citations] == ["three"]
    assert [source.tool for source in replaced.lineage.sources] == ["citation"]


def test_changes_that_were_not_saved_are_not_seen_later(project):
    path = create(project, "Plan").path

    project.registry().register(path, "Renamed", None, None)

    assert titles(project) == ["Plan"]
