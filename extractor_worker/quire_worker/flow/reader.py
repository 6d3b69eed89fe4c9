"""Answers the jobs of `quire_model.parts`."""

from collections.abc import Iterator
from importlib import import_module

from quire_model.errors import Code, QuireError
from quire_model.parts import Entry, OfficeResult, ReadOffice
from quire_worker.assignment import Assignment
from quire_worker.flow.findings import Findings
from quire_worker.flow.parts import pack
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE, Package
from quire_worker.ooxml.xml import read_metadata

_DOCUMENT_SIGNATURES = (b"%PDF-", b"PK\x03\x04", COMPOUND_FILE_SIGNATURE)
_PACKAGE_NAMES = {"docx": "a Word document", "xlsx": "an Excel workbook", "pptx": "a presentation"}
_PACKAGE_TYPES = {
    "docx": ("wordprocessingml", "ms-word"),
    "xlsx": ("spreadsheetml", "ms-excel"),
    "pptx": ("presentationml", "ms-powerpoint"),
}


class OfficeReader:
    def __init__(self, assignment: Assignment) -> None:
        self._path = assignment.path
        self._max_bytes = assignment.limits.max_decompressed_bytes

    @staticmethod
    def preload() -> None:
        for reader in (
            "docx.read.document",
            "xlsx.read.workbook",
            "text.paragraphs",
            "markdown.elements",
        ):
            import_module(f"quire_worker.formats.{reader}")

    def answer(self, job: ReadOffice) -> Iterator[OfficeResult]:
        findings = Findings()
        entries = self._entries(job.format, self._path.read_bytes(), findings)
        return pack(entries, findings, self._max_bytes)

    def _entries(self, kind: str, data: bytes, findings: Findings) -> Iterator[Entry]:
        if kind in ("markdown", "text"):
            from quire_worker.formats.text.paragraphs import read_text

            if data.startswith(_DOCUMENT_SIGNATURES):
                raise QuireError(
                    Code.OFFICE_WRONG_TYPE,
                    "The file is not text, but a PDF or an Office file. Correct its extension.",
                )
            return read_text(data, findings, markdown=kind == "markdown")
        if kind != "docx" and _is_binary_workbook(data):
            from quire_worker.formats.xls.workbook import read_xls

            return read_xls(data, findings)
        package = Package(data, self._max_bytes)
        _require_kind(package, "docx" if kind == "docx" else "xlsx")
        findings.metadata = read_metadata(package)
        if kind == "docx":
            from quire_worker.formats.docx.read.document import read_docx

            return read_docx(package, findings)
        from quire_worker.formats.xlsx.read.workbook import read_xlsx

        return read_xlsx(package, findings)


def _is_binary_workbook(data: bytes) -> bool:
    return data.startswith(COMPOUND_FILE_SIGNATURE) and not any(
        stream.encode("utf-16-le") in data for stream in ("EncryptedPackage", "WordDocument")
    )


def _require_kind(package: Package, expected: str) -> None:
    content_type = package.content_type(package.main_part) or ""
    if package.main_part.endswith(".bin"):
        raise QuireError(
            Code.OFFICE_WRONG_TYPE, "The file is a binary workbook (.xlsb). Save it as .xlsx."
        )
    for kind, signs in _PACKAGE_TYPES.items():
        if kind != expected and any(sign in content_type for sign in signs):
            remedy = "Export it as a PDF." if kind == "pptx" else f"Rename it to end in .{kind}."
            raise QuireError(
                Code.OFFICE_WRONG_TYPE,
                f"The file is {_PACKAGE_NAMES[kind]}, not {_PACKAGE_NAMES[expected]}. {remedy}",
            )
