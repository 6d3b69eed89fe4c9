import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_services.projects.categories import classify
from quire_services.projects.format_advice import advise
from quire_services.projects.placement import NewDocument, refuse_generic_title, slug
from tests.services.projects.support import create


@pytest.mark.parametrize(
    ("text", "category", "confidence"),
    [
        ("Vendor NDA and renewal", "contracts", "high"),
        ("Non-Disclosure terms", "contracts", "medium"),
        ("Orders API guide", "technical", "medium"),
        ("Rapid terminal therapy", "misc", "low"),
        ("Client report", "contracts", "medium"),
        ("budget budget budget", "business", "high"),
    ],
)
def test_classification_counts_whole_words_and_ties_go_to_the_first(text, category, confidence):
    found = classify(text)

    assert (found.category, found.confidence) == (category, confidence)


@pytest.mark.parametrize(
    ("title", "options", "expected"),
    [
        ("Garden Plan!", {}, "docs/garden-plan.docx"),
        ("Garden Plan", {"enforce_docs_folder": False}, "output/garden-plan.docx"),
        ("Offsite Minutes", {}, "docs/meetings/offsite-minutes.docx"),
        ("Garden", {"category": "hobbies"}, "docs/documents/garden.docx"),
        ("Garden", {"category": "../../x"}, "docs/documents/garden.docx"),
        ("Budget", {"category": "misc"}, "docs/budget.docx"),
        ("Budget", {"output_path": "docs/business/q3/b.txt"}, "docs/business/q3/b.docx"),
        ("Budget", {"output_path": "docs/business-old/b"}, "docs/business-old/b.docx"),
        ("Budget", {"output_path": "a/b", "enforce_docs_folder": False}, "a/b.docx"),
        ("Budget", {"output_path": "a/b", "enforce_docs_folder": True}, "docs/business/b.docx"),
        ("Garden", {"output_path": "a/b", "enforce_docs_folder": True}, "docs/b.docx"),
        ("Garden", {"output_path": "a/b", "category": "legal"}, "docs/legal/b.docx"),
        ("Garden", {"output_path": "notes/plan.v2"}, "notes/plan.v2.docx"),
        ("Garden", {"output_path": "./plan"}, "plan.docx"),
        ("Garden", {"output_path": "plan"}, "docs/plan.docx"),
        ("Garden", {"output_path": "docs/deep/plan.DOCX"}, "docs/deep/plan.DOCX"),
        ("Garden", {"output_path": "docs/deep/"}, "docs/deep/garden.docx"),
        ("Garden", {"output_path": ".", "enforce_docs_folder": False}, "garden.docx"),
        ("Годовой отчёт", {}, "docs/годовой-отчёт.docx"),
        ("वार्षिक योजना", {}, "docs/वार्षिक-योजना.docx"),
        ("CON", {}, "docs/con-document.docx"),
        ("???", {}, "docs/document.docx"),
    ],
)
def test_placement(project, root, title, options, expected):
    placement = project.place(NewDocument(title=title, extension=".docx", **options))

    assert placement.path == root / expected
    assert not any(root.iterdir())


@given(st.text(max_size=300))
def test_a_slug_is_one_short_file_name(title):
    name = slug(title)

    assert 0 < len(name) <= 80 and len(name.encode()) <= 240
    assert not set(name) & set('/\\.:*?"<>| \0')


@pytest.mark.parametrize("title", ["", "  ", "Untitled", " NEW  Document "])
def test_generic_titles_are_refused(title):
    with pytest.raises(QuireError) as refusal:
        refuse_generic_title(title)
    assert refusal.value.code == "GENERIC_TITLE"


def test_a_path_outside_the_roots_is_refused_even_if_a_category_would_move_it(project):
    with pytest.raises(QuireError, match="--allow-root"):
        create(project, "Budget", output_path="../budget.docx")


def test_a_docs_folder_that_leads_out_of_the_roots_is_not_followed(project, root):
    outside = root.parent / "outside"
    outside.mkdir()
    (root / "docs").symlink_to(outside)

    with pytest.raises(QuireError, match="--allow-root"):
        create(project, "Budget")
    assert not any(outside.iterdir())


def test_a_taken_name_gets_a_number_unless_overwriting_is_asked_for(project):
    first, second, third = (create(project, "Notes", bytes([n]), extension=".md") for n in range(3))
    again = create(
        project,
        "Notes",
        b"new",
        extension=".md",
        prevent_duplicates=False,
        output_path="docs/notes.md",
    )

    assert [s.path.name for s in (first, second, third)] == ["notes.md", "notes_1.md", "notes_2.md"]
    assert [saved.duplicate_prevented for saved in (first, second, again)] == [False, True, False]
    assert (first.path.read_bytes(), second.path.read_bytes()) == (b"new", b"\1")
    assert again.entry.id == first.entry.id


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"output_path": "notes.md"},
        {"output_path": "docs/"},
        {"output_path": "docs/notes"},
        {"output_path": "docs/notes.txt"},
        {"output_path": "B/notes.md", "enforce_docs_folder": True},
    ],
)
def test_a_file_that_was_not_named_exactly_is_never_overwritten(project, root, options):
    first = create(project, "Notes", b"first", extension=".md")

    second = create(
        project, "Notes", b"second", extension=".md", prevent_duplicates=False, **options
    )

    assert (first.path.read_bytes(), second.path) == (b"first", root / "docs/notes_1.md")


@pytest.mark.parametrize(
    ("query", "content", "expected"),
    [
        ("a README for the board report", "", ("markdown", "high", "explanatory")),
        ("make a Word document", "see notes.md", ("docx", "high", "formal")),
        ("make a PDF of this", "", ("docx", "high", "formal")),
        ("sum up this PDF", "", ("markdown", "low", "concise")),
        ("a spreadsheet", "", ("excel", "high", "scientific")),
        ("a memo for the board", "", ("docx", "medium", "formal")),
        ("revenue forecast with totals", "", ("excel", "high", "scientific")),
        ("a 500 word poem, an excellent one", "", ("markdown", "low", "concise")),
    ],
)
def test_format_advice(query, content, expected):
    advice = advise(query, content=content)

    assert (advice.format, advice.confidence, advice.doc_type) == expected
