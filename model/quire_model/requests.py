"""What callers ask of the services that create and edit files. Tools extend these as arguments."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from quire_model.pdf_edits import Turn
from quire_model.presets import PRESETS
from quire_model.workbooks import SheetSpec, SheetStyle, Spec


class CitationRequest(Spec, kw_only=True):
    key: str
    anchor: str
    quote: str
    row: str | None = None
    column: str | None = None


class CreateOptions(Spec, kw_only=True):
    """Where a new file goes, and what the registry says of it."""

    output_path: Annotated[str | None, Meta(description="A bare name goes under docs/")] = None
    category: Annotated[
        str | None, Meta(description="contracts, technical, business, legal, meeting or research")
    ] = None
    tags: list[str] | None = None
    description: str | None = None
    doc_type: str | None = None  # MCP Document Processor's. It has no effect.
    dry_run: bool = False
    enforce_docs_folder: bool | None = None  # None spares only a path that names a folder.
    prevent_duplicates: Annotated[bool, Meta(description="false overwrites outputPath")] = True
    client_hint: Literal["auto", "agent", "interactive"] | None = None  # For the reply alone.
    upload_url: str | None = None
    upload_auth_header: str | None = None
    upload_filename: str | None = None


class DraftRequest(CreateOptions, kw_only=True):
    """A new text document, but for its body."""

    title: str
    citations: tuple[CitationRequest, ...] = ()


class DocumentRequest(DraftRequest, kw_only=True):
    """What it leaves open follows the project's DNA."""

    format: Literal["docx", "pdf"] | None = None  # None goes by the output path.
    style_preset: Annotated[str | None, Meta(description=", ".join(PRESETS))] = None
    style: Annotated[
        dict[str, Any] | None,
        Meta(description="Overrides, e.g. {font:{family,size},heading1:{color}}"),
    ] = None
    template: Annotated[
        str | None,
        Meta(description="A .docx or .dotx whose styles, headers and page setup to keep"),
    ] = None
    toc: Annotated[bool, Meta(description="Table of contents")] = False
    table_header_fill: str | None = None
    blueprint: str | None = None


class WorkbookRequest(CreateOptions, kw_only=True):
    sheets: Annotated[list[SheetSpec], Meta(min_length=1, max_length=1000)]
    title: str | None = None
    style_preset: str | None = None
    style: SheetStyle | None = None


class FileOptions(Spec, kw_only=True):
    """Which file is edited, and where the result goes."""

    file_path: str
    output_path: str | None = None
    prevent_duplicates: bool = True  # False overwrites a file that `output_path` names exactly.
    dry_run: bool = False


class EditOptions(FileOptions, kw_only=True):
    """With what the registry says of the file."""

    category: str | None = None
    tags: list[str] | None = None
    doc_type: str | None = None  # MCP Document Processor's. It has no effect.
    style_preset: str | None = None


class DocumentEditOptions(EditOptions, kw_only=True):
    style: dict[str, Any] | None = None
    track_changes: bool = False
    author: str | None = None
    citations: tuple[CitationRequest, ...] = ()
    use_legacy: bool = False  # Start from the file's plain text.


class PdfEditOptions(FileOptions, kw_only=True):
    file_path: str = ""
    password: str | None = None


class PartRequest(Spec, kw_only=True):
    file_path: str
    pages: str | list[int] | None = None
    rotate: Turn = 0


class HighlightRequest(Spec, kw_only=True):
    quote: str
    anchor: str | None = None
    note: str = ""
