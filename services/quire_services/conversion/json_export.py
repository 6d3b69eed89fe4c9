"""A document as `quire convert --format json` writes it. Pages have a flat form of their own."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from quire_model.parts import Info, Part
from quire_services.documents import Source

FORMAT_VERSION = 1


def json_pieces(source: Source, parts: Iterable[Part], info: Callable[[], Info]) -> Iterator[bytes]:
    """The info comes last, since it may be known only once the parts have been read."""
    has_pages = source.format.has_pages
    key = "pages" if has_pages else "parts"
    yield f'{{"format_version":{FORMAT_VERSION},"sha256":"{source.sha256}","{key}":['.encode()
    for index, part in enumerate(parts):
        yield (b",\n" if index else b"\n") + msgspec.json.encode(_page(part) if has_pages else part)
    described = _info_of_pages(info()) if has_pages else info()
    yield b'\n],"info":' + msgspec.json.encode(described) + b"}\n"


def _page(part: Part) -> dict[str, Any]:
    rest = {"label": part.label, "elements": part.elements, "warnings": part.warnings}
    given = {key: value for key, value in rest.items() if value}
    return {"number": part.number, **msgspec.to_builtins(part.page), **given}


def _info_of_pages(info: Info) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(info)
    del fields["type"]
    if not fields.get("tally"):  # Pages that are read on demand are not counted.
        fields.pop("tally", None)
    for heading in fields.get("outline", ()):
        if heading.pop("place", None):
            heading["page"] = heading.pop("part")
    return {"page_count": fields.pop("part_count"), **fields}
