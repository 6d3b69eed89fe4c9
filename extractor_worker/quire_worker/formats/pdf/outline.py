"""A PDF's bookmarks as a flat list, read without recursion and each at most once."""

from collections.abc import Iterator
from itertools import islice

import pymupdf

from quire_model.parts import Heading
from quire_model.places import PagePlace
from quire_worker.document_state import kept_for_document
from quire_worker.formats.pdf.destinations import page_of, target_of
from quire_worker.formats.pdf.native.objects import (
    as_text,
    catalog,
    get,
    is_dictionary,
    object_number,
)

MAX_OUTLINE_ENTRIES = 20_000
MAX_OUTLINE_LEVEL = 32
MAX_TITLE_LENGTH = 1000


@kept_for_document()  # The description and the profile both ask.
def read_outline(document: pymupdf.Document) -> tuple[Heading, ...]:
    """Return the first `MAX_OUTLINE_ENTRIES` bookmarks, in the order that a viewer lists them."""
    return tuple(islice(_walk(document), MAX_OUTLINE_ENTRIES))


def _walk(document: pymupdf.Document) -> Iterator[Heading]:
    pending = [(get(catalog(document), "Outlines/First"), 1)]
    seen: set[int] = set()
    while pending:
        item, level = pending.pop()
        number = object_number(item)
        if not is_dictionary(item) or (number and number in seen):
            continue
        seen.add(number)
        pending.append((get(item, "Next"), level))
        pending.append((get(item, "First"), min(level + 1, MAX_OUTLINE_LEVEL)))
        target = target_of(item)
        page = None if target is None else page_of(document, target)
        yield Heading(
            title=" ".join((as_text(get(item, "Title"), MAX_TITLE_LENGTH) or "").split()),
            level=level,
            place=PagePlace(page) if page else None,
            part=page or 0,
        )
