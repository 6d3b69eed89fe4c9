"""A PDF that is being changed: what its owner and its signers allow, and how it is saved."""

import tempfile
from pathlib import Path

import pymupdf
from msgspec.structs import replace

from quire_model.errors import Code, QuireError
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_integer,
    as_name,
    catalog,
    exists,
    get,
    inherited,
    is_dictionary,
    items,
    object_number,
)
from quire_worker.formats.pdf.opening import is_encrypted, open_pdf

# What a certifying signature must allow for each change. Higher levels allow more.
FILLING, ANNOTATING, ANYTHING = 2, 3, 4
_RIGHTS = {
    FILLING: pymupdf.PDF_PERM_FORM | pymupdf.PDF_PERM_ANNOTATE,
    ANNOTATING: pymupdf.PDF_PERM_ANNOTATE,
    ANYTHING: pymupdf.PDF_PERM_MODIFY | pymupdf.PDF_PERM_ASSEMBLE,
}


class PdfFile:
    def __init__(
        self, data: bytes, password: str | None, assignment: Assignment, level: int
    ) -> None:
        with tempfile.NamedTemporaryFile(delete=False) as copy:  # In the worker's own folder.
            copy.write(data)
        self._path = Path(copy.name)
        self.document = open_pdf(replace(assignment, path=self._path, password=password))
        self.is_encrypted = is_encrypted(self.document)
        self.signatures = _signatures(self.document)
        if not self.document.permissions & _RIGHTS[level]:
            raise QuireError(
                Code.DOCUMENT_PROTECTED,
                "The PDF's owner does not allow that change. Pass the owner's `password`.",
            )
        if self.signatures and (level > self._allowed_level() or self.document.is_repaired):
            raise breaks_signature()

    def to_bytes(self) -> bytes:
        """Only a signed file is added to. Any other is written anew, without its old values."""
        document = self.document
        if self.signatures:
            document.saveIncr()
            return self._path.read_bytes()
        # Adobe's grant of extra features is void after any change, and would raise an alarm.
        document.xref_set_key(document.pdf_catalog(), "Perms", "null")
        return bytes(document.tobytes(garbage=1, deflate=True, encryption=pymupdf.PDF_ENCRYPT_KEEP))

    def _allowed_level(self) -> int:
        rules = (it for field in self.signatures for it in items(get(field, "V/Reference")))
        certified = (it for it in rules if as_name(get(it, "TransformMethod")) == "DocMDP")
        levels = [as_integer(get(it, "TransformParams/P")) or FILLING for it in certified]
        levels += filter(None, (as_integer(get(field, "Lock/P")) for field in self.signatures))
        return min([ANNOTATING, *levels])


def breaks_signature() -> QuireError:
    return QuireError(
        Code.DOCUMENT_SIGNED,
        "The PDF is digitally signed, and this change would break the signature. Make it in an "
        "unsigned copy, and have that signed.",
    )


def _signatures(document: pymupdf.Document) -> list[PdfObject]:
    found, seen = [], set[int]()
    pending = list(items(get(catalog(document), "AcroForm/Fields")))
    while pending:
        field = pending.pop()
        if exists(field) and not (object_number(field) and object_number(field) in seen):
            seen.add(object_number(field))
            pending += items(get(field, "Kids"))
            if as_name(inherited(field, "FT")) == "Sig" and is_dictionary(get(field, "V")):
                found.append(field)
    return found
