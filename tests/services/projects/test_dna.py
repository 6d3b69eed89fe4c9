import pytest

from quire_model.errors import QuireError
from quire_model.writing import RunningText
from quire_services.projects.outline import Heading
from quire_services.projects.styling import Dna, choose_style
from tests.services.projects.support import BLUEPRINTS, DNA, USER, read, write

STATUS = [Heading(1, "Summary"), Heading(2, "Progress"), Heading(1, "Next steps")]


def use(project, times, category="business", preset="legal", headings=(), overrides=()):
    for _ in range(times):
        project.dna.record_usage(
            category=category, preset=preset, headings=headings, overrides=overrides
        )


def test_without_files_nothing_applies_and_nothing_is_counted(project, root):
    use(project, 1)

    assert project.dna.load() == Dna()
    assert not any(root.iterdir())


def test_levels_merge_key_by_key(project, root):
    write(root, DNA, {"defaults": {"stylePreset": "legal"}, "header": {"text": "Acme"}})
    write(root, USER, {"header": {"enabled": True}, "footer": {"alignment": "left"}})

    assert project.dna.load() == Dna(
        present=True,
        preset="legal",
        header=RunningText(text="Acme", alignment="right"),
        footer=RunningText(text="Page {current} of {total}", alignment="left"),
    )


def test_invalid_values_and_misspelled_keys_only_warn(project, root):
    (root / USER).write_text(
        '{"defaults": {"stylePreset": "fancy"},\n"header": {"enabled": "no", "text": "x"},\n'
        '"fotter": {},\n"company": []}',
        encoding="utf-8",
    )

    dna = project.dna.load()

    assert (dna.preset, dna.header) == ("professional", None)
    assert sorted(warning.split(" ")[2:4] for warning in dna.warnings) == [
        ["1:", "defaults.stylePreset"],
        ["2:", "header.enabled"],
        ["3:", '"fotter"'],
        ["4:", "company"],
    ]


def test_init_enables_its_header_and_keeps_memories_and_usage(project):
    project.dna.save_memory("British spelling")
    use(project, 2)

    config = project.dna.initialize(company_name="Acme", preset="business")

    assert project.dna.load().header == RunningText(text="Acme", alignment="right")
    assert project.dna.load().memories == ("British spelling",)
    assert config["usage"]["totalDocs"] == 2


def test_init_does_not_write_over_a_mistyped_setting(project, root):
    write(root, DNA, {"header": "Acme Ltd"})

    with pytest.raises(QuireError, match="line 2"):
        project.dna.initialize(company_name="Acme")
    assert read(root, DNA) == {"header": "Acme Ltd"}


def test_an_empty_text_turns_a_footer_off(project):
    project.dna.initialize(footer_text="")

    assert project.dna.load().footer is None


def test_a_derived_key_never_replaces_another_memory(project):
    save = project.dna.save_memory

    assert save("Always use 1-inch margins for contracts") == ("1inch-margins-contracts", 1)
    assert save("Always use 1-inch margins for contracts") == ("1inch-margins-contracts", 1)
    assert save("Never use 1-inch margins for contracts") == ("1inch-margins-contracts-2", 2)
    assert project.dna.delete_memory("1inch-margins-contracts") == (True, 1)
    assert project.dna.delete_memory("1inch-margins-contracts") == (False, 1)


@pytest.mark.parametrize(
    ("explicit", "tags", "category", "dna_preset", "expected"),
    [
        ("casual", ["api"], "legal", "business", "casual"),
        ("fancy", [], "legal", None, "minimal"),
        (None, ["unknown", "API"], "legal", None, "technical"),
        (None, ["unknown"], "contracts", None, "legal"),
        (None, ["claude-like"], "legal", None, "claude-like"),
        (None, ["api"], "legal", "business", "business"),
        (None, [], "meeting", "business", "professional"),
        (None, [], "hobbies", "business", "business"),
        (None, [], None, None, "claude-like"),
    ],
)
def test_choice_of_preset(explicit, tags, category, dna_preset, expected):
    assert choose_style(explicit, tags, category, Dna(preset=dna_preset)).preset == expected


def test_evolve_waits_for_its_threshold_then_applies_one_change_at_a_time(project, root):
    project.dna.initialize()
    use(project, 4, overrides=["header"])
    assert not project.dna.evolve(5, apply=True).ready
    use(project, 1, category=None, preset="casual")

    suggested = project.dna.evolve(5, apply=False)
    assert [(s.type, s.confidence) for s in suggested.suggestions] == [
        ("default-style", "medium"),
        ("default-category", "high"),
        ("frequent-override", "high"),
        ("category-style-affinity", "high"),
    ]
    assert suggested.applied is None
    assert project.dna.evolve(5, apply=True).applied.old_value == "professional"
    assert read(root, DNA)["defaults"] == {"stylePreset": "legal", "category": None}


def test_the_last_fifty_structures_stay(project, root):
    project.dna.initialize()
    for number in range(52):
        use(project, 1, headings=[Heading(1, str(number))])

    structures = read(root, DNA)["usage"]["structures"]
    assert [used["signature"] for used in structures] == [f"h1:{n}" for n in range(2, 52)]


def test_recurring_structures_become_blueprints_that_validate_and_keep_their_names(project, root):
    project.dna.initialize()
    other = [Heading(1, "Goal | scope"), Heading(1, "Risks"), Heading(1, "Costs")]
    use(project, 1, headings=[*STATUS[:2], Heading(1, "Next step")])
    use(project, 3, headings=STATUS)
    use(project, 3, headings=other)
    use(project, 2, headings=STATUS[:2])

    first, second = (project.dna.evolve(5, apply=False).auto_learned_blueprints for _ in "12")

    assert first == second
    assert [(b.name, b.occurrences) for b in first] == [
        ("auto-business-3h", 4),
        ("auto-business-3h-2", 3),
    ]
    assert len(read(root, BLUEPRINTS)) == 2
    assert project.blueprints.validate("auto-business-3h-2", "Plan", other, 0).valid
    assert not project.blueprints.validate("auto-business-3h", "Plan", other, 0).valid
    assert project.blueprints.best_match(STATUS).name == "auto-business-3h"
    assert project.blueprints.best_match(STATUS[:2]) is None
