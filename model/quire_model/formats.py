"""The format table. A row and a folder in `quire_worker.formats` are all that a format needs."""

from functools import partial
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from quire_model.errors import Code, Faults, QuireError
from quire_model.places import BLOCKS, PAGES, RANGES, PlaceScheme

_OOXML = "application/vnd.openxmlformats-officedocument"
_ODF = "application/vnd.oasis.opendocument"


class Format(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # Of its folder in the worker, and in jobs.
    title: str
    extensions: tuple[str, ...]  # The usual one first.
    media_type: str
    places: PlaceScheme
    # Its parts are read singly when wanted, under the extraction options, and not all at opening.
    on_demand: bool = False
    can_render: bool = False
    can_trace: bool = False
    has_attachments: bool = False
    is_picture: bool = False  # Most of its files are photographs, so they wait for all others.
    is_verbatim: bool = False  # It has no marks, so replies show its text without escapes.
    lock_drops: int = 0  # Letters that its program's lock file drops from a long name.
    faults: Faults = Faults()  # Of its reader.
    created_by: str | None = None  # Tools.
    edited_by: str | None = None

    @property
    def has_pages(self) -> bool:
        """Whether each part is a page."""
        return self.places is PAGES


def _row(places: PlaceScheme, name: str, title: str, extensions: str, media_type: str) -> Format:
    return Format(
        name=name,
        title=title,
        extensions=tuple(extensions.split()),
        media_type=media_type,
        places=places,
        on_demand=places is PAGES,
        can_render=places is not BLOCKS,
        has_attachments=places is PAGES,
    )


_text, _sheets, _pages = (partial(_row, places) for places in (BLOCKS, RANGES, PAGES))

PDF = Format(
    name="pdf",
    title="PDF",
    extensions=(".pdf",),
    media_type="application/pdf",
    places=PAGES,
    on_demand=True,
    can_render=True,
    has_attachments=True,
    faults=Faults(Code.PDF_PARSER_TIMEOUT, Code.PDF_PARSER_CRASH, Code.PDF_MALFORMED_UNKNOWN),
    created_by="create-doc",
    edited_by="edit-pdf",
)
FORMATS = (
    PDF,
    Format(
        name="docx",
        title="DOCX",
        extensions=(".docx", ".docm", ".dotx"),
        media_type=f"{_OOXML}.wordprocessingml.document",
        places=BLOCKS,
        can_render=True,
        has_attachments=True,
        lock_drops=2,
        created_by="create-doc",
        edited_by="edit-doc",
    ),
    _text("doc", "DOC", ".doc .dot", "application/msword"),
    _text("rtf", "RTF", ".rtf", "application/rtf"),
    _text("odt", "ODT", ".odt .ott", f"{_ODF}.text"),
    _text("html", "HTML", ".html .htm .xhtml .mht .mhtml", "text/html"),
    _text("epub", "EPUB", ".epub", "application/epub+zip"),
    replace(_text("mail", "mail", ".eml .msg", "message/rfc822"), has_attachments=True),
    Format(
        name="xlsx",
        title="XLSX",
        extensions=(".xlsx", ".xlsm", ".xltx"),
        media_type=f"{_OOXML}.spreadsheetml.sheet",
        places=RANGES,
        can_render=True,
        can_trace=True,
        created_by="create-excel",
        edited_by="edit-excel",
    ),
    _sheets("xls", "XLS", ".xls", "application/vnd.ms-excel"),
    _sheets("xlsb", "XLSB", ".xlsb", "application/vnd.ms-excel.sheet.binary.macroenabled.12"),
    _sheets("ods", "ODS", ".ods .ots", f"{_ODF}.spreadsheet"),
    _sheets("csv", "CSV", ".csv .tsv", "text/csv"),
    _pages("pptx", "PPTX", ".pptx .pptm .ppsx .potx", f"{_OOXML}.presentationml.presentation"),
    _pages("ppt", "PPT", ".ppt .pps", "application/vnd.ms-powerpoint"),
    _pages("odp", "ODP", ".odp .otp", f"{_ODF}.presentation"),
    replace(
        _pages("image", "image", ".png .jpg .jpeg .tif .tiff .webp .heic .heif", "image/png"),
        is_picture=True,
        has_attachments=False,
    ),
    Format(
        name="markdown",
        title="Markdown",
        extensions=(".md", ".markdown"),
        media_type="text/markdown",
        places=BLOCKS,
        created_by="create-markdown",
    ),
    Format(
        name="text",
        title="text",
        extensions=(".txt", ".text", ".rst", ".xml"),
        media_type="text/plain",
        places=BLOCKS,
        is_verbatim=True,
    ),
)
TITLES = "PDF, Office, OpenDocument, mail, image, HTML, EPUB, CSV or text"
_BY_EXTENSION = {extension: row for row in FORMATS for extension in row.extensions}


def format_of(name: str | PurePath) -> Format | None:
    """Return the format that a name promises: None for a file that Quire does not read."""
    path = name if isinstance(name, PurePath) else PurePath(name)
    return _BY_EXTENSION.get(path.suffix.lower())


def format_named(name: str) -> Format:
    return next(row for row in FORMATS if row.name == name)


def require_format(name: str | PurePath) -> Format:
    if found := format_of(name):
        return found
    images = " ".join(it for row in FORMATS if row.is_picture for it in row.extensions)
    raise QuireError(
        Code.UNSUPPORTED_FORMAT,
        f'"{PurePath(name).name}" is not of a type that can be read ({TITLES}; images as '
        f"{images}). Save it as a PDF, or give it the extension of what it holds.",
    )


def format_created_by(tool: str, name: str | None = None, path: str | None = None) -> Format:
    """Pick one of a tool's formats: by name, or else by a path, or else one without pages."""
    rows = [row for row in FORMATS if row.created_by == tool]
    by_path = format_of(path or "")
    return max(rows, key=lambda row: (row.name == name, row is by_path, not row.has_pages))


def is_already_text(path: PurePath) -> bool:
    """Tell whether converting a file to Markdown would gain nothing."""
    return path.suffix.lower() in (".md", ".markdown", ".txt")
