"""What `docs/registry.json` holds. Only what we cannot do without is required."""

import re

import msgspec

from quire_model.anchors import place_sign, quotable_path
from quire_model.writing import Footnote

SHORT_TITLE_WORDS = 5


class Shape(msgspec.Struct, kw_only=True, rename="camel", gc=False):
    """Base of the project's stored values and reports, none of which refers back to itself."""


class Sparse(Shape, kw_only=True, omit_defaults=True):
    """A shape whose unset fields are left out."""


class SourceLink(Shape, kw_only=True):
    file_path: str
    read_at: str | None = None
    tool: str | None = None


class Derivative(Shape, kw_only=True):
    file_path: str
    created_at: str | None = None


class Citation(Sparse, kw_only=True):
    """A quote that was found in its source, whose bytes then had the SHA-256 `source_hash`."""

    key: str
    quote: str
    file_path: str
    place: str = ""  # What follows `#` in an anchor.
    source_title: str = ""
    printed_page: str | None = None
    source_hash: str = ""
    verified_at: str | None = None
    row: str | None = None  # The labels of a figure in a table.
    column: str | None = None
    unit: str | None = None  # That figure's, which the quote need not hold.

    @property
    def anchor(self) -> str:
        path = quotable_path(self.file_path)
        return f"{path}{place_sign(self.file_path)}{self.place}" if self.place else path

    @property
    def footnote(self) -> Footnote:
        where = f"p. {self.printed_page}" if self.printed_page else self._cells
        whole, short = (
            ", ".join(filter(None, (title, where)))
            for title in (self.source_title, _short_title(self.source_title))
        )
        quote = f"“{' '.join(self.quote.split())}”"
        quote += f" ({self.row}, {self.column})" * bool(self.row)
        return Footnote(
            source=self.source_hash,
            first=f"{whole}: {quote}",
            later=f"{short}: {quote}",
            repeated=f"{short.removesuffix('.')}.",
        )

    @property
    def _cells(self) -> str:
        """A sheet and range mean something to the reader of a footnote; a block number does not."""
        return self.place if "!" in self.place else ""


def _short_title(title: str) -> str:
    words = re.split(r": | [-–—|] ", title)[0].split()
    return " ".join(words[:SHORT_TITLE_WORDS]) + "…" * (len(words) > SHORT_TITLE_WORDS)


class Lineage(Shape, kw_only=True):
    sources: tuple[SourceLink, ...] = ()
    derivatives: tuple[Derivative, ...] = ()
    citations: tuple[Citation, ...] = ()


class RegistryEntry(Shape, kw_only=True):
    file_path: str
    id: str = ""
    title: str = ""
    category: str | None = None
    tags: tuple[str, ...] | None = None
    description: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    lineage: Lineage | None = None


class TreeHeading(Shape, kw_only=True):
    text: str
    level: int = 1


class Fingerprint(Shape, kw_only=True):
    """A document's text at one time. Those of MCP Document Processor lack the last four fields."""

    captured_at: str | None = None
    word_count: int = 0
    paragraph_count: int = 0
    total_paragraph_count: int = 0
    paragraphs: tuple[str, ...] | None = None
    table_count: int = 0
    heading_tree: tuple[TreeHeading, ...] = ()
    heading_count: int = 0
    content_hash: str = ""
    word_set_hash: str = ""
    unique_word_count: int = 0
    category: str | None = None
    category_confidence: str | None = None
    text_length: int = 0
    paragraph_checksums: bytes | None = None
    wording_checksums: bytes | None = None  # Of the same, without their clause numbers.
    word_sample: bytes | None = None
    file_hash: str | None = None


class Watch(Shape, kw_only=True):
    file_path: str
    fingerprint: Fingerprint
    name: str = ""
    watched_at: str | None = None
    baseline_words: tuple[str, ...] | None = None


class RegistryFile(Shape, kw_only=True):
    documents: tuple[RegistryEntry, ...] = ()
    watchlist: tuple[Watch, ...] = ()
