"""What layout analysis knows about a whole PDF before it looks at one page.

The profile comes from the outline and from a sample of pages chosen by page count alone, so a
page comes out the same in any order or interval. With `Profile()`, which serves when sampling
fails and for a file of one page, each page is judged by itself.
"""

from typing import Annotated, Literal

from msgspec import Meta, field

from quire_model.elements import FrozenRecord, Record
from quire_model.geometry import Coordinate

MAX_BOOKMARKED_PAGES = 20_000
MAX_TEXT_LENGTH = 200

Level = Annotated[int, Meta(ge=1, le=6)]
ShortText = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
Edge = Literal["header", "footer"]


class Style(FrozenRecord, kw_only=True, frozen=True):
    """How a line looks. Sizes are rounded to half a point."""

    size: Coordinate
    font: ShortText = ""
    bold: bool = False
    italic: bool = False
    monospace: bool = False
    capitals: bool = False
    is_item: bool = False  # A heading such as "Item 7", which outranks others in the same type.
    color: int = 0


class HeadingStyle(FrozenRecord, kw_only=True, frozen=True):
    style: Style
    level: Level


class Bookmark(FrozenRecord, kw_only=True, frozen=True):
    key: ShortText  # The title's letters and digits, in lower case.
    level: Level


class RunningLine(FrozenRecord, kw_only=True, frozen=True):
    """A height at which pages repeat a header or footer."""

    edge: Edge
    distance: Coordinate  # Of the baseline from that edge.
    size: Coordinate
    texts: tuple[ShortText, ...] = ()  # With "#" for the page number.
    varies: bool = False  # It also carries words that change, such as a chapter's title.


class Profile(Record, kw_only=True):
    body: Style | None = None
    heading_styles: tuple[HeadingStyle, ...] = ()  # Most prominent first.
    numbering_offset: Annotated[int, Meta(ge=0, le=5)] = 0  # Levels above a heading numbered "1".
    bookmarks: Annotated[dict[int, tuple[Bookmark, ...]], Meta(max_length=MAX_BOOKMARKED_PAGES)] = (
        field(default_factory=dict)
    )
    running_lines: tuple[RunningLine, ...] = ()
    running_stamps: tuple[ShortText, ...] = ()  # Repeated text that runs up a margin or aslant.
    page_number_offsets: tuple[int, ...] = ()  # A printed number less the page's position.
