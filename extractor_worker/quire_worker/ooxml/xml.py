"""A package's XML in the transitional namespaces, whole or as a stream."""

from collections.abc import Iterator

from lxml import etree

from quire_model.parts import Metadata
from quire_worker.ooxml.package import Package, Xml, damaged, local_name, parse_xml
from quire_worker.ooxml.strict import to_transitional

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
SPREADSHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
S = f"{{{SPREADSHEET}}}"
MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"

CHUNK_BYTES = 2**18
MAX_PROPERTY_CHARS = 1000


def chunks(package: Package, part: str) -> Iterator[bytes]:
    """Yield a part's bytes, cut only between tags, with strict namespaces made transitional."""
    with package.open(part) as stream:
        rest = b""
        while data := stream.read(CHUNK_BYTES):
            cut = data.rfind(b"<")
            whole, rest = (rest + data[:cut], data[cut:]) if cut >= 0 else (rest + data, b"")
            yield to_transitional(whole)
        yield to_transitional(rest)


def load(package: Package, part: str | None) -> Xml:
    """Return a part's tree, or an empty element for a part that the file does not have."""
    if part is None or part not in package:
        return etree.Element("absent")
    return parse_xml(package.read_xml(part), part)


def stream(package: Package, part: str, *tags: str) -> Iterator[Xml]:
    """Yield the elements with these tags as they close. Pass each to `release` when done."""
    parser = etree.XMLPullParser(("end",), tag=tags, resolve_entities=False, collect_ids=False)
    checked = False
    try:
        for chunk in chunks(package, part):
            parser.feed(chunk)
            for _, element in parser.read_events():
                if not checked and element.getroottree().docinfo.doctype:
                    raise damaged(f"{part} declares XML entities, which Office files never do")
                checked = True
                yield element
        parser.close()
    except etree.XMLSyntaxError:
        raise damaged(f"{part} is not well-formed XML, or is nested too deeply") from None


def release(element: Xml) -> None:
    """Free a streamed element and its earlier siblings, so that memory stays flat."""
    element.clear()
    parent = element.getparent()
    while parent is not None and element.getprevious() is not None:
        del parent[0]


def integer(text: str | None, default: int = 0) -> int:
    try:
        return int(text[:12]) if text else default
    except ValueError:
        return default


def read_metadata(package: Package) -> Metadata:
    core = load(package, package.related("", "core-properties"))
    values = {local_name(item): (item.text or "").strip()[:MAX_PROPERTY_CHARS] for item in core}
    return Metadata(
        title=values.get("title") or None,
        author=values.get("creator") or None,
        subject=values.get("subject") or None,
        keywords=values.get("keywords") or None,
        creation_date=values.get("created") or None,
        mod_date=values.get("modified") or None,
    )
