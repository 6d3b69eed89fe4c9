"""Names for generations and for what is in them. An element's ID is local to its page."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from quire_model.elements import Element, type_of
from quire_model.parts import Part


class Ref(msgspec.Struct, frozen=True):
    """A generation: these bytes, extracted under these settings. Both are SHA-256 in hex."""

    sha256: str
    fingerprint: str

    @property
    def document_id(self) -> str:
        return f"doc_{self.sha256}"


class Identified(msgspec.Struct, frozen=True):
    id: str  # `<type>:<page>:<count within page and type>`
    page: int
    reading_order: int  # From 0, across types.
    element: Element


def identified(page: Part) -> Iterator[Identified]:
    """Yield the page's body elements with their IDs, in reading order."""
    counts: Counter[str] = Counter()
    for order, element in enumerate(page.content):
        kind = type_of(element)
        counts[kind] += 1
        yield Identified(f"{kind}:{page.number}:{counts[kind]}", page.number, order, element)
