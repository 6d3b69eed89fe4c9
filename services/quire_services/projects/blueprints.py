"""A blueprint is the sections that a kind of document must have: learning one, and checking one."""

from collections.abc import Iterable, Sequence
from typing import Literal

from quire_model.elements import Block, Table
from quire_model.errors import Code, QuireError
from quire_model.parts import Entry, current_text
from quire_model.places import BlockPlace, SheetPlace
from quire_services.projects.categories import classify, preset_for
from quire_services.projects.outline import SIMILAR, Heading, likeness, plain
from quire_services.projects.records import Shape

TITLE = "title"

Rank = Literal["title", "heading1", "heading2", "heading3"]


class Section(Shape, kw_only=True):
    """A stored section. Learned blueprints say `heading`, automatic ones `headingLevel`."""

    pattern: str
    heading: Rank | None = None
    heading_level: Rank | None = None
    required: bool = True
    has_table: bool = False
    table_shape: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if not (self.heading or self.heading_level):
            raise ValueError("A section needs a `heading`, such as heading1")

    @property
    def rank(self) -> str:
        return self.heading or self.heading_level or ""


class Blueprint(Shape, kw_only=True):
    sections: tuple[Section, ...]
    description: str | None = None
    learned_from: str | None = None
    created_at: str | None = None
    style_preset: str | None = None
    auto_learned: bool = False
    signature: str | None = None


class LearnedSection(Shape, kw_only=True):
    heading: str
    pattern: str
    required: bool = True
    has_table: bool = False
    table_shape: tuple[int, int] | None = None
    paragraph_count: int = 0
    char_count: int = 0
    has_list: bool = False
    list_item_count: int = 0
    content_ratio: float = 0


class Structure(Shape, kw_only=True):
    sections: list[LearnedSection]
    style_preset: str
    avg_paragraphs_per_section: int
    total_paragraphs: int
    total_tables: int
    total_characters: int


def learn(entries: Iterable[Entry]) -> Structure:
    body = [entry for entry in entries if entry.element.layer == "body"]
    ranks = _ranks_of_headings(body)
    if not ranks:
        raise QuireError(
            Code.NO_HEADINGS,
            "The document has no headings, so it has no structure to learn. Give its section "
            "titles heading styles, or choose another document.",
        )
    starts = list(ranks)
    sections = [
        _section(ranks[start], body[start], body[start + 1 : end])
        for start, end in zip(starts, [*starts[1:], len(body)], strict=True)
    ]
    characters = sum(section.char_count for section in sections)
    for section in sections:
        section.content_ratio = round(section.char_count / characters, 2) if characters else 0
    texts = [current_text(entry.element) for entry in body if isinstance(entry.element, Block)]
    return Structure(
        sections=sections,
        style_preset=preset_for(classify("\n".join(texts)).category) or "minimal",
        avg_paragraphs_per_section=round(sum(s.paragraph_count for s in sections) / len(sections)),
        total_paragraphs=len(texts),
        total_tables=count_tables(body),
        total_characters=characters,
    )


def heading_of(entry: Entry) -> Heading | None:
    block = entry.element
    if isinstance(block, Block) and block.heading_level and block.layer == "body":
        text = " ".join(current_text(block).split())
        return Heading(block.heading_level, text) if text else None
    return None


def count_tables(entries: Iterable[Entry]) -> int:
    return sum(isinstance(entry.element, Table) and not entry.continued for entry in entries)


def _ranks_of_headings(body: Sequence[Entry]) -> dict[int, str]:
    headings = {at: heading for at, entry in enumerate(body) if (heading := heading_of(entry))}
    titles = {at for at in headings if getattr(body[at].element, "is_title", False)}
    if headings and not titles and _opens_with_title(body, headings):
        titles = {next(iter(headings))}
    # A PDF's levels only rank type sizes, with the title first, and sheets have no real level.
    levels = [heading.level for at, heading in headings.items() if at not in titles]
    offset = min(levels) - 1 if levels and not isinstance(body[0].place, BlockPlace) else 0
    return {
        at: TITLE if at in titles else Heading(level - offset, text).rank
        for at, (level, text) in headings.items()
    }


def _opens_with_title(body: Sequence[Entry], headings: dict[int, Heading]) -> bool:
    """An unmarked first heading is the title if it outranks the rest or heads nothing itself."""
    (at, first), *others = headings.items()
    if not others or isinstance(body[at].place, SheetPlace):
        return False
    heads_nothing = at + 1 in headings and headings[at + 1].level <= first.level
    return heads_nothing or all(heading.level > first.level for _, heading in others)


def _section(rank: str, heading: Entry, content: Sequence[Entry]) -> LearnedSection:
    blocks = [entry.element for entry in content if isinstance(entry.element, Block)]
    items = sum(bool(block.list_item and not block.list_item.continuation) for block in blocks)
    shape, place = _first_table_shape(content), heading.place
    title = place.sheet if isinstance(place, SheetPlace) else current_text(heading.element)
    return LearnedSection(
        heading=rank,
        pattern=" ".join(title.split()),
        has_table=shape is not None,
        table_shape=shape,
        paragraph_count=len(blocks),
        char_count=sum(len(current_text(block)) for block in blocks),
        has_list=items > 0,
        list_item_count=items,
    )


def _first_table_shape(content: Sequence[Entry]) -> tuple[int, int] | None:
    shape = None
    for entry in content:
        if isinstance(table := entry.element, Table):
            if shape is None:
                shape = table.row_count, table.column_count
            elif entry.continued:
                shape = shape[0] + table.row_count - table.header_rows, shape[1]
            else:
                break
    return shape


class MissingSection(Shape, kw_only=True, tag="missing-section"):
    heading: str
    expected_pattern: str
    message: str


class TableExpected(Shape, kw_only=True, tag="table-expected"):
    section: str
    expected_shape: tuple[int, int] | None
    message: str


class Validation(Shape, kw_only=True):
    valid: bool
    errors: list[MissingSection]
    warnings: list[TableExpected]
    matched_sections: int
    expected_sections: int

    def summary(self) -> str:
        matched = f"{self.matched_sections} of {self.expected_sections} blueprint sections match."
        return " ".join(
            [matched, *(e.message for e in self.errors), *(w.message for w in self.warnings)]
        )


def validate(
    blueprint: Blueprint, title: str, headings: Sequence[Heading], table_count: int
) -> Validation:
    found = [_is_present(section, title, headings) for section in blueprint.sections]
    errors = [
        MissingSection(
            heading=section.rank,
            expected_pattern=section.pattern,
            message=f'Add a {section.rank} like "{section.pattern}".',
        )
        for section, present in zip(blueprint.sections, found, strict=True)
        if section.required and not present
    ]
    with_tables = [section for section in blueprint.sections if section.has_table]
    warnings = [
        TableExpected(
            section=section.pattern,
            expected_shape=section.table_shape,
            message=f'"{section.pattern}" usually has a table.',
        )
        for section in with_tables[table_count:]
    ]
    return Validation(
        valid=not errors,
        errors=errors,
        warnings=warnings,
        matched_sections=sum(found),
        expected_sections=len(found),
    )


def _is_present(section: Section, title: str, headings: Sequence[Heading]) -> bool:
    if section.rank == TITLE:
        return bool(title.strip())  # Each document has a title of its own, so any will do.
    pattern = plain(section.pattern)
    texts = (plain(heading.text) for heading in headings if heading.rank == section.rank)
    return any(
        pattern in text or text in pattern or likeness(text, pattern) > SIMILAR
        for text in filter(None, texts)
    )
