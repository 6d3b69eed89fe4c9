"""Link annotations as elements, and their URLs on the text that they cover."""

import pymupdf

from quire_model.elements import Destination, Link
from quire_model.geometry import Box
from quire_model.parts import Notice
from quire_worker.formats.pdf.annotations import MAX_TEXT_LENGTH, RawAnnotation
from quire_worker.formats.pdf.content import Line
from quire_worker.formats.pdf.destinations import resolve, target_of
from quire_worker.formats.pdf.native.objects import as_name, as_text, catalog, get
from quire_worker.formats.pdf.spans import TextIndex
from quire_worker.formats.pdf.text import clean

MAX_URL_LENGTH = 8192
MAX_ANCHOR_LINES = 3  # A box over more lines than this covers an area, not a phrase.

_INCOMPLETE = Notice(code="link_incomplete", message="A link has no target that can be followed.")
_AMBIGUOUS = Notice(
    code="link_anchor_ambiguous",
    message="A link covers several lines, so its text may include words that are not its own.",
)
_UNRESOLVED = Notice(
    code="link_destination_unresolved", message="A link names a place that the PDF does not define."
)
_INVALID = Notice(
    code="link_destination_invalid", message="A link leads to a page that the PDF does not have."
)


def read_links(
    document: pymupdf.Document, annotations: list[RawAnnotation], index: TextIndex
) -> tuple[list[Link], list[Notice]]:
    """Return the page's links, and set `url` on the spans under those that have one."""
    links, warnings = [], []
    for raw in annotations:
        if raw.subtype != "Link":
            continue
        url, destination = _target(document, raw)
        words = []
        for region in raw.regions():
            lines = index.lines_at(region)
            if len(lines) > MAX_ANCHOR_LINES and region.height > 2 * lines[0].box.height:
                warnings.append(_AMBIGUOUS)
            words += [_anchor(line, region, url, index) for line in lines]
        if destination is None and url is None:
            warnings.append(_INCOMPLETE)
        elif destination is not None and destination.kind == "unresolved":
            warnings.append(_UNRESOLVED if destination.name else _INVALID)
        links.append(
            Link(
                box=raw.box,
                text=" ".join(clean(" ".join(words)).split()),
                url=url,
                destination=destination,
                annotation_text=as_text(get(raw.source, "Contents"), MAX_TEXT_LENGTH),
                source_id=raw.source_id,
            )
        )
    return links, warnings


def _anchor(line: Line, region: Box, url: str | None, index: TextIndex) -> str:
    if url is None:
        return index.text_of(line, region)
    spans = index.isolate(line, region)
    for span in spans:
        span.url = url
    return "".join([span.text for span in spans])


def _target(
    document: pymupdf.Document, raw: RawAnnotation
) -> tuple[str | None, Destination | None]:
    if (target := target_of(raw.source)) is not None:
        return None, resolve(document, target)
    if as_name(get(raw.source, "A/S")) != "URI":
        return None, None  # A script, a program to launch or another file: none is followed.
    url = as_text(get(raw.source, "A/URI"))
    if url is None or len(url) > MAX_URL_LENGTH:
        return None, None
    if ":" not in url:
        base = "http://" if url.startswith("www.") else as_text(get(catalog(document), "URI/Base"))
        url = (base or "")[:MAX_URL_LENGTH] + url
    return url.replace("\n", "").replace("\t", ""), None
