"""What callers ask of the services that create and edit files. Tools extend these as arguments."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType

from quire_model.workbooks import Spec
from quire_model.writing import Body, Edit, PageSetup, RunningText


class CitationRequest(Spec, kw_only=True):
    key: str
    anchor: str
    quote: str


class CreateOptions(Spec, kw_only=True):
    """Where a new file goes, and what the registry says of it."""

    output_path: Annotated[str | None, Meta(description="A bare name goes into docs/")] = None
    category: Annotated[
        str | None, Meta(description="contracts, technical, business, legal, meeting or research")
    ] = None
    tags: list[str] | None = None
    description: str | None = None
    dry_run: bool = False
    enforce_docs_folder: bool | None = None  # None spares only a path that names a folder.
    prevent_duplicates: Annotated[bool, Meta(description="false overwrites outputPath")] = True


class EditOptions(Spec, kw_only=True):
    """Which file is edited, where the result goes, and what the registry says of it."""

    file_path: str
    output_path: str | None = None
    prevent_duplicates: bool = True  # False overwrites a file that `output_path` names exactly.
    dry_run: bool = False
    category: str | None = None
    tags: list[str] | None = None


class Draft(msgspec.Struct, kw_only=True):
    """What a new document says."""

    title: str
    body: Body
    citations: tuple[CitationRequest, ...] = ()


class Design(msgspec.Struct, kw_only=True):
    """How a new document looks. What is left open follows the project's DNA."""

    format: str | None = None  # None goes by the output path.
    preset: str | None = None
    style: dict[str, Any] | None = None
    table_header_fill: str | None = None
    template: str | None = None  # A path.
    contents: bool = False
    page: PageSetup = PageSetup()  # Its header and footer give way to the two below.
    header: RunningText | UnsetType | None = UNSET
    footer: RunningText | UnsetType | None = UNSET
    blueprint: str | None = None


class EditBatch(msgspec.Struct, kw_only=True):
    """Edits to a document, of which all are made or none."""

    edits: tuple[Edit, ...]
    anchor_paths: tuple[str, ...] = ()  # The files that the edits' anchors name.
    citations: tuple[CitationRequest, ...] = ()
    author: str | None = None
    track: bool = False
    preset: str | None = None
    style: dict[str, Any] | None = None
    rebuild: bool = False
