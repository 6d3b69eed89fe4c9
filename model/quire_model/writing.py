"""Jobs that write and edit documents: a specification and bytes go in, and bytes come out."""

from typing import Annotated, Literal

from msgspec import Meta

from quire_model.elements import Count, FrozenRecord, Record
from quire_model.jobs import WriterJob
from quire_model.presets import FontSize, Preset, Twips

# About 700 pages. The worker's deadline and memory are sized for it.
MAX_BODY_CHARACTERS = 2_000_000
MAX_TABLE_CELLS = 100_000
MAX_IMAGES = 200

Scalar = str | int | float | bool | None
Rows = tuple[tuple[Scalar, ...], ...]
Message = Annotated[str, Meta(max_length=2000)]
Warnings = Annotated[tuple[Message, ...], Meta(max_length=100)]
PageSize = Literal["A3", "A4", "A5", "Letter", "Legal"]
Orientation = Literal["portrait", "landscape"]

PAGE_TWIPS: dict[PageSize, tuple[int, int]] = {
    "A3": (16838, 23811),
    "A4": (11906, 16838),
    "A5": (8391, 11906),
    "Letter": (12240, 15840),
    "Legal": (12240, 20160),
}


def shortened(text: str, room: int) -> str:
    """Keep both ends of a long text, which show how far a change reached."""
    return text if len(text) <= room else f"{text[: room * 2 // 3]} […] {text[-(room // 3) :]}"


class CodeEntry(Record, kw_only=True):
    content: str
    language: str = ""


class ListEntry(Record, kw_only=True):
    text: str
    type: str = "bullet"  # Or "numbered", or "task".
    checked: bool = False


class BodyItem(Record, kw_only=True, rename="camel"):
    """An object among `paragraphs`. Its text takes inline marks only."""

    text: Scalar = None
    heading_level: str | int | None = None
    bold: bool = False
    italics: bool = False
    underline: bool = False
    alignment: str | None = None
    size: FontSize | None = None
    color: str | None = None
    quote: str | bool | None = None
    code_block: CodeEntry | None = None
    list_items: tuple[ListEntry | str, ...] = ()
    table: Rows = ()
    info_table: Rows | dict[str, Scalar] = ()
    image: str | None = None
    caption: str | None = None
    width: Annotated[float, Meta(gt=0, le=100)] | None = None  # Per cent of the text's width.
    badge: str | None = None
    divider: bool = False
    spacer: Annotated[float, Meta(ge=0, le=700)] = 0  # Points.
    page_break: bool = False


class Body(Record, kw_only=True):
    """What the caller wrote. Each string among the entries is a Markdown text."""

    entries: tuple[str | BodyItem, ...] = ()
    tables: tuple[Rows, ...] = ()


class Footnote(Record, kw_only=True):
    source: str  # Equal for the citations of one document.
    first: str
    later: str  # Once its source has been named in full.
    repeated: str  # Once this very note has been given.


class Supplies(Record, kw_only=True):
    """What bodies refer to: pictures by the path as written, and plain footnotes by key."""

    images: dict[str, bytes] = {}  # noqa: RUF012 (msgspec copies the default)
    footnotes: dict[str, Footnote] = {}  # noqa: RUF012


class RunningText(Record, kw_only=True, omit_defaults=False):
    """A header or footer. `{current}` and `{total}` become page numbers."""

    text: str
    alignment: Literal["left", "center", "right"]
    color: str = "666666"


class Margins(FrozenRecord, kw_only=True, frozen=True):
    top: Twips | None = None
    bottom: Twips | None = None
    left: Twips | None = None
    right: Twips | None = None


class PageSetup(FrozenRecord, kw_only=True, frozen=True):
    """None keeps the template's choice, or else the default: A4, portrait, one-inch margins."""

    size: PageSize | None = None
    orientation: Orientation | None = None
    margins: Margins = Margins()
    header: RunningText | None = None
    footer: RunningText | None = None
    background: str | None = None


