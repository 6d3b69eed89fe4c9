"""`read-doc` with `compareWith`: each difference, with its place in both documents."""

import asyncio
from collections.abc import Sequence

from quire_model.anchors import Anchor, attachment_path, parse_anchor
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.markdown_text import escape
from quire_model.omissions import Omissions
from quire_model.parts import Info, Part
from quire_model.writing import shortened
from quire_services.documents import Source
from quire_services.documents.gaps import describe_gaps, gap_in
from quire_services.documents.locating import locate, name_of
from quire_services.reading.differences import Difference, Word, compare, wording_of
from quire_services.reading.filling import fitted
from quire_services.reading.paging import Paging
from quire_services.reading.request import short_digest
from quire_services.runtime import Services


async def compare_documents(
    services: Services,
    paths: Sequence[str],
    password: str | None,
    cursor: str | None,
    max_bytes: int,
) -> str:
    anchors = list(map(parse_anchor, paths))
    if any(anchor.place for anchor in anchors):
        raise invalid_arguments("`compareWith` compares whole documents. Give both without a place")
    sources = [await locate(services, anchor.path, password) for anchor in anchors]
    names = [await name_of(services, source) for source in sources]
    digest = short_digest([source.sha256 for source in sources])
    if_stale = "A file has changed. Compare again without `cursor`."
    paging = Paging.resumed("d", digest, cursor, if_stale)
    notes: list[str] = []
    contents = [
        await _read(services, *pair, password, notes) for pair in zip(sources, names, strict=True)
    ]
    attached = [sorted(it.sha256 for it in info.attachments) for info, _ in contents]
    if attached[0] != attached[1]:
        first = " and ".join(
            attachment_path(name, [1]) for name, own in zip(names, attached, strict=True) if own
        )
        notes.insert(0, f"The attachments differ, and are not compared. Name them, as {first}.")
    is_printed = [source.format.has_pages for source in sources]
    if any(is_printed):
        notes.append("Running headers and footers are not compared.")
    words = [await asyncio.to_thread(wording_of, it, any(is_printed)) for _, it in contents]
    found = await asyncio.to_thread(compare, words[0], words[1], any(is_printed))
    count = len(found.differences)
    head = [f"{count:,} difference(s) in wording from {names[0]} (<del>) to {names[1]} (<ins>)."]
    head += [f"{found.renumbered} clause number(s) and references to them are renumbered."] * bool(
        found.renumbered
    )
    head += fitted(notes, max_bytes // 5)
    lines = (_line(it, names, max(max_bytes // 16, 60)) for it in found.differences[paging.skip :])
    return paging.reply(head, lines, count, max_bytes)


async def _read(
    services: Services, source: Source, name: str, password: str | None, notes: list[str]
) -> tuple[Info, list[Part]]:
    async with services.library.open(source, password) as document:
        parts = [part async for part in document.parts()]
    gaps = list(filter(None, map(gap_in, parts)))
    if unread := [gap for gap in gaps if gap.cause != "illegible"]:  # They would pass for deleted.
        raise QuireError(Code.DOCUMENT_INCOMPLETE, f"{name}: {describe_gaps(unread)}")
    omissions = Omissions(document.info.warnings)
    for part in parts:
        omissions.add_part(part, shows_margins=True)
    notes += (f"Note on {name}: {notice.message}" for notice in omissions.notices)
    if any(part.page and part.page.is_scanned for part in parts):
        notes.append(f"Note on {name}: It was read by OCR, whose slips show as differences.")
    if document.info.tally.changes:
        notes.append(f"Note on {name}: Its tracked changes count as accepted.")
    return document.info, parts


def _line(it: Difference, names: Sequence[str], room: int) -> str:
    def spelled(words: Sequence[Word], tag: str = "") -> str:
        text = "".join(word.text for word in words)
        shown = escape(shortened(text.strip(), room))
        return " " * text.startswith(" ") + (f"<{tag}>{shown}</{tag}>" if tag and shown else shown)

    places = f"[{Anchor(names[0], it.old_place)}] [{Anchor(names[1], it.new_place)}]"
    if it.kind == "moved":
        return f"{places} moved:{spelled(it.old)}"
    if it.kind == "shifted" and (old := it.old[0].column) and (new := it.new[0].column):
        moved = f"moved from column {old[0]} to {new[0]}"
        return f"{places} {moved}:{spelled(it.old)}, after{spelled(it.before) or ' nothing'}"
    change = spelled(it.old, "del") + spelled(it.new, "ins")
    return f"{places} {it.kind}: {(spelled(it.before) + change + spelled(it.after)).strip()}"
