"""An OOXML package: a zip of parts, tied together by relationships and content types.

A part that was not written or edited comes out of `to_bytes` with the bytes that it came in with.
Part names have no leading slash and, as in Office, are matched in any case.
XML is read and written in the transitional namespaces, even in a Strict file.
"""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO, NamedTuple
from urllib.parse import unquote

from lxml import etree

from quire_model.errors import Code, QuireError
from quire_model.jobs import ParseLimits
from quire_worker.ooxml.strict import to_strict, to_transitional

Xml = etree._Element

CONTENT_TYPES = "[Content_Types].xml"
TYPES_NAMESPACE = "http://schemas.openxmlformats.org/package/2006/content-types"
RELATIONSHIPS_NAMESPACE = "http://schemas.openxmlformats.org/package/2006/relationships"
OFFICE_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STRICT_RELATIONSHIPS = "http://purl.oclc.org/ooxml/officeDocument/relationships"
COMPOUND_FILE_SIGNATURE = bytes.fromhex("D0CF11E0A1B11AE1")
DEFAULT_MAX_BYTES = ParseLimits().max_decompressed_bytes
LARGE_PART = 4 * 2**20  # Bytes. Past this, the usual compression takes seconds.
MAX_PARTS = 50_000  # A workbook with a thousand sheets and charts has about 5,000.

_RELATIONSHIPS_TYPE = "application/vnd.openxmlformats-package.relationships+xml"
_ALREADY_COMPRESSED = (".png", ".jpg", ".jpeg", ".gif")
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


class Relationship(NamedTuple):
    id: str
    kind: str  # The last word of the type, the same in strict and transitional files: "styles".
    target: str  # A part's name or, when external, a URL.
    external: bool


def parse_xml(data: bytes, name: str = "a part") -> Xml:
    """Parse XML that declares no entities."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, collect_ids=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        raise damaged(f"{name} is not well-formed XML, or is nested too deeply") from None
    if root.getroottree().docinfo.doctype:
        raise damaged(f"{name} declares XML entities, which Office files never do")
    return root


def serialize_xml(root: Xml) -> bytes:
    return etree.tostring(root.getroottree(), encoding="UTF-8", standalone=True)


def local_name(element: Xml) -> str:
    """Return a tag without its namespace, or nothing for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def is_true(flag: str | None) -> bool:
    return flag in ("1", "true", "on")


def damaged(cause: str) -> QuireError:
    return QuireError(
        Code.OFFICE_DAMAGED, f"The file is damaged: {cause}. Save it again from its program."
    )


