"""A binary Word file as a DOCX with the same text, and as much of its look as bears on meaning."""

import re
import struct
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice, pairwise
from xml.sax.saxutils import escape

import msgspec

from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.formats.doc import binary
from quire_worker.formats.doc.binary import Properties, WordFile, number, wide_text, wide_texts
from quire_worker.formats.doc.definitions import (
    numbering_of,
    paragraph_properties,
    quoted,
    run_properties,
    styles_of,
    valued,
)
from quire_worker.ooxml.package import Package
from quire_worker.ooxml.xml import A, R, W

_DELETED, _INSERTED, _INSERTER, _DELETER = 0x0800, 0x0801, 0x4804, 0x4863
_LOCATION, _IS_FORM_DATA, _SYMBOL = 0x6A03, 0x0806, 0x6A09
_IN_TABLE, _ENDS_ROW, _DEPTH, _ENDS_INNER_CELL, _ENDS_INNER_ROW = (
    0x2416,
    0x2417,
    0x6649,
    0x244B,
    0x244C,
)
_PIECES = re.compile("[\x00-\x1f]|[^\x00-\x1f]+")
_CONTROLS = {
    "\t": "<w:tab/>",
    "\x0b": "<w:br/>",
    "\x0e": "<w:br/>",
    "\x1e": "<w:noBreakHyphen/>",
    "\x14": '<w:fldChar w:fldCharType="separate"/>',
    "\x15": '<w:fldChar w:fldCharType="end"/>',
}
_BEGIN = '<w:fldChar w:fldCharType="begin">'
_NAMESPACES = " ".join(
    f'xmlns:{key}="{it[1:-1]}"' for key, it in zip("war", (W, A, R), strict=True)
)
_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
_MAIN = "word/document.xml"
_SEPARATOR_STORIES = 6  # They come before the headers, of which each section has six.
_UNDEFINED_RESULT = 25
MAX_TABLE_DEPTH = 20


class _Table(msgspec.Struct):
    rows: list[tuple[list[str], bytes]] = []  # Each with its definition.
    cells: list[str] = []
    blocks: list[str] = []  # Of the open cell.


def as_docx(file: WordFile, findings: Findings) -> Package:
    return _Rewriter(file, findings).package()


