"""Opening a package to read it, if it holds what its name says."""

from quire_model.errors import Code, QuireError
from quire_worker.flow.findings import Findings
from quire_worker.ooxml.package import Package
from quire_worker.ooxml.xml import read_metadata

_PACKAGE_NAMES = {"docx": "a Word document", "xlsx": "an Excel workbook", "pptx": "a presentation"}
_PACKAGE_TYPES = {
    "docx": ("wordprocessingml", "ms-word"),
    "xlsx": ("spreadsheetml", "ms-excel"),
    "pptx": ("presentationml", "ms-powerpoint"),
}


def open_package(data: bytes, max_bytes: int, expected: str, findings: Findings) -> Package:
    package = Package(data, max_bytes)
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
    findings.metadata = read_metadata(package)
    return package
