"""Reads whatever Word opens under the name of a document: programs export much as `.doc`."""

from collections.abc import Iterator

from quire_model.errors import Code, QuireError
from quire_model.parts import Entry
from quire_worker.compound import CompoundFile, worded_faults
from quire_worker.flow.findings import Findings
from quire_worker.flow.story import Story
from quire_worker.formats.doc.binary import WordFile
from quire_worker.formats.doc.rewriting import as_docx
from quire_worker.formats.docx.read.document import read_docx
from quire_worker.formats.docx.reader import Reader as DocxReader
from quire_worker.formats.html.reader import is_markup, page_entries, pages_in
from quire_worker.formats.rtf.elements import read_rtf
from quire_worker.formats.text.reader import paragraphs
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE


class Reader(DocxReader):
    reads_plain_text = True


def read_other(data: bytes, findings: Findings, plain_text: bool) -> Iterator[Entry] | None:
    """Read a file that is no zip. Return None if it is nothing that Word would open."""
    if data.startswith(COMPOUND_FILE_SIGNATURE):
        return _read_binary(CompoundFile.holding("doc", data), findings)
    if data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        read_rtf(data[data.index(b"{") :], story := Story(), findings)
        return story.entries()
    try:
        pages = pages_in(data, findings)
    except QuireError:
        return None
    if any(map(is_markup, pages)):
        return page_entries(pages, findings)
    if "".join(pages).lstrip().startswith("<?xml"):
        raise QuireError(Code.OFFICE_OLD_FORMAT, "The file is XML. Save it as .docx from Word.")
    return paragraphs("".join(pages)) if plain_text and data else None


def _read_binary(file: CompoundFile, findings: Findings) -> Iterator[Entry]:
    findings.metadata = file.metadata()
    if any(path.startswith("ObjectPool/") for path in file.paths):
        findings.warn(
            "embedded_document", "The objects embedded in a .doc are not read. Save it as .docx."
        )
    with worded_faults():
        package = as_docx(WordFile(file), findings)
    return read_docx(package, findings)
