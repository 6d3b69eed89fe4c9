"""The words that a form made in XFA gives a screen reader for each field. Its PDF has no others."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import pymupdf

from quire_model.errors import QuireError
from quire_worker.document_state import kept_for_document
from quire_worker.formats.pdf.native.documents import decoded_size, stream_bytes
from quire_worker.formats.pdf.native.objects import as_text, catalog, get, items
from quire_worker.ooxml.package import Xml, local_name, parse_xml

MAX_TEMPLATE_BYTES = 20 * 2**20
_CONTAINERS = ("subform", "subformSet", "area", "exclGroup", "field", "pageSet", "pageArea")


@kept_for_document()
def spoken_labels(document: pymupdf.Document) -> dict[str, str]:
    """Return them by the fields' full names."""
    packets = list(items(get(catalog(document), "AcroForm/XFA")))
    for name, stream in zip(packets[::2], packets[1::2], strict=False):
        if (
            as_text(name) == "template"
            and decoded_size(stream, MAX_TEMPLATE_BYTES) <= MAX_TEMPLATE_BYTES
        ):
            with suppress(QuireError):
                return dict(_labels(parse_xml(stream_bytes(stream).strip()), "", Counter()))
    return {}


def _labels(parent: Xml, path: str, seen: Counter[str]) -> Iterator[tuple[str, str]]:
    """A container without a name adds no step to the path."""
    for node in (it for it in parent if local_name(it) in _CONTAINERS):
        name = "" if local_name(node) == "area" else node.get("name", "")
        if not name:
            yield from _labels(node, path, seen)
            continue
        own = f"{path}{name}[{seen[name]}]"
        seen[name] += 1
        texts = (node.findtext(f"{{*}}assist/{{*}}{it}") or "" for it in ("speak", "toolTip"))
        if text := next(filter(str.strip, texts), ""):
            yield own, text
        yield from _labels(node, f"{own}.", Counter())
