"""The blocks that `read-doc`'s reports have in common."""

from collections.abc import Iterable, Iterator, Sequence

from quire_model.anchors import attachment_path
from quire_model.elements import Figure
from quire_model.parts import Entry, Heading, Image, Notice
from quire_services.reading.context import Reading
from quire_services.reading.filling import clipped, fitted

MAX_VALUE_BYTES = 200


def one_line(text: str, max_bytes: int = MAX_VALUE_BYTES) -> str:
    line = " ".join(text.split())
    return line if (short := clipped(line, max_bytes)) == line else short + "…"


def title_lines(title: str, reading: Reading, omitted: Iterable[Notice] = ()) -> list[str]:
    notices = dict.fromkeys((*reading.document.info.warnings, *omitted))
    warnings = [f"Note: {notice.message}" for notice in notices]
    name = f"File: {one_line(reading.name, reading.max_bytes // 6)}"
    attached = fitted(list(_attachment_lines(reading)), reading.max_bytes // 6)
    return [title, "=" * len(title), name, *fitted(warnings, reading.max_bytes // 6), *attached]


def _attachment_lines(reading: Reading) -> Iterator[str]:
    for number, it in enumerate(reading.document.info.attachments, 1):
        about = f"{one_line(it.name, 100)}, {it.byte_count:,} bytes"
        if not it.format:
            yield f"Attachment a{number}: {about}, of a type that cannot be read"
        elif reading.source.path:
            yield f"Attachment [{attachment_path(reading.name, [number])}]: {about}"
        else:
            yield f"Attachment a{number}: {about}, which can be read only from a saved file"


def metadata_lines(reading: Reading) -> list[str]:
    info, source = reading.document.info, reading.source
    values: dict[str, object] = {"title": info.metadata.title, "author": info.metadata.author}
    if not reading.document.format.has_pages:
        values |= {"filename": source.name, "sizeBytes": source.size}
        if info.sheets:
            names = ", ".join(sheet.name for sheet in info.sheets)
            values |= {"sheetNames": names, "sheetCount": len(info.sheets)}
    else:
        values |= {"pageCount": info.part_count, "isEncrypted": str(info.encrypted).lower()}
    return [f"{key}: {one_line(str(value))}" for key, value in values.items() if value]


def outline_lines(headings: Sequence[Heading], max_bytes: int) -> list[str]:
    """List headings, leaving out the deepest levels until the rest fit."""
    levels = sorted({heading.level for heading in headings}, reverse=True)
    lines: list[str] = []
    for depth in levels:
        shown = [heading for heading in headings if heading.level <= depth]
        lines = [f"{'  ' * (h.level - levels[-1])}{one_line(h.title)} [{h.place}]" for h in shown]
        if deeper := len(headings) - len(shown):
            lines.append(f"({deeper} deeper headings are not listed)")
        if fitted(lines, max_bytes) == lines:
            break
    return fitted(lines, max_bytes)


def image_lines(reading: Reading, figures: Iterable[Entry], max_bytes: int) -> list[str]:
    """List the document's pictures or, where it is read on demand, those among `figures`."""
    if not reading.document.format.on_demand:
        lines, scope = list(map(_image_line, reading.document.info.images)), "document"
    else:
        pictures = (
            e for e in figures if isinstance(e.element, Figure) and e.element.kind != "drawing"
        )
        lines, scope = [f"- {entry.place}" for entry in pictures], "the pages read"
    if not lines:
        return [f"No images in {scope}."]
    return [f"Found {len(lines)} image(s) in {scope}:", *fitted(lines, max_bytes)]


def _image_line(image: Image) -> str:
    return f"- {one_line(image.name)} ({one_line(image.mime_type)}, {image.byte_count} bytes)"


def classification_lines(reading: Reading, text: str) -> list[str]:
    from quire_services.projects.categories import classify

    found = classify(text, title=reading.document.info.metadata.title or "")
    scores = ", ".join(f"{name}: {hits}" for name, hits in found.scores.items() if hits)
    best = ", ".join(f"{name} ({hits})" for name, hits in found.top(3) if hits)
    return [
        "=== Category Classification ===",
        f"Category: {found.category}",
        f"Confidence: {found.confidence}",
        f"Category Scores: {scores or 'none'}",
        f"Top 3 Categories: {best or 'none'}",
    ]
