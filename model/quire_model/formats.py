"""The kinds of document that can be read, by file extension."""

from pathlib import PurePath
from typing import Literal

from quire_model.errors import Code, QuireError

OfficeFormat = Literal["docx", "xlsx", "xls", "markdown", "text"]
Format = Literal["pdf"] | OfficeFormat

FORMATS: dict[str, Format] = {
    ".pdf": "pdf",
    # A .doc is tried as DOCX: many are one, and a real one gets a message that says what to do.
    **dict.fromkeys((".docx", ".docm", ".dotx", ".doc"), "docx"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx"), "xlsx"),
    ".xls": "xls",
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".txt", ".text", ".rst", ".csv", ".tsv"), "text"),
}


def format_of(name: str | PurePath) -> Format | None:
    """Return None for a file that Quire does not read."""
    return FORMATS.get(PurePath(name).suffix.lower())


def require_format(name: str | PurePath) -> Format:
    if found := format_of(name):
        return found
    raise QuireError(
        Code.UNSUPPORTED_FORMAT,
        f'"{PurePath(name).name}" is not of a type that can be read. Save it as PDF, DOCX, XLSX, '
        "XLS, Markdown (.md) or text (.txt), or give it the extension of what it holds.",
    )