class _Rewriter:
    def __init__(self, file: WordFile, findings: Findings) -> None:
        self._file, self._findings = file, findings
        self._package = Package.empty()
        self._revisers = list(wide_texts(file.table(binary.REVISERS), 6))
        self._marks: dict[int, str] = {}  # What stands for the character at a position.
        self._pictures: dict[int, str] = {}

    def package(self) -> Package:
        file = self._file
        self._package.relate("", "officeDocument", _MAIN)
        self._add("styles", "styles", styles_of(file))
        self._add("numbering", "numbering", numbering_of(file))
        self._add_notes("footnote", binary.FOOTNOTE_MARKS, binary.FOOTNOTES, 2)
        self._add_notes("endnote", binary.ENDNOTE_MARKS, binary.ENDNOTES, 2)
        self._add_notes("comment", binary.COMMENT_MARKS, binary.COMMENTS, 30)
        unplaced = self._place_boxes()
        body = self._blocks(*file.stories["body"]) + unplaced + "".join(self._sections())
        self._write(_MAIN, "document", f"<w:body>{body}</w:body>", "document.main")
        return self._package

    def _write(self, part: str, root: str, content: str, kind: str) -> None:
        xml = f"<w:{root} {_NAMESPACES}>{content}</w:{root}>"
        self._package.write(part, xml.encode(), _TYPE.format(kind))

    def _add(self, kind: str, root: str, content: str) -> str:
        part = self._package.unused_name(f"word/{kind}{{}}.xml")
        self._write(part, root, content, kind)
        return self._package.relate(_MAIN, kind, part)

    def _stories(self, name: str, table: int, size: int = 0) -> Iterator[str]:
        start, end = self._file.stories[name]
        reached = 0
        for first, last in pairwise(self._file.plex(table, size)[0]):
            yield self._blocks(start + max(first, reached), min(start + last, end))
            reached = max(reached, last)

    def _add_notes(self, kind: str, marks: int, texts: int, size: int) -> None:
        owners = list(wide_texts(self._file.table(binary.COMMENTERS), 0))
        found = zip(*self._file.plex(marks, size), self._stories(kind, texts), strict=False)
        notes = []
        for key, (position, record, blocks) in enumerate(found, 1):
            author = "".join(islice(owners, number(record, 20), number(record, 20) + 1))
            notes.append(f'<w:{kind} w:id="{key}" w:author={quoted(author)}>{blocks}</w:{kind}>')
            self._marks[position] = f'<w:{kind}Reference w:id="{key}"/>'
        self._add(f"{kind}s", f"{kind}s", "".join(notes))

    def _place_boxes(self) -> str:
        """Anchor each text box where its shape is, and return those that have none."""
        positions, shapes = self._file.plex(binary.SHAPES, 26)
        anchors = {number(shape, size=4): at for at, shape in zip(positions, shapes, strict=False)}
        boxes = self._file.plex(binary.TEXT_BOXES, 22)[1][:-1]  # The last is a spare.
        unplaced = ""
        for box, blocks in zip(boxes, self._stories("box", binary.TEXT_BOXES, 22), strict=False):
            if (position := anchors.get(number(box, 14, 4))) is None:
                unplaced += blocks
            else:
                self._marks[position] = f"<w:pict><w:txbxContent>{blocks}</w:txbxContent></w:pict>"
        return unplaced

    def _sections(self) -> Iterator[str]:
        for index, blocks in enumerate(self._stories("header", binary.HEADERS)):
            if index >= _SEPARATOR_STORIES and "<w:t " in blocks:
                kind, root = ("header", "hdr") if index % 6 in (0, 1, 4) else ("footer", "ftr")
                key = self._add(kind, root, blocks)
                yield f'<w:sectPr><w:{kind}Reference w:type="default" r:id="{key}"/></w:sectPr>'

    def _blocks(self, start: int, end: int) -> str:
        tables, runs = [_Table()], list[str]()  # The first table stands for the story itself.
        fields: list[
            int | None
        ] = []  # For each open field, its first run while it shows no result.
        for position, text, found in self._file.runs(start, end):
            for piece in _PIECES.finditer(text):
                at = position + piece.start()
                if piece[0] in "\r\x07\x0c":
                    mark = self._tracked("", found) + run_properties(found, self._file.fonts)
                    _end_paragraph(tables, runs, piece[0], self._file.paragraph_at(at), mark)
                    runs, fields = [], [-1 if it is not None else None for it in fields]
                elif piece[0] == "\x01" and number(found.get(_IS_FORM_DATA, b"")):
                    if fields and (first := fields[-1]) is not None and first >= 0:
                        runs[first] = runs[first].replace(_BEGIN, _BEGIN + self._form(found))
                else:
                    if piece[0] == "\x13":
                        fields.append(len(runs))
                    elif piece[0] in "\x14\x15" and fields:
                        fields[-1:] = [None] * (piece[0] == "\x14")
                    is_code = bool(fields) and fields[-1] is not None
                    content = self._content(piece[0], at, found, is_code)
                    look = run_properties(found, self._file.fonts)
                    runs.append(self._tracked(f"<w:r><w:rPr>{look}</w:rPr>{content}</w:r>", found))
        if runs:
            _end_paragraph(tables, runs, "\r", {}, "")
        _close_tables(tables, 0)
        return "".join(tables[0].blocks)

    def _tracked(self, run: str, found: Properties) -> str:
        for flag, who, tag in ((_DELETED, _DELETER, "del"), (_INSERTED, _INSERTER, "ins")):
            if number(found.get(flag, b"")) & 1:
                index = number(found.get(who) or found.get(_INSERTER, b""))
                author = "".join(self._revisers[index : index + 1])
                run = f'<w:{tag} w:id="0" w:author={quoted(author)}>{run}</w:{tag}>'
        return run

    def _content(self, text: str, position: int, found: Properties, is_code: bool) -> str:
        if mark := self._marks.pop(position, ""):
            return mark + self._content(text[1:], position + 1, found, is_code)
        if text == "\x13":
            return f"{_BEGIN}</w:fldChar>"
        if text in ("\x01", "\x08"):
            return self._picture(
                number(found.get(_LOCATION, b""), size=4) if text == "\x01" else -1
            )
        if symbol := found.get(_SYMBOL):
            font = "".join(self._file.fonts[number(symbol) : number(symbol) + 1])
            return f'<w:sym w:font={quoted(font)} w:char="{number(symbol, 2):04X}"/>' * len(text)
        if text < " ":
            return _CONTROLS.get(text, "")
        whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        tag = "instrText" if is_code else "t"
        return f'<w:{tag} xml:space="preserve">{escape(printable(whole))}</w:{tag}>'

    def _picture(self, at: int) -> str:
        if at not in self._pictures:
            data, key = self._file.data, ""
            figure = self._findings.picture(data[at : at + number(data, at, 4)] if at >= 0 else b"")
            if figure.name:
                part = f"word/media/{figure.name}"
                self._package.write(part, self._findings.pictures[figure.name](), figure.mime_type)
                key = self._package.relate(_MAIN, "image", part)
            self._pictures[at] = f'<w:drawing><a:blip r:embed="{key}"/></w:drawing>'
        return self._pictures[at]

    def _form(self, found: Properties) -> str:
        start = number(found.get(_LOCATION, b""), size=4)
        data = self._file.data[start + 68 : start + number(self._file.data, start, 4)]
        kind, result = number(data, 4) & 3, number(data, 4) >> 2 & 0x1F
        name, at = wide_text(data, 10)
        result = number(data, at + 2) if result == _UNDEFINED_RESULT else result
        settings = f"<w:checkBox>{valued('checked', result)}</w:checkBox>" if kind == 1 else ""
        if kind == 2:
            at += 4
            for _ in range(5):  # Its format, two help texts and two macros.
                at = wide_text(data, at)[1] + 2
            options = "".join(valued("listEntry", it) for it in wide_texts(data, at + 6))
            settings = f"<w:ddList>{valued('result', result)}{options}</w:ddList>"
        return f"<w:ffData>{valued('name', name)}{settings}</w:ffData>"


