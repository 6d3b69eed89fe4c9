"""Paragraphs that a column or a page break has cut, made whole again for reading.

Stored blocks stay as they are printed, since each has one box on one page.
"""

import re
from collections.abc import Iterable, Iterator

import msgspec

from quire_model.elements import Block, Element
from quire_model.marks import marks_within
from quire_model.text import is_unspaced

MIN_BROKEN_LENGTH = 40  # Anything shorter is a label, and never ran out of room.
# These two bound what is held back and copied, whatever a document holds.
MAX_HELD_ELEMENTS = 200
MAX_JOINED_LENGTH = 20_000

_UNFINISHED = re.compile(r"(?:[^\W\d_][-‐]?|[,，、])$")
_HYPHENATED = re.compile(r"(?<![-\w])[^\W\d_]{2,}[-‐]$")
_NO_FULL_STOP = re.compile("[\u0e00-\u0eff]")  # In Thai and Lao, every paragraph looks unfinished.


def rejoin_paragraphs(elements: Iterable[Element]) -> Iterator[Element]:
    """Yield the elements, with whatever stood between a paragraph's halves after the whole."""
    broken: Block | None = None
    held: list[Element] = []
    for element in elements:
        if broken and _is_aside(element) and len(held) < MAX_HELD_ELEMENTS:
            held.append(element)
            continue
        if broken and isinstance(element, Block) and _continues(broken, element):
            element = _joined(broken, element)
        elif broken:
            yield from (broken, *held)
            held = []
        broken = element if isinstance(element, Block) and _is_unfinished(element) else None
        if broken is None:
            yield from (element, *held)
            held = []
    if broken:
        yield from (broken, *held)


def _is_aside(element: Element) -> bool:
    if not isinstance(element, Block) or element.role in ("caption", "footnote"):
        return True
    runs_up_a_margin = element.box is not None and element.box.height > 8 * element.box.width
    return runs_up_a_margin and element.text.isascii()


def _is_unfinished(block: Block) -> bool:
    return (
        block.role in ("text", "list")
        and MIN_BROKEN_LENGTH <= len(block.text) < MAX_JOINED_LENGTH
        and bool(_UNFINISHED.search(block.text[-2:]))
    )


def _continues(broken: Block, block: Block) -> bool:
    """Tell whether the block goes on in mid-sentence, and not from just below."""
    if block.role != "text" or not (broken.box and block.box):
        return False
    start = block.text[:1]
    has_no_case = is_unspaced(start) and (start.isalpha() or start in "、，")
    goes_on = start.islower() or (has_no_case and not _NO_FULL_STOP.match(start))
    return goes_on and block.box.top < broken.box.bottom


def _joined(broken: Block, rest: Block) -> Block:
    head = broken.text
    if _HYPHENATED.search(head[-40:]):
        head = head[:-1]
    elif head[-1] not in "-‐" and not is_unspaced(head[-1]):
        head += " "
    shift = len(head)
    marks = (
        *marks_within(broken.marks, 0, shift),
        *marks_within(rest.marks, 0, len(rest.text), at=shift),
    )
    return msgspec.structs.replace(broken, text=head + rest.text, marks=marks, box=rest.box)
