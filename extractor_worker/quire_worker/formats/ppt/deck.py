"""The slides of a binary presentation."""

import struct
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from quire_model.elements import Annotation, Block, Element, Figure
from quire_model.geometry import Box
from quire_worker.compound import CompoundFile, unwrapped, worded_faults
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.flow.story import Story, StoryCell, concealed
from quire_worker.formats.ppt.records import TEXT_HEADER, Record, records, story_of
from quire_worker.ooxml.package import encrypted
from quire_worker.slides.deck import Shape, Slide, box_at, fitted

_SIZE, _SLIDE_ATOM, _SLIDE_REFERENCE, _SHOW, _LIST, _OBJECT = 1001, 1007, 1011, 1017, 4080, 4113
_FONTS, _PICTURES = (1010, 2005, 4023), (1035, 0xF000, 0xF001, 0xF007)
_TOP_GROUP, _COMMENTS, _STRING = (1036, 0xF002, 0xF003), (5000, 5002, 5003, 12000), 4026
_GROUP, _SHAPE, _SPACE, _TEXT_BOX = 0xF003, 0xF004, 0xF009, 0xF00D
_INNER_ANCHOR, _ANCHOR, _OPTIONS, _PLACEHOLDER = 0xF00F, 0xF010, (0xF00B, 0xF122), (0xF011, 3011)
_TEXT_REFERENCE, _FOOTERS, _FOOTER_FLAGS = 3998, 4057, 4058
_PICTURE_OPTION, _TABLE_OPTION, _FLAGS_OPTION, _HIDDEN = 0x104, 0x39F, 0x3BF, 0x20002
_TITLE_KINDS, _MARGIN_PLACEHOLDERS = (0, 6), (7, 8, 9, 10)
_ENCRYPTED = 0xF3D1C4DF
UNITS_A_POINT = 8
SAME_EDGE_PT = 1.0

Texts = list[list[Record]]


class BinaryPresentation:
    def __init__(self, data: bytes, max_bytes: int, findings: Findings) -> None:
        file = CompoundFile.holding("ppt", data)
        self._findings, findings.metadata = findings, file.metadata()
        self._stream = memoryview(file.read("PowerPoint Document"))
        self._pictures = memoryview(file.read("Pictures"))
        with worded_faults():
            token, last_edit = struct.unpack_from("<II", file.read("Current User"), 12)
            if token == _ENCRYPTED:
                raise encrypted()
            self._offsets = self._read_directory(last_edit)
            document = self._object(self._at(last_edit).number(16))
            width, height = struct.unpack_from("<ii", document.children(_SIZE)[0].data)
            self._slides = _listed(document, 0)
            self._notes = {it.number(12): (it, texts) for it, texts in _listed(document, 2)}
            self._masters = {it.number(12): it.number() for it, _ in _listed(document, 1)}
            self._footer = _footer_lines(document)
            self._fonts = [it.text for it in document.below(*_FONTS)]
            self._stored = [it.number(28) for it in document.below(*_PICTURES)]
            self._attach_objects(max_bytes)
        frame = box_at(0, 0, width / UNITS_A_POINT or 720, height / UNITS_A_POINT or 540)
        self.size, self.count = (frame.width, frame.height), len(self._slides)

    def slide(self, number: int) -> Slide:
        reference, texts = self._slides[number - 1]
        with worded_faults():
            record = self._object(reference.number())
            slide = Slide(self._shapes(record, texts), comments=list(_comments(record)))
            slide.is_hidden = any(it.number(10, 2) & 4 for it in record.children(_SHOW))
            lines = _footer_lines(record) or self._footer
            slide.backdrop = [Shape([Block(text=line) for line in lines])]
            for atom in record.children(_SLIDE_ATOM):
                if (master := self._masters.get(atom.number(12))) and atom.number(20, 2) & 1:
                    slide.backdrop += self._shapes(self._object(master), [], fixed_only=True)
                if notes := self._notes.get(atom.number(16)):
                    shapes = self._shapes(self._object(notes[0].number()), notes[1])
                    elements = (it for shape in shapes for it in shape.elements)
                    slide.notes = [it for it in elements if it.layer == "body" and it.text]
        return slide

    def _at(self, offset: int) -> Record:
        return next(records(self._stream[offset:]), Record(0, 0, self._stream[:0]))

    def _object(self, key: int) -> Record:
        return self._at(self._offsets[key])

    def _read_directory(self, edit: int) -> dict[int, int]:
        """Each save adds a directory of what it changed, and points to the save before."""
        offsets: dict[int, int] = {}
        while edit:
            save = self._at(edit)
            directory, at = self._at(save.number(12)), 0
            while at < len(directory.data):
                count, first = divmod(directory.number(at), 2**20)
                for index in range(count):
                    offsets.setdefault(first + index, directory.number(at + 4 + 4 * index))
                at += 4 + 4 * count
            edit = save.number(8) if save.number(8) < edit else 0
        return offsets

    def _attach_objects(self, room: int) -> None:
        found = map(self._at, sorted(set(self._offsets.values())))
        for number, record in enumerate((it for it in found if it.kind == _OBJECT), 1):
            data = bytes(record.data)
            if record.instance:
                data = zlib.decompressobj().decompress(data[4:], max(room, 1))
            room -= len(data)
            name, data = unwrapped(f"object{number}.bin", data)
            self._findings.attach(name, partial(bytes, data))

    def _shapes(self, page: Record, texts: Texts, fixed_only: bool = False) -> list[Shape]:
        groups = page.below(*_TOP_GROUP)
        if fixed_only:
            shapes = (it for group in groups for it in group.children(_SHAPE))
            return [self._shape(it, texts) for it in shapes if not it.below(*_PLACEHOLDER)]
        return [it for group in groups for it in self._members(group, texts, lambda box: box)]

    def _members(
        self, group: Record, texts: Texts, to_slide: Callable[[Box], Box]
    ) -> Iterator[Shape]:
        for member in group.children(_SHAPE, _GROUP)[1:]:  # The first is the group itself.
            if member.kind == _SHAPE:
                box = _box_of(member)
                yield replace(self._shape(member, texts), box=box and to_slide(box))
                continue
            own = member.children(_SHAPE)[0]
            frame, space = _box_of(own), _box_of(own, _SPACE)
            frame = frame and to_slide(frame)
            inner = partial(fitted, inner=space, outer=frame) if frame and space else to_slide
            shapes = list(self._members(member, texts, inner))
            yield from (
                [Shape(_table(shapes), frame)] if _options(own).get(_TABLE_OPTION) else shapes
            )

    def _shape(self, record: Record, texts: Texts) -> Shape:
        atoms = [it for box in record.children(_TEXT_BOX) for it in box.children()]
        for reference in [it for it in atoms if it.kind == _TEXT_REFERENCE]:
            atoms = texts[reference.number()] if reference.number() < len(texts) else []
        elements, options = story_of(atoms, self._fonts).elements, _options(record)
        if any(it.number(4, 1) in _MARGIN_PLACEHOLDERS for it in record.below(*_PLACEHOLDER)):
            elements = [replace(it, layer="footer") for it in elements]
        if index := options.get(_PICTURE_OPTION):
            elements.append(self._picture(index))
        if options.get(_FLAGS_OPTION, 0) & _HIDDEN == _HIDDEN:
            elements = concealed(elements, "marked_hidden")
        kinds = [it.number() for it in atoms if it.kind == TEXT_HEADER]
        return Shape(elements, is_title=bool(kinds) and kinds[0] in _TITLE_KINDS)

    def _picture(self, index: int) -> Figure:
        for offset in self._stored[index - 1 : index]:
            for record in records(self._pictures[offset:]):
                return self._findings.picture(bytes(record.data))
        return Figure()


