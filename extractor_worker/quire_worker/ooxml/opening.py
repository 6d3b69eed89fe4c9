"""Opening a package to read it, if it holds what its name says."""

import posixpath
from collections.abc import Iterable
from functools import partial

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
_EMBEDDED = ("package", "oleObject", "aFChunk")


def open_package(data: bytes, max_bytes: int, expected: str, findings: Findings) -> Package:
    package = Package(data, max_bytes)
    content_type = package.content_type(package.main_part) or ""
    if package.main_part.endswith(".bin"):
        raise QuireError(
            Code.OFFICE_WRONG_TYPE, "The file is a binary workbook. Rename it to end in .xlsb."
        )
    for kind, signs in _PACKAGE_TYPES.items():
        if kind != expected and any(sign in content_type for sign in signs):
            remedy = f"Rename it to end in .{kind}."
            raise QuireError(
                Code.OFFICE_WRONG_TYPE,
                f"The file is {_PACKAGE_NAMES[kind]}, not {_PACKAGE_NAMES[expected]}. {remedy}",
            )
    note_contents(package, findings)
    return package


def note_contents(package: Package, findings: Findings) -> None:
    findings.metadata = read_metadata(package)
    for name in package.names:
        findings.pictures.setdefault(posixpath.basename(name), partial(package.read, name))


def attach_embedded(package: Package, parts: Iterable[str], findings: Findings) -> None:
    """Attach the files that these parts embed. A chart's own workbook is not among them."""
    links = (link for part in parts for link in package.relationships(part).values())
    targets = {it.target for it in links if it.kind in _EMBEDDED and it.target in package}
    for target in sorted(targets, key=lambda name: (len(name), name)):
        from quire_worker.compound import unwrapped

        name, data = unwrapped(target, package.read(target))
        findings.attach(name, partial(bytes, data))
