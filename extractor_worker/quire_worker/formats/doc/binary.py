"""The text of a binary Word file, and the properties that hold at each position of it."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise

from quire_model.errors import Code, QuireError
from quire_worker.compound import CompoundFile
from quire_worker.ooxml.package import damaged, encrypted

Properties = dict[int, bytes]  # Operands by their sprm.

# Positions in the file's list of tables.
STYLES, FOOTNOTE_MARKS, FOOTNOTES, COMMENT_MARKS, COMMENTS, HEADERS = 1, 2, 3, 4, 5, 11
_RUN_PAGES, _PARAGRAPH_PAGES, FONTS, _PIECES, COMMENTERS = 12, 13, 15, 33, 36
ENDNOTE_MARKS, ENDNOTES, REVISERS, TEXT_BOXES, LISTS, LIST_USES = 46, 47, 51, 56, 73, 74
SHAPES = 40
_STORIES = ("body", "footnote", "header", "macro", "comment", "endnote", "box")
_FIRST_VERSION = 0xC0  # Of Word 97.
_PAGE_BYTES = 512
_HUGE_PROPERTIES, TABLE_DEFINITION = 0x6646, 0xD608
STYLE = 0x4600


def number(data: bytes, at: int = 0, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")


def wide_text(data: bytes, at: int) -> tuple[str, int]:
    """Return a text that follows its length, and where it ends."""
    end = at + 2 + 2 * number(data, at)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


def wide_texts(data: bytes, at: int) -> Iterator[str]:
    while at < len(data):
        text, at = wide_text(data, at)
        yield text


def properties_in(data: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(data):
        key, at = number(data, at), at + 2
        size = (1, 1, 2, 4, 2, 2, 0, 3)[key >> 13]
        if key == TABLE_DEFINITION:
            size, at = max(number(data, at) - 1, 0), at + 2
        elif not size:
            size, at = data[at], at + 1
        found[key] = data[at : at + size]
        at += size
    return found


class WordFile:
    def __init__(self, file: CompoundFile) -> None:
        self._main = file.read("WordDocument")
        flags = number(self._main, 10)
        if flags & 0x100:
            raise encrypted()
        if number(self._main, 2) < _FIRST_VERSION:
            raise QuireError(
                Code.OFFICE_OLD_FORMAT, "The file is of Word 95 or earlier. Save it as .docx."
            )
        self._tables = file.read("1Table" if flags & 0x200 else "0Table")
        self.data = file.read("Data")
        lengths = struct.unpack_from("<7I", self._main, 0x4C)
        self.stories = dict(zip(_STORIES, pairwise(accumulate(lengths, initial=0)), strict=True))
        self._starts, self._pieces = self._read_pieces()
        if max(self._starts[-1], sum(lengths)) > len(self._main):
            raise damaged("its text is cut short")
        self._runs = self._read_pages(_RUN_PAGES)
        self._paragraphs = self._read_pages(_PARAGRAPH_PAGES)

    def table(self, index: int, *, to_end: bool = False) -> bytes:
        start, size = struct.unpack_from("<II", self._main, 0x9A + 8 * index)
        return self._tables[start : None if to_end and size else start + size]

    def plex(self, index: int, size: int) -> tuple[list[int], list[bytes]]:
        return _plex(self.table(index), size)

    @cached_property
    def fonts(self) -> list[str]:
        data, at, names = self.table(FONTS), 4, []
        while at < len(data):
            end = at + 1 + data[at]
            names.append(data[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0])
            at = end
        return names

    def runs(self, start: int, end: int) -> Iterator[tuple[int, str, Properties]]:
        """Yield stretches of one look. Each UTF-16 unit is one character of their text."""
        while start < min(end, self._starts[-1]):
            offset, width, piece_end = self._locate(start)
            edges, looks = self._runs
            at = bisect_right(edges, offset)
            count = min(end, piece_end) - start
            if at < len(edges):
                count = min(count, max((edges[at] - offset) // width, 1))
            data = self._main[offset : offset + count * width]
            if width == 1:
                text = data.decode("cp1252", "replace")
            else:
                text = "".join(map(chr, struct.unpack(f"<{count}H", data)))
            yield start, text, properties_in(looks[at - 1]) if 0 < at <= len(looks) else {}
            start += count

    def paragraph_at(self, position: int) -> Properties:
        edges, looks = self._paragraphs
        at = bisect_right(edges, self._locate(position)[0])
        data = looks[at - 1] if 0 < at <= len(looks) else b""
        found = {STYLE: data[:2]} | properties_in(data[2:])
        if huge := found.get(_HUGE_PROPERTIES):
            start = number(huge, size=4) + 2
            found |= properties_in(self.data[start : start + number(self.data, start - 2)])
        return found

    def _locate(self, position: int) -> tuple[int, int, int]:
        """Return a character's offset and width in the file, and the end of its piece."""
        index = bisect_right(self._starts, position) - 1
        offset = number(self._pieces[index], 2, 4)
        offset, width = (offset % 2**30 // 2, 1) if offset & 2**30 else (offset, 2)
        return offset + (position - self._starts[index]) * width, width, self._starts[index + 1]

    def _read_pieces(self) -> tuple[list[int], list[bytes]]:
        data, at = self.table(_PIECES), 0
        while data[at] == 1:
            at += 3 + number(data, at + 1)
        starts, pieces = _plex(data[at + 5 :], 8)
        if starts != sorted(starts):
            raise damaged("its text is out of order")
        return starts, pieces

    def _read_pages(self, index: int) -> tuple[list[int], list[bytes]]:
        """Return the offsets at which properties change, and those that hold from each."""
        found: dict[int, bytes] = {}
        for entry in dict.fromkeys(self.plex(index, 4)[1]):
            start = number(entry, size=4) % 2**22 * _PAGE_BYTES
            page = self._main[start : start + _PAGE_BYTES]
            edges = struct.unpack_from(f"<{page[-1] + 1}I", page)
            for item, edge in enumerate(edges[:-1]):
                at = 2 * page[4 * len(edges) + item * (1 if index == _RUN_PAGES else 13)]
                size = page[at] if at else 0
                if at and index == _PARAGRAPH_PAGES:
                    size, at = (2 * size - 1, at) if size else (2 * page[at + 1], at + 1)
                found[edge] = page[at + 1 : at + 1 + size]
            found.setdefault(edges[-1], b"")
        ordered = sorted(found)
        return ordered, [found[edge] for edge in ordered]


def _plex(data: bytes, size: int) -> tuple[list[int], list[bytes]]:
    """Return a table's positions, and the records that stand between them."""
    count = (len(data) - 4) // (4 + size)
    if count < 0:
        return [], []
    records = (4 * (count + 1) + size * index for index in range(count))
    return list(struct.unpack_from(f"<{count + 1}I", data)), [
        data[at : at + size] for at in records
    ]
