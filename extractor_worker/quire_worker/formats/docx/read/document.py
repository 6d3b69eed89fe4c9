"""A Word document in reading order. What a paragraph anchors follows that paragraph."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal

from msgspec.structs import replace

from quire_model.elements import Block, Cell, Element, FormField, ListItem, Table
from quire_model.parts import Entry, Revision, current_text
from quire_model.places import BlockPlace
from quire_worker.flow.findings import Findings
from quire_worker.flow.flatten import cell_content, flatten
from quire_worker.flow.parts import slice_table
from quire_worker.formats.docx.backdrops import Backdrops
from quire_worker.formats.docx.blocks import BLOCK_TAGS, children_among, is_outermost
from quire_worker.formats.docx.fields import MAX_PROMPT_CHARS, PLACEHOLDER, control_field
from quire_worker.formats.docx.headings import has_styled_headings, level_by_look
from quire_worker.formats.docx.notes import Comments, Notes
from quire_worker.formats.docx.numbering import Numbering
from quire_worker.formats.docx.read.paragraphs import Content, ParagraphReader
from quire_worker.formats.docx.revisions import REVISION_TAGS, shown_revisions
from quire_worker.formats.docx.styles import ParagraphLook, Styles
from quire_worker.formats.docx.tables import GridCell, read_grid
from quire_worker.formats.docx.walker import Walker
from quire_worker.formats.docx.xml import is_on
from quire_worker.ooxml.drawings import Drawings
from quire_worker.ooxml.package import Package, Xml, local_name
from quire_worker.ooxml.xml import R, W, load, release, stream


def read_docx(package: Package, findings: Findings) -> Iterator[Entry]:
    return _Document(package, findings).entries()


class _Document:
    def __init__(self, package: Package, findings: Findings) -> None:
        self._package, self._findings = package, findings
        self._main = package.main_part
        self._settings = self._load("settings")
        self._styles = Styles(self._load("styles"))
        self._numbering = Numbering(self._load("numbering"), self._styles)
        self._notes = Notes(self._load)
        self._comments = Comments(self._load)
        self._relationships = package.relationships(self._main)
        self._readers: dict[str, ParagraphReader] = {}
        self._shown_margins: set[str] = set()
        self._fields: list[FormField] = []  # Read, and not yet handed to an entry.
        self._revisions: list[Revision] = []  # Likewise.
        self._further_slices: set[int] = set()  # By identity, within the current block.
        self._has_headings = has_styled_headings(package, self._styles)
        self._initial = ""  # A drop capital that waits for its paragraph.
        self._number = 0  # Of the current block.
        backdrops = Backdrops(package, self._styles, lambda _: self._number)
        self._walker = Walker(self._styles, self._notes, backdrops)

    def entries(self) -> Iterator[Entry]:
        tags = (*BLOCK_TAGS, W + "sectPr", W + "altChunk", W + "commentRangeStart")
        for node in stream(self._package, self._main, *tags):
            name = local_name(node)
            if name == "altChunk":
                self._findings.warn(
                    "embedded_document",
                    "Part of the text is an embedded document, which is among the attachments.",
                )
            elif not is_outermost(node):
                continue
            elif name == "commentRangeStart":
                self._comments.mark(node)
            elif name == "sectPr":
                self._note_revisions(node)
                yield from self._placed(self._margins(node))
            else:
                self._number += 1
                yield from self._placed(self._top_block(node))
                release(node)
        yield from self._placed(self._comments_for(self._comments.unplaced_ids))
        if self._revisions or self._fields:  # Those of the last blocks, which have no text.
            yield from self._placed([Block(text="", layer="footer")])

    def _note_revisions(self, node: Xml) -> None:
        if next(node.iter(*REVISION_TAGS), None) is not None:
            self._revisions += shown_revisions(node, self._walker.pieces)

    def _placed(self, elements: Iterable[Element]) -> Iterator[Entry]:
        for element in elements:
            fields, self._fields = tuple(self._fields), []
            revisions, self._revisions = tuple(self._revisions), []
            continued = isinstance(element, Table) and id(element) in self._further_slices
            self._further_slices.discard(id(element))
            place = BlockPlace(max(self._number, 1))
            yield Entry(
                place=place,
                element=element,
                fields=fields,
                revisions=revisions,
                continued=continued,
            )

    def _top_block(self, node: Xml) -> Iterator[Element]:
        self._note_revisions(node)
        yield from self._block(node, self._main)
        if (section := node.find(f"{W}pPr/{W}sectPr")) is not None:
            yield from self._margins(section)

    def _story(self, container: Xml, part: str) -> Iterator[Element]:
        for node in children_among(container, *BLOCK_TAGS):
            yield from self._block(node, part)

    def _block(self, node: Xml, part: str) -> Iterator[Element]:
        self._note_enclosing_control(node)
        return self._paragraph(node, part) if node.tag == W + "p" else self._table(node, part)

    def _note_enclosing_control(self, node: Xml) -> None:
        wrapper = node.getparent()
        if wrapper is not None and wrapper.tag == W + "sdtContent" and node.getprevious() is None:
            texts = map(self._walker.text, children_among(wrapper, W + "p"))
            self._fields += control_field(next(wrapper.iterancestors()), partial("".join, texts))

    def _paragraph(self, node: Xml, part: str) -> Iterator[Element]:
        look, content = self._styles.paragraph(node), self._reader(part).read(node)
        item, level = self._numbering.next_item(node, look), look.heading_level
        if not (level or self._has_headings) and part == self._main and is_outermost(node):
            level = level_by_look(content.pieces, look, item.marker if item else "")
        initial, self._initial = self._initial, ""
        block = _text_block(content, look, item, level, initial)
        if block and _is_drop_capital(node):
            self._initial, block = block.text, None
        # A box or a blank is known by the words around it.
        label = " ".join(block.text.split())[:MAX_PROMPT_CHARS] if block else ""
        self._fields += (
            replace(it, label=it.label or label * (label != it.value)) for it in content.fields
        )
        if block:
            if "{{" in block.text:
                names = PLACEHOLDER.findall(current_text(block))
                self._fields += (FormField(name=it, kind="text", value="") for it in names)
            yield block
        for reason, pieces in content.hidden.items():
            if text := "".join(pieces).strip():
                yield Block(text=text, layer="hidden", hidden_reason=reason)
        yield from self._anchored(content, part)
        for element in self._anchored(content.concealed, part) if content.concealed else ():
            yield replace(element, layer="hidden", hidden_reason="marked_hidden")
        yield from self._comments_for(content.comment_ids)

    def _anchored(self, content: Content, part: str) -> Iterator[Element]:
        yield from content.figures
        for box in content.text_boxes:
            yield from self._story(box, part)
        for label, note in content.notes:
            self._note_revisions(note)
            text, aside = flatten(self._story(note, self._part(local_name(note) + "s")))
            yield Block(text=f"[^{label}] {text}", role="footnote")
            yield from aside

    def _comments_for(self, keys: Iterable[str]) -> Iterator[Element]:
        for annotation, node in filter(None, map(self._comments.take, keys)):
            self._note_revisions(node)
            text, aside = flatten(self._story(node, self._part("comments")))
            yield replace(annotation, text=text)
            yield from aside

    def _table(self, node: Xml, part: str) -> Iterator[Element]:
        grid, header_rows = read_grid(node)
        if len(grid) == 1 and len(grid[0]) == 1:  # A frame around ordinary text.
            yield from self._cell(grid[0][0], part)
            return
        rows: list[list[Cell]] = [[] for _ in grid]
        asides: list[list[Element]] = [[] for _ in grid]
        for index, row in enumerate(grid):
            for cell in row:
                self._note_enclosing_control(cell.nodes[0])
                text, marks, aside = cell_content(self._cell(cell, part))
                rows[index].append(
                    Cell(index + 1, cell.column, text, cell.row_span, cell.column_span, marks=marks)
                )
                asides[index] += aside
        has_text = any(cell.text for row in rows for cell in row)
        for table, indexes in slice_table(rows, header_rows):
            if indexes.start:
                self._further_slices.add(id(table))
            if has_text:
                yield table
            for index in indexes:
                yield from asides[index]

    def _cell(self, cell: GridCell, part: str) -> Iterator[Element]:
        for node in cell.nodes:
            yield from self._story(node, part)

    def _margins(self, section: Xml) -> Iterator[Element]:
        """Yield the headers and footers that a section shows, each wording once."""
        shown = {
            "first": is_on(section.find(W + "titlePg")),
            "even": is_on(self._settings.find(W + "evenAndOddHeaders")),
        }
        parent = section.getparent()
        if parent is not None and parent.tag == W + "sectPrChange":
            return
        for reference in section.iterchildren(W + "headerReference", W + "footerReference"):
            link = self._relationships.get(reference.get(R + "id", ""))
            if not link or not shown.get(reference.get(W + "type", ""), True):
                continue
            if link.target in self._readers:
                continue
            layer: Literal["header", "footer"]
            layer = "header" if reference.tag == W + "headerReference" else "footer"
            margin = load(self._package, link.target)
            self._note_revisions(margin)
            text, aside = flatten(self._story(margin, link.target))
            if text and text not in self._shown_margins:
                self._shown_margins.add(text)
                yield Block(text=text, layer=layer)
            for element in aside:
                yield element if element.layer == "hidden" else replace(element, layer=layer)

    def _reader(self, part: str) -> ParagraphReader:
        if part not in self._readers:
            drawings = Drawings(self._package, part)
            self._readers[part] = ParagraphReader(
                self._walker, drawings, self._notes, self._comments
            )
        return self._readers[part]

    def _part(self, kind: str) -> str:
        return self._package.related(self._main, kind) or self._main

    def _load(self, kind: str) -> Xml:
        return load(self._package, self._package.related(self._main, kind))


def _is_drop_capital(paragraph: Xml) -> bool:
    """Word keeps it in a paragraph of its own, before the rest of its word."""
    frame = paragraph.find(f"{W}pPr/{W}framePr")
    return frame is not None and frame.get(W + "dropCap") in ("drop", "margin")


def _text_block(
    content: Content, look: ParagraphLook, item: ListItem | None, level: int, initial: str
) -> Block | None:
    text, marks = content.spans.finish(initial, keep_indent=look.role == "code")
    if not text:
        return None
    if level:
        number = f"{item.marker} " if item and item.ordered else ""
        text, marks = content.spans.finish(number + initial)
        level = min(level, 6)
        return Block(
            text=text, marks=marks, role="heading", heading_level=level, is_title=look.is_title
        )
    if item:
        return Block(text=text, marks=marks, role="list", list_item=item)
    if content.displayed_equation and text.startswith("$") and text.endswith("$"):
        return Block(text=text, marks=marks, role="formula")
    return Block(text=text, marks=marks, role=look.role)