class Package:
    def __init__(self, data: bytes, max_bytes: int = DEFAULT_MAX_BYTES) -> None:
        """Open a package whose parts expand to at most `max_bytes` together."""
        self._source = data, max_bytes
        self._zip = open_zip(data, max_bytes)
        members = [member for member in self._zip.infolist() if not member.is_dir()]
        self._members = {_key(member.filename): member for member in members}
        self._names = {key: _name(member.filename) for key, member in self._members.items()}
        self._written: dict[str, bytes] = {}
        self._trees: dict[str, Xml] = {}
        self._relationships: dict[str, dict[str, Relationship]] = {}  # As in the file.
        self._edited: set[str] = set()
        if CONTENT_TYPES not in self:
            raise QuireError(
                Code.NOT_AN_OFFICE_FILE,
                "The file is a zip archive but no Word, Excel or PowerPoint file. If it comes "
                "from Pages, Numbers or Keynote, export it as .docx, .xlsx or .pptx.",
            )

    @classmethod
    def empty(cls) -> "Package":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(
                zipfile.ZipInfo(CONTENT_TYPES),
                f'<?xml version="1.0" encoding="UTF-8"?><Types xmlns="{TYPES_NAMESPACE}">'
                '<Default Extension="xml" ContentType="application/xml"/></Types>',
            )
        return cls(buffer.getvalue())

    def as_opened(self) -> "Package":
        """Return the package without the changes made to it."""
        return Package(*self._source)

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._names

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    @property
    def main_part(self) -> str:
        """The document's or workbook's own part, whatever its name."""
        name = self.related("", "officeDocument")
        if name is None:
            raise damaged("its main part is missing")
        return name

    def size(self, name: str) -> int:
        key = _key(name)
        return len(self.read(name)) if self._is_changed(key) else self._member(name).file_size

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """Stream a part. Whoever parses the stream must pass `resolve_entities=False`."""
        key = _key(name)
        if key in self._edited:
            yield io.BytesIO(serialize_xml(self._trees[key]))
        elif key in self._written:
            yield io.BytesIO(self._written[key])
        else:
            try:
                with self._zip.open(self._member(name)) as stream:
                    yield stream
            except ZIP_FAULTS:
                raise damaged(f"{name} cannot be unpacked") from None

    def read(self, name: str) -> bytes:
        if _key(name) in self._written and _key(name) not in self._edited:
            return self._written[_key(name)]
        with self.open(name) as stream:
            # With no size, zipfile inflates all there is before it cuts to the declared size.
            return b"".join(iter(lambda: stream.read(2**20), b""))

    def read_xml(self, name: str) -> bytes:
        return to_transitional(self.read(name))

    def xml(self, name: str) -> Xml:
        """Return a part's tree, parsed once. Changes to it are saved only after `edit`."""
        key = _key(name)
        if key not in self._trees:
            self._trees[key] = parse_xml(self.read_xml(name), name)
        return self._trees[key]

    def edit(self, name: str) -> Xml:
        """Return the same tree as `xml`, and save it with the package."""
        root = self.xml(name)
        self._edited.add(_key(name))
        return root

    def write(self, name: str, data: bytes, content_type: str | None = None) -> None:
        """Add or replace a part. A new part needs its content type."""
        self._forget(_key(name))
        self._names.setdefault(_key(name), name)
        self._written[_key(name)] = data
        if content_type and content_type != self.content_type(name):
            self.set_content_type(name, content_type)

    def remove(self, name: str) -> None:
        """Drop a part with its own relationships. Those that point to it are the caller's."""
        for key in (_key(name), _key(relationships_part(name))):
            self._forget(key)
            self._names.pop(key, None)
        self._drop_override(name)

    def unused_name(self, pattern: str) -> str:
        """Fill the `{}` of a pattern such as `word/media/image{}.png` with a free number."""
        return next(name for n in count(1) if (name := pattern.format(n)) not in self)

    def content_type(self, name: str) -> str | None:
        extension = name.rpartition(".")[2].lower()
        default = None
        for entry in self.xml(CONTENT_TYPES):
            if _key(entry.get("PartName", "")) == _key(name):
                return entry.get("ContentType")
            if entry.get("Extension", "").lower() == extension:
                default = entry.get("ContentType")
        return default

    def set_content_type(self, name: str, content_type: str) -> None:
        self._drop_override(name)
        attributes = {"PartName": f"/{name}", "ContentType": content_type}
        etree.SubElement(self.edit(CONTENT_TYPES), f"{{{TYPES_NAMESPACE}}}Override", attributes)

    def relationships(self, source: str) -> dict[str, Relationship]:
        """Return a part's relationships by ID. The package's own have the source `""`."""
        part = relationships_part(source)
        if self._is_changed(_key(part)) or part not in self:
            return self._read_relationships(source, part)
        if source not in self._relationships:
            self._relationships[source] = self._read_relationships(source, part)
        return dict(self._relationships[source])

    def _read_relationships(self, source: str, part: str) -> dict[str, Relationship]:
        found = {}
        for entry in self.xml(part).iterchildren("{*}Relationship") if part in self else ():
            identifier, target = entry.get("Id", ""), entry.get("Target", "")
            external = entry.get("TargetMode") == "External"
            if not external:
                joined = posixpath.join("/", posixpath.dirname(source), target.replace("\\", "/"))
                target = posixpath.normpath(joined).lstrip("/")
            kind = entry.get("Type", "").rpartition("/")[2]
            found[identifier] = Relationship(identifier, kind, target, external)
        return found

    def links(self, source: str, kind: str) -> list[Relationship]:
        """Return a part's relationships of one kind."""
        return [link for link in self.relationships(source).values() if link.kind == kind]

    def related(self, source: str, kind: str) -> str | None:
        """Return the first existing part that `source` points to with this kind of relationship."""
        targets = (link.target for link in self.links(source, kind) if not link.external)
        return next((target for target in targets if target in self), None)

    def relate(self, source: str, kind: str, target: str, *, external: bool = False) -> str:
        """Add a relationship and return its ID. `kind` is a word such as `image`, or a full URI."""
        part = relationships_part(source)
        if part not in self:
            self.write(part, f'<Relationships xmlns="{RELATIONSHIPS_NAMESPACE}"/>'.encode())
            if self.content_type(part) != _RELATIONSHIPS_TYPE:
                default = {"Extension": "rels", "ContentType": _RELATIONSHIPS_TYPE}
                entry = etree.Element(f"{{{TYPES_NAMESPACE}}}Default", default)
                self.edit(CONTENT_TYPES).insert(0, entry)
        root = self.edit(part)
        taken = {entry.get("Id") for entry in root}
        identifier = next(free for n in count(len(taken) + 1) if (free := f"rId{n}") not in taken)
        if "/" not in kind:
            kind = f"{STRICT_RELATIONSHIPS if self.is_strict else OFFICE_RELATIONSHIPS}/{kind}"
        if not external:
            target = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}")
        attributes = {"Id": identifier, "Type": kind, "Target": target}
        if external:
            attributes["TargetMode"] = "External"
        etree.SubElement(root, f"{{{RELATIONSHIPS_NAMESPACE}}}Relationship", attributes)
        return identifier

    def release(self, source: str, identifiers: Collection[str]) -> None:
        """Remove relationships, and with them the parts that nothing else points to."""
        links = self.relationships(source)
        gone = {i: links[i] for i in identifiers if i in links}
        if gone:
            root = self.edit(relationships_part(source))
            root[:] = [entry for entry in root if entry.get("Id") not in gone]
        parts = {link.target for link in gone.values() if not link.external}
        while parts:
            used = {
                _key(link.target)
                for name in ("", *self.names)
                for link in self.relationships(name).values()
            }
            unused = [part for part in parts if _key(part) not in used]
            links_of = (link for part in unused for link in self.relationships(part).values())
            parts = {link.target for link in links_of if not link.external}
            for part in unused:
                self.remove(part)

    @property
    def is_strict(self) -> bool:
        """Whether the file is Strict Open XML, whose parts use other namespaces."""
        part = relationships_part("")
        entries = self.xml(part) if part in self else ()
        return any(entry.get("Type", "").startswith(STRICT_RELATIONSHIPS) for entry in entries)

    def to_bytes(self) -> bytes:
        buffer, is_strict = io.BytesIO(), self.is_strict
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in self.names:
                member = zipfile.ZipInfo(name)
                if not name.lower().endswith(_ALREADY_COMPRESSED):
                    member.compress_type = zipfile.ZIP_DEFLATED
                data = self.read(name)
                if is_strict and name.endswith(".xml") and self._is_changed(_key(name)):
                    data = to_strict(data)
                archive.writestr(member, data, compresslevel=1 if len(data) > LARGE_PART else 6)
        return buffer.getvalue()

    def _member(self, name: str) -> zipfile.ZipInfo:
        if name not in self:
            raise damaged(f"{name[:200]} is missing")
        return self._members[_key(name)]

    def _is_changed(self, key: str) -> bool:
        return key in self._edited or key in self._written

    def _forget(self, key: str) -> None:
        self._written.pop(key, None)
        self._trees.pop(key, None)
        self._edited.discard(key)

    def _drop_override(self, name: str) -> None:
        for entry in list(self.xml(CONTENT_TYPES)):
            if _key(entry.get("PartName", "")) == _key(name):
                self.edit(CONTENT_TYPES).remove(entry)