class Properties(Record, kw_only=True):
    title: str
    description: str | None = None
    keywords: tuple[str, ...] = ()
    created_at: str  # ISO 8601, UTC, to the second.


class ListImages(WriterJob, kw_only=True):
    """Gives the `ImageList` of these bodies, so that the server can read the files."""

    method = "list_images"
    format: str = "markdown"  # Whose writer has least to load.
    bodies: tuple[Body, ...]


class ImageList(Record, kw_only=True):
    paths: tuple[Message, ...]


class WriteDocument(WriterJob, kw_only=True):
    """Gives a `WrittenDocument`."""

    method = "write"
    properties: Properties
    body: Body
    supplies: Supplies
    preset: Preset
    page: PageSetup = PageSetup()
    contents: bool = False
    template: bytes | None = None


class WrittenHeading(Record, kw_only=True):
    level: Annotated[int, Meta(ge=1, le=6)]
    text: Message


class WrittenDocument(Record, kw_only=True):
    data: bytes
    description: Message  # For the registry: the one given, or else how the body opens.
    headings: tuple[WrittenHeading, ...]
    paragraph_count: Count
    table_count: Count
    character_count: Count
    warnings: Warnings = ()


Action = Literal[
    "append",
    "replace",
    "style",
    "preview",
    "replace-text",
    "insert",
    "replace-section",
    "delete",
    "set-cell",
    "comment",
    "accept",
    "reject",
    "fill",
    "compare",
]


class FieldValue(Record, kw_only=True):
    name: str
    value: str | bool | int | float


class Edit(Record, kw_only=True):
    """One change. Block numbers are those of the file before any edit of the same job."""

    action: Action
    body: Body
    title: str | None = None
    blocks: tuple[int, int] | None = None  # First and last.
    section: str | None = None
    position: Literal["before", "after", "start"] = "after"
    find: str | None = None
    text: str | None = None
    count: int | None = 1  # How many matches of `find` the caller expects. None takes them all.
    row: int | None = None
    column: int | None = None
    add_separator: bool = False
    cells: tuple[str, ...] = ()  # Of a new row.
    ids: tuple[str, ...] = ()  # Of tracked changes.
    author: str | None = None  # Of the changes to settle.
    reply_to: str | None = None
    resolve: bool | None = None
    fields: tuple[FieldValue, ...] = ()


class Reviser(Record, kw_only=True):
    """Who signs comments and tracked changes."""

    author: str
    date: str  # ISO 8601, UTC, to the second.
    track: bool = False


class EditDocument(WriterJob, kw_only=True):
    """Gives an `EditedDocument`. Either every edit is made, or the job fails."""

    method = "edit"
    format: str = "docx"
    source: bytes
    edits: tuple[Edit, ...]
    supplies: Supplies
    reviser: Reviser
    preset: Preset  # For `style`, and for the styles that the file lacks.
    impose_preset: bool = False  # New content takes the preset, not the file's own look.
    rebuild: bool = False  # Start from the file's plain text.
    other: bytes | None = None  # The version to compare with.
    registered_title: str = ""
    registered_description: str = ""


class Structure(Record, kw_only=True, omit_defaults=False, rename="camel"):
    has_headers: bool
    has_footers: bool
    has_images: bool
    has_tables: bool
    paragraph_count: Count
    custom_styles: Annotated[tuple[Message, ...], Meta(max_length=50)]


class Outcome(Record, kw_only=True):
    description: Message
    replaced: Message = ""  # The text that the edit took out, shortened.
    paragraphs: Count = 0
    tables: Count = 0
    matches: Count = 0


class EditedDocument(Record, kw_only=True):
    data: bytes
    before: Structure
    outcomes: tuple[Outcome, ...]  # One for each edit.
    title: Message | None = None  # In place of the registered one. Empty if that was deleted.
    is_description_gone: bool = False  # The registered one repeated text that has changed.
    warnings: Warnings = ()


WritingJob = ListImages | WriteDocument | EditDocument
