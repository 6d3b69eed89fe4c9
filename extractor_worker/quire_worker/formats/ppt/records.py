"""The records of a binary presentation, and the text that they hold."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from quire_worker.flow.spans import Style
from quire_worker.flow.story import PLAIN, Story, list_item
from quire_worker.flow.symbols import from_symbols

TEXT_HEADER, _WIDE_TEXT, _STYLES, _NARROW_TEXT = 3999, 4000, 4001, 4008
_FIELDS = (4056, 4087, 4088, 4089, 4090)  # A slide's number, date or footer, which "*" stands for.
_BULLETED_KINDS = (1, 7, 8)
# The fields that a mask's bits announce, in their order, with their sizes.
_PARAGRAPH_FIELDS = (
    (0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2),
    (0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2), (0x100000, 0), (0x10000, 2), (0xE0000, 2),
    (0x200000, 2),
)  # fmt: skip
_LOOK, _FONT, _SYMBOL_FONT, _POSITION = 0xFFFF, 0x10000, 0x800000, 0x80000
_RUN_FIELDS = (
    (_LOOK, 2), (_FONT, 2), (0x200000, 2), (0x400000, 2), (_SYMBOL_FONT, 2), (0x20000, 2),
    (0x40000, 4), (_POSITION, 2),
)  # fmt: skip


class Record(NamedTuple):
    kind: int
    instance: int
    data: memoryview

    def children(self, *kinds: int) -> list["Record"]:
        return [it for it in records(self.data) if not kinds or it.kind in kinds]

    def below(self, *path: int) -> list["Record"]:
        found = [self]
        for kind in path:
            found = [child for it in found for child in it.children(kind)]
        return found

    def number(self, at: int = 0, size: int = 4) -> int:
        return int.from_bytes(self.data[at : at + size], "little")

    @property
    def text(self) -> str:
        return bytes(self.data).decode("utf-16-le", "replace").partition("\0")[0]


def records(data: memoryview) -> Iterator[Record]:
    at = 0
    while at + 8 <= len(data):
        head, kind, size = struct.unpack_from("<HHI", data, at)
        yield Record(kind, head >> 4, data[at + 8 : at + 8 + size])
        at += 8 + size


def story_of(atoms: Sequence[Record], fonts: Sequence[str]) -> Story:
    """Read the records that follow one text's header."""
    found, story = {it.kind: it for it in atoms}, Story()
    if narrow := found.get(_NARROW_TEXT):
        units = list(narrow.data)
    else:
        data = found[_WIDE_TEXT].data if _WIDE_TEXT in found else b""
        units = list(struct.unpack_from(f"<{len(data) // 2}H", data))
    for field in (it for it in atoms if it.kind in _FIELDS and it.number() < len(units)):
        units[field.number()] = ord(" ")
    styles = found[_STYLES].data if _STYLES in found else memoryview(b"")
    paragraphs, at = _runs(styles, 0, len(units) + 1, _PARAGRAPH_FIELDS)
    looks, _ = _runs(styles, at, len(units) + 1, _RUN_FIELDS)
    has_bullets = TEXT_HEADER in found and found[TEXT_HEADER].number() in _BULLETED_KINDS
    start = 0
    for at, unit in enumerate([*units, 13]):
        if unit == 13 or looks[at] is not looks[start]:
            _add(story, units[start:at], looks[start], fonts)
            start = at + (unit == 13)
        if unit == 13:
            own = paragraphs[at]
            is_item = own[0xF] & 1 if own.get(0, 0) & 1 else has_bullets
            story.end(list_item("•", own.get(-1, 0)) if is_item else PLAIN)
    return story


def _add(story: Story, units: list[int], look: dict[int, int], fonts: Sequence[str]) -> None:
    text = struct.pack(f"<{len(units)}H", *units).decode("utf-16-le", "replace")
    font = "".join(fonts[look.get(_SYMBOL_FONT, len(fonts)) :][:1])
    text = "".join(from_symbols(it, font) if it >= "\uf000" else it for it in text)
    flags = look.get(_LOOK, 0) & look.get(0, 0)
    found: dict[Style, object] = {
        ("bold", None): flags & 1,
        ("italic", None): flags & 2,
        ("superscript", None): 0 < look.get(_POSITION, 0) <= 100,
    }
    story.add(text.replace("\x0b", "\n"), [style for style, is_set in found.items() if is_set])


def _runs(
    data: memoryview, at: int, length: int, fields: Sequence[tuple[int, int]]
) -> tuple[list[dict[int, int]], int]:
    """Return each character's fields by their bits, with the mask under 0 and a level under -1."""

    def take(size: int) -> int:
        nonlocal at
        at += size
        return int.from_bytes(data[at - size : at], "little")

    looks: list[dict[int, int]] = []
    while len(looks) < length and at < len(data):
        count = take(4)
        look = {-1: take(2)} if fields is _PARAGRAPH_FIELDS else {}
        look[0] = take(4)
        for bits, size in fields:
            if look[0] & bits:
                look[bits] = take(size or 4 * take(2))
        looks += [look] * min(count, length - len(looks))
    return looks + [{}] * (length - len(looks)), at
