import msgspec
import pytest

from quire_model.elements import Block, ListItem
from quire_model.errors import QuireError
from quire_services.projects.blueprints import learn
from quire_services.projects.outline import Heading
from tests.services.projects.support import entries

HANDBOOK = entries(
    Block(text="Acme", layer="header"),
    Block(text="Supplier Handbook", role="heading", heading_level=1, is_title=True),
    "Read this first.",
    "# Payment terms",
    Block(text="Quote the order number", role="list", list_item=ListItem(ordered=False)),
    [["Tier", "Days"], ["Gold", "45"], ["Silver", "30"]],
    "# Delivery",
    "Goods arrive at dock 4.",
)


def ranks(document):
    return [section.heading for section in learn(document).sections]


def test_tables_and_lists_belong_to_the_section_that_they_stand_in():
    found = [(s.heading, s.pattern, s.table_shape, s.has_list) for s in learn(HANDBOOK).sections]

    assert found == [
        ("title", "Supplier Handbook", None, False),
        ("heading1", "Payment terms", (3, 2), True),
        ("heading1", "Delivery", None, False),
    ]


def test_a_pdf_gives_its_headings_and_not_its_lines():
    pdf = entries("# Handbook", "Intro", "## Terms", "a", "b", "### Tiers", "c", paged=True)

    assert ranks(pdf) == ["title", "heading1", "heading2"]


def test_an_unmarked_title_is_told_from_a_first_section():
    assert ranks(entries("# Plan", "# Goal", "a", "#### Risk")) == ["title", "heading1", "heading3"]
    assert ranks(entries("# Goal", "a", "# Risk")) == ["heading1", "heading1"]


def test_a_document_without_headings_is_refused():
    with pytest.raises(QuireError, match="no headings"):
        learn(entries("just text"))


def test_a_blueprint_with_a_title_validates_in_any_order_and_only_warns_of_tables(project):
    project.blueprints.save("handbook", learn(HANDBOOK), "handbook.docx", None)
    headings = [Heading(1, "2. DELIVERY and returns"), Heading(1, "Paymant term")]

    result = project.blueprints.validate("handbook", "Vendor Guide", headings, 0)

    assert (result.valid, result.matched_sections, result.expected_sections) == (True, 3, 3)
    assert [(w.section, w.expected_shape) for w in result.warnings] == [("Payment terms", (3, 2))]
    assert not project.blueprints.validate("handbook", "Vendor Guide", headings, 1).warnings


def test_a_heading_at_another_level_or_without_text_does_not_count(project):
    project.blueprints.save("handbook", learn(HANDBOOK), "handbook.docx", None)
    headings = [Heading(1, "Payment terms"), Heading(2, "Delivery"), Heading(1, " ")]

    result = msgspec.to_builtins(project.blueprints.validate("handbook", "Guide", headings, 1))

    assert [(e["type"], e["heading"], e["expectedPattern"]) for e in result["errors"]] == [
        ("missing-section", "heading1", "Delivery")
    ]


def test_an_unknown_name_lists_the_known_ones(project):
    project.blueprints.save("handbook", learn(HANDBOOK), "handbook.docx", None)

    with pytest.raises(QuireError, match="Choose among: handbook"):
        project.blueprints.validate("handbok", "Guide", [], 0)
    assert (project.blueprints.delete("handbok"), project.blueprints.delete("handbook")) == (0, 1)
