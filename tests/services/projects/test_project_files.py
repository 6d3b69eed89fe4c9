import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_services.projects import json_text
from quire_services.projects.blueprints import learn
from quire_services.projects.fingerprint import fingerprint_of
from quire_services.projects.outline import Heading
from quire_services.projects.project import EditRecord
from tests.services.projects.support import (
    BLUEPRINTS,
    DNA,
    REGISTRY,
    USER,
    create,
    entries,
    read,
    write,
)

WRITERS = {
    REGISTRY: lambda project: create(project, "Plan"),
    DNA: lambda project: project.dna.save_memory("British spelling"),
    BLUEPRINTS: lambda project: project.blueprints.save("b", learn(entries("# A")), "a.md", None),
    USER: lambda project: project.dna.load(),
}


def assert_refused(project, root, name, data, expected):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_bytes(data)

    with pytest.raises(QuireError) as refusal:
        WRITERS[name](project)

    assert f"{root / name}, line {expected}" in refusal.value.message
    assert (root / name).read_bytes() == data
    assert not list(root.rglob("*.docx"))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "1: the file is empty"),
        (b'{\n"a": {\n', "3: the file ends too early"),
        (b'{\n"a": {},\n\n}', "2: a comma stands before a closing bracket"),
        (b'{\n"a": {}\n"b": {}}', "3: Expecting ',' delimiter"),
        (b'{\n"a": "C:\\Users"}', "2: Invalid \\escape"),
        (b'{"a": {"b": 1,\n"b": 2}}', '2: the key "b" is given twice'),
        (b'{"a": [1,\n1e999]}', "2: the value is not a finite number"),
        (b'{\n\n"a": "caf\xe9"}', "3: the text is not UTF-8"),
        (b"{\n// mine\n}", "2: JSON allows no comments"),
        (b"\n[]", "2: Expected `object`, got `array`"),
        pytest.param(b"[" * 100_000, "1: a value is nested too deeply", id="deep"),
    ],
)
def test_a_damaged_file_is_named_with_its_line_and_left_alone(project, root, name, data, expected):
    assert_refused(project, root, name, data, expected)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            REGISTRY,
            '{"documents": [\n{"filePath": "a"},\n{"filePath": "b",\n"tags": "x"}]}',
            "4: Expected `array | null`, got `str` at documents[1].tags",
        ),
        (REGISTRY, '{"documents": [\n{"filepath": "a"}]}', "2: Object missing required field"),
        (DNA, '{"memories": {\n"a": {"text": ""},\n"b.c": {\n"text": 5}}}', "4: Expected `str`"),
        (DNA, '{"usage": {"styles": {"a": 1,\n"b": "2"}}}', "2: Expected `int`"),
        (
            BLUEPRINTS,
            '{"a": {"sections": []},\n"b": {"sections": [\n{"pattern": "x"}]}}',
            "3: A section needs a `heading`",
        ),
    ],
)
def test_a_mistyped_value_is_named_with_its_line(project, root, name, text, expected):
    assert_refused(project, root, name, text.encode(), expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_reads_the_same(project, root, encoding):
    (root / USER).write_bytes('{\r\n"header": {"enabled": true, "text": "Café"}}'.encode(encoding))

    assert project.dna.load().header.text == "Café"


def test_a_project_file_that_links_out_of_the_roots_is_not_read(project, root):
    write(root.parent, "private.json", {"header": {"enabled": True, "text": "private"}})
    (root / USER).symlink_to(root.parent / "private.json")

    with pytest.raises(QuireError, match=r"document-user\.json.*--allow-root"):
        project.dna.load()


def mark_every_object(node, skip):
    """Add an unknown key to each object, except those under `skip`, whose keys are names."""
    children = node.items() if isinstance(node, dict) else enumerate(node)
    marked = 0
    for key, child in list(children):
        if isinstance(child, dict | list):
            marked += mark_every_object(child, skip)
        if isinstance(child, dict) and key not in skip:
            child["mine"] = "kept \ud83d"
            marked += 1
    return marked


def test_unknown_keys_survive_at_every_depth(project, root):
    def work(title):
        project.reads.remember(source, "summary")
        create(project, title, prevent_duplicates=False)
        project.reads.remember(source, "summary")
        project.record_edit(memo, EditRecord(tags=["x"], take_reads=True))
        project.watchlist.watch(memo, None, fingerprint_of(entries("text")))
        project.dna.initialize(company_name=title)
        project.dna.save_memory(title, key="note")
        for _ in range(3):
            project.dna.record_usage(category=None, preset="legal", headings=[Heading(1, "A")])
        project.dna.evolve(threshold=1, apply=True)

    source, memo = create(project, "Source").path, create(project, "Memo").path
    work("One")
    names = ("memories", "categories", "styles", "overrides", "correlations")
    counts = {}
    for name in (REGISTRY, DNA, BLUEPRINTS):
        tree = read(root, name)
        counts[name] = mark_every_object(tree if name == BLUEPRINTS else {"": tree}, names)
        write(root, name, tree)

    work("Two")

    assert {name: json.dumps(read(root, name)).count("kept \\ud83d") for name in counts} == counts


TREES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda values: st.lists(values | st.text()) | st.dictionaries(st.text(), values),
    max_leaves=8,
)


@given(TREES)
def test_what_is_written_reads_back_and_its_lines_are_found(value):
    tree = {"before": value, "wanted": [value, "needle-7f3a"]}
    text = json_text.serialize(tree).decode()

    assert json_text.parse(text) == tree
    assert "needle-7f3a" in text.split("\n")[json_text.line_of(text, ["wanted", 1]) - 1]
