"""The heading path on one PDF page, which is laid out without the pages before it."""

from collections.abc import Sequence

import msgspec

from quire_model.elements import Block
from quire_model.parts import Entry, Heading, Part
from quire_services.search.analysis import words_of
from quire_services.search.pieces import HeadingPath, PieceCutter, TextPiece

_BELOW_BOOKMARKS = 32  # Added to the level of a heading that has no bookmark.
_MAX_NUMBERING_WORDS = 3  # "Appendix B.2" may stand before the title on the page, or in the mark.
_MAX_TITLE_CHARS = 300
_MAX_MARKS_ON_PAGE = 100


def page_pieces(page: Part, outline: Sequence[Heading]) -> list[TextPiece]:
    """Cut a page into pieces. Bookmarks give the sections that began on earlier pages."""
    entries = list(page.entries)
    blocks = {
        at: entry.element
        for at, entry in enumerate(entries)
        if isinstance(entry.element, Block) and entry.element.layer == "body"
    }
    here = [mark for mark in outline if mark.part == page.number][:_MAX_MARKS_ON_PAGE]
    marked = _find_marks(here, blocks)
    path = HeadingPath()
    for mark in outline:
        # A bookmark whose title is not found on its page is taken to point at the top.
        at_top = mark.part == page.number and mark not in marked.values()
        if at_top or (mark.part and mark.part < page.number):
            path.enter(mark.level, mark.title)
    for at, block in blocks.items():
        if at in marked:
            entries[at] = _as_heading(entries[at], block, marked[at].level)
        elif block.role == "heading":
            level = _BELOW_BOOKMARKS + (block.heading_level or 1)
            entries[at] = _as_heading(entries[at], block, level)
    return list(PieceCutter(path).pieces(entries))


def _find_marks(marks: list[Heading], blocks: dict[int, Block]) -> dict[int, Heading]:
    short = [at for at, block in blocks.items() if marks and len(block.text) <= _MAX_TITLE_CHARS]
    short.sort(key=lambda at: blocks[at].role != "heading")
    words = {at: words_of(blocks[at].text) for at in short}
    found: dict[int, Heading] = {}
    for mark in marks:
        title = words_of(mark.title)
        for at in short:
            if at not in found and _is_same_title(title, words[at]):
                found[at] = mark
                break
    return found


def _is_same_title(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted((first, second), key=len)
    extra = len(longer) - len(shorter)
    return bool(shorter) and extra <= _MAX_NUMBERING_WORDS and longer[extra:] == shorter


def _as_heading(entry: Entry, block: Block, level: int) -> Entry:
    heading = msgspec.structs.replace(block, role="heading", heading_level=level)
    return msgspec.structs.replace(entry, element=heading)