def _listed(document: Record, instance: int) -> list[tuple[Record, Texts]]:
    """Return the slides or the pages of notes, each with the texts of its placeholders."""
    pages: list[tuple[Record, Texts]] = []
    for listing in (it for it in document.children(_LIST) if it.instance == instance):
        for record in listing.children():
            if record.kind == _SLIDE_REFERENCE:
                pages.append((record, []))
            elif pages and record.kind == TEXT_HEADER:
                pages[-1][1].append([record])
            elif pages and pages[-1][1]:
                pages[-1][1][-1].append(record)
    return pages


def _footer_lines(owner: Record) -> list[str]:
    """Return the date and the footer that are set for slides, and switched on."""
    lines: list[str] = []
    for settings in (it for it in owner.children(_FOOTERS) if it.instance == 3):
        flags = sum(it.number(2, 2) for it in settings.children(_FOOTER_FLAGS))
        shown = {0: flags & 5 == 5, 2: flags & 0x20}
        lines += (printable(it.text) for it in settings.children(_STRING) if shown.get(it.instance))
    return lines


def _options(shape: Record) -> dict[int, int]:
    tables = (it.data[: 6 * it.instance] for it in shape.children(*_OPTIONS))
    return {key % 2**14: value for it in tables for key, value in struct.iter_unpack("<HI", it)}


def _box_of(shape: Record, *kinds: int) -> Box | None:
    for record in shape.children(*kinds or (_ANCHOR, _INNER_ANCHOR)):
        left, top, right, bottom = struct.unpack_from(
            "<4h" if len(record.data) < 16 else "<4i", record.data
        )
        if record.kind == _ANCHOR:
            left, top = top, left
        return box_at(*(it / UNITS_A_POINT for it in (left, top, right - left, bottom - top)))
    return None


def _table(shapes: list[Shape]) -> list[Element]:
    """A table is a group of boxes, and of the lines between them."""
    cells = [(it.box, it.elements) for it in shapes if it.box and it.box.area > 0]
    lefts = sorted({round(box.left) for box, _ in cells})
    tops = sorted({round(box.top) for box, _ in cells})
    rows: list[list[StoryCell]] = [[] for _ in tops]
    for box, elements in sorted(cells, key=lambda cell: cell[0].left):
        row, column = tops.index(round(box.top)), lefts.index(round(box.left))
        down = bisect_left(tops, box.bottom - SAME_EDGE_PT) - row
        across = bisect_left(lefts, box.right - SAME_EDGE_PT) - column
        (content := Story()).blocks = [elements] if elements else []
        rows[row].append(StoryCell(content, down, across, column + 1))
    (story := Story()).table(rows)
    return story.elements


def _comments(slide: Record) -> Iterator[Element]:
    for comment in slide.below(*_COMMENTS):
        texts = {it.instance: printable(it.text) for it in comment.children(_STRING)}
        yield Annotation(subtype="Comment", author=texts.get(0), text=texts.get(1, ""))