def _end_paragraph(
    tables: list[_Table], runs: list[str], sign: str, found: Properties, mark: str
) -> None:
    def flag(key: int) -> int:
        return number(found.get(key, b""), size=4)

    depth = min(flag(_DEPTH) or flag(_IN_TABLE), MAX_TABLE_DEPTH)
    _close_tables(tables, depth)
    tables += (_Table() for _ in range(depth + 1 - len(tables)))
    table = tables[-1]
    if depth and (flag(_ENDS_ROW) or flag(_ENDS_INNER_ROW)):
        table.rows.append((table.cells, found.get(binary.TABLE_DEFINITION, b"")))
        table.cells = []
        return
    properties = f"<w:pPr>{paragraph_properties(found)}<w:rPr>{mark}</w:rPr></w:pPr>"
    table.blocks.append(f"<w:p>{properties}{''.join(runs)}</w:p>")
    if depth and (sign == "\x07" or flag(_ENDS_INNER_CELL)):
        table.cells.append("".join(table.blocks))
        table.blocks = []


def _close_tables(tables: list[_Table], depth: int) -> None:
    while len(tables) > depth + 1:
        table = tables.pop()
        tables[-1].blocks += (_table_xml(table.rows), *table.cells, *table.blocks)


def _table_xml(rows: list[tuple[list[str], bytes]]) -> str:
    def edges_of(definition: bytes) -> tuple[int, ...]:
        return struct.unpack_from(f"<{definition[0] + 1}h", definition, 1) if definition else ()

    grid = sorted({edge for _, definition in rows for edge in edges_of(definition)})
    parts = [f'<w:gridCol w:w="{right - left}"/>' for left, right in pairwise(grid)]
    parts = [f"<w:tblGrid>{''.join(parts)}</w:tblGrid>"]
    for cells, definition in rows:
        columns = [bisect_left(grid, edge) for edge in edges_of(definition)]
        parts.append(f"<w:tr><w:trPr>{valued('gridBefore', sum(columns[:1]))}</w:trPr>")
        for index, blocks in enumerate(cells):
            span = columns[index + 1] - columns[index] if index + 1 < len(columns) else 1
            flags = number(definition, 1 + 2 * len(columns) + 20 * index)
            down = {1: "<w:vMerge/>", 3: valued("vMerge", "restart")}.get(flags >> 5 & 3, "")
            parts.append(f"<w:tc><w:tcPr>{valued('gridSpan', span)}{down}</w:tcPr>{blocks}</w:tc>")
        parts.append("</w:tr>")
    return f"<w:tbl>{''.join(parts)}</w:tbl>" if rows else ""
