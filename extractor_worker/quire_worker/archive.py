"""A zip that is no OOXML package: OpenDocument or EPUB."""

import posixpath
from urllib.parse import unquote

from lxml import etree

from quire_model.errors import Code, QuireError
from quire_worker.ooxml.package import ZIP_FAULTS, Xml, damaged, open_zip


class Archive:
    def __init__(self, data: bytes, max_bytes: int, title: str) -> None:
        if not data.startswith(b"PK"):
            what = f"not {title}" if data else "empty"
            raise QuireError(
                Code.NOT_AN_OFFICE_FILE,
                f"The file is {what}. Correct its extension, or save it again.",
            )
        self._zip = open_zip(data, max_bytes)
        self.sizes = {it.filename: it.file_size for it in self._zip.infolist() if not it.is_dir()}

    def read(self, name: str) -> bytes:
        if name not in self.sizes:
            raise damaged(f"{name[:200]} is missing")
        try:
            with self._zip.open(name) as stream:
                return stream.read(self.sizes[name])
        except ZIP_FAULTS:
            raise damaged(f"{name[:200]} cannot be unpacked") from None

    def xml(self, name: str) -> Xml:
        """Return a part's tree, or an empty element for a part that the file does not have."""
        if name not in self.sizes:
            return etree.Element("absent")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            return etree.fromstring(self.read(name), parser)
        except etree.XMLSyntaxError:
            raise damaged(f"{name[:200]} is not well-formed XML, or is nested too deeply") from None


def target_of(link: str, source: str = "") -> str:
    """Return the part that a link in the part `source` leads to."""
    folder = posixpath.dirname(source)
    return posixpath.normpath(posixpath.join(folder, unquote(link.partition("#")[0])))