def _name(spelled: str) -> str:
    return spelled.replace("\\", "/").lstrip("/")


def _key(spelled: str) -> str:
    return unquote(_name(spelled)).lower()


def relationships_part(source: str) -> str:
    folder, name = posixpath.split(source)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def open_zip(data: bytes, max_bytes: int) -> zipfile.ZipFile:
    if data.startswith(COMPOUND_FILE_SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise encrypted()
        raise QuireError(
            Code.OFFICE_OLD_FORMAT,
            "The file is in the binary format of Office 97-2003. Save it as .docx, .xlsx or "
            ".pptx in Office or LibreOffice.",
        )
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*ZIP_FAULTS, ValueError):
        if data.startswith(b"PK"):
            raise damaged("it is cut short, or its zip directory is broken") from None
        raise QuireError(
            Code.NOT_AN_OFFICE_FILE,
            f"The file is {_describe(data)}, not a Word, Excel or PowerPoint file. Correct its "
            "extension, or save it again from the program that made it.",
        ) from None
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise encrypted()
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile cannot bound the others.
    if any(member.compress_type not in methods or member.header_offset < 0 for member in members):
        raise damaged("it is packed in a way that Office does not read")
    if len(members) > MAX_PARTS:
        raise QuireError(Code.OFFICE_TOO_LARGE, f"The file has over {MAX_PARTS:,} parts. Split it.")
    # zipfile never returns more than a member's declared size, so this sum is a true bound.
    if sum(member.file_size for member in members) > max_bytes:
        raise QuireError(
            Code.OFFICE_TOO_LARGE,
            f"The file expands to more than {max_bytes:,} bytes. If you trust it, raise "
            "QUIRE_MAX_DECOMPRESSED_BYTES.",
        )
    return archive


def encrypted() -> QuireError:
    return QuireError(
        Code.OFFICE_ENCRYPTED,
        "The file is encrypted with a password or a rights label. Save an unprotected copy "
        "from its program.",
    )


def _describe(data: bytes) -> str:
    if not data:
        return "empty"
    signatures = {b"%PDF-": "a PDF", b"{\\rtf": "RTF", b"<": "HTML or plain XML"}
    start = data[:64].lstrip(b"\xef\xbb\xbf \t\r\n")
    return next((kind for mark, kind in signatures.items() if start.startswith(mark)), "other data")
