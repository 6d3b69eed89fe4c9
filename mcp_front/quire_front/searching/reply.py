"""A search's answer as text within a size in bytes.

A document's own words are indented or follow an anchor, so they never pass for one of our lines.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from quire_front.searching.footer import Namer, footer
from quire_limits.paths import PathPolicy, real_path
from quire_limits.settings import Settings
from quire_model.anchors import Anchor
from quire_model.places import PagePlace
from quire_services.documents.locating import short_name
from quire_services.reading.filling import size_of
from quire_services.search.folder.hits import Hit
from quire_services.search.folder.service import Answer

MIN_HIT_BYTES = 300  # Fewer hits are better than hits too short to judge.
MAX_HIT_BYTES = 4000
PER_FILE_BYTES = 450
MAX_NAMED_COPIES = 2
INDENT = "  "
_NO_HITS, _NO_MORE = "No hits.", "No more hits."
_FOOTER_SHARE = 0.4
_CONTROLS = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")


def search_text(
    answer: Answer,
    policy: PathPolicy,
    settings: Settings,
    *,
    skip: int = 0,
    max_bytes: int,
    more: Callable[[int], str],
) -> str:
    """Show the hits after the first `skip`. `more` says how to go on after so many in all."""
    name = cache(partial(short_name, policy))
    hits = answer.found.hits[skip:]
    footer_bytes = int(max_bytes * _FOOTER_SHARE) if hits else max_bytes - size_of(_NO_HITS)
    closing = footer(answer, name, footer_bytes, ocr_is_off=settings.ocr_policy == "off")
    if not hits:
        return "\n".join([_NO_MORE if skip else _NO_HITS, *closing])
    for count in range(len(hits), 0, -1):
        is_cut = count < len(hits)
        going_on = [more(skip + count)] if is_cut or answer.found.has_more else []
        opening = [f"Cut to {count} of {len(hits)} hits to fit. {going_on[0]}"] if is_cut else []
        room = max_bytes - size_of(*opening, *going_on, *closing)
        if room >= count * MIN_HIT_BYTES:
            break
    counts = answer.tally.counts if answer.tally else {}
    room = min(room, count * PER_FILE_BYTES) if answer.tally else room
    texts = _hit_texts(hits[:count], name, room, counts)
    return "\n".join([*opening, *texts, *going_on, *closing])


def _hit_texts(hits: Sequence[Hit], name: Namer, room: int, counts: Mapping[str, int]) -> list[str]:
    """Share the room out evenly. What a short hit leaves goes to those after it."""
    texts = []
    for position, hit in enumerate(hits):
        share = min(MAX_HIT_BYTES, room // (len(hits) - position))
        texts.append(_hit_text(hit, name, share, counts.get(hit.files[0].key)))
        room -= size_of(texts[-1])
    return texts


def _hit_text(hit: Hit, name: Namer, max_bytes: int, count: int | None) -> str:
    path = name(real_path(hit.files[0].path))
    place, _ = hit.excerpt.passage(max_bytes)
    about = " > ".join(hit.excerpt.best.headings)
    if isinstance(place, PagePlace) and hit.label and hit.label != str(place.page):
        about = f"(printed page {hit.label}) {about}"
    if copies := hit.files[1:]:
        named = ", ".join(name(file.path) for file in copies[:MAX_NAMED_COPIES])
        others = len(copies) - MAX_NAMED_COPIES
        about += f" (also in {named}{f' and {others} more' if others > 0 else ''})"
    about = _CONTROLS.sub(" ", about).strip()
    if size_of(about) > max_bytes // 4:  # The innermost headings say most.
        about = "…" + about.encode()[-(max_bytes // 4) :].decode(errors="ignore")
    if count:
        about += f" ({count} matching {'page' if isinstance(place, PagePlace) else 'passage'}(s))"
    room = max_bytes - size_of(f"[{Anchor(path, place)}] {about}")
    while True:
        place, passage = hit.excerpt.passage(room)
        cited = PagePlace(place.page) if isinstance(place, PagePlace) else place
        lines = [INDENT + line.rstrip() for line in passage.splitlines() if line.strip()]
        text = "\n".join([f"[{Anchor(path, cited)}] {about}".rstrip(), *lines, ""])
        if size_of(text) <= max_bytes or room <= 0:
            return text
        room -= size_of(text) - max_bytes
