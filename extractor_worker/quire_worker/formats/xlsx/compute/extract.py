"""The workbook that the engine gets: only the cells that are needed, and no looks.

Only the formulas to compute are formulas in it. The others are their stored results, so what Excel
computed is built on and never second-guessed.
"""

import io
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from quire_model.places import Area
from quire_worker.formats.xlsx.compute.dependencies import Dependencies, LiveCells, Selection
from quire_worker.formats.xlsx.compute.lookups import Lookups, by_match
from quire_worker.formats.xlsx.formulas import Formula, Reference
from quire_worker.formats.xlsx.spelling import address, letters, spell
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import FORMULA
from quire_worker.formats.xlsx.write.runs import Run, Span
from quire_worker.formats.xlsx.write.sheet import Sheet, cell_pattern, plain
from quire_worker.formats.xlsx.write.strings import SHARED_CELL
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import (
    OFFICE_RELATIONSHIPS,
    RELATIONSHIPS_NAMESPACE,
    TYPES_NAMESPACE,
    serialize_xml,
)
from quire_worker.ooxml.xml import SPREADSHEET

_TALL_ROWS, _FEW_COLUMNS = 1000, 6
_SPACES = f'xmlns="{SPREADSHEET}" xmlns:r="{OFFICE_RELATIONSHIPS}"'
_ARITHMETIC = re.compile(r"[-+*/^%().\d]+")
_NOT_COPIED = re.compile(r' (?:s|vm|x14ac:\w+)="[^"<>]*"(?=[^<>]*>)')


def extract(book: Workbook, graph: Dependencies, live: Selection) -> bytes:
    needed: dict[str, set[Area]] = defaultdict(set)
    spans: dict[str, list[Span]] = defaultdict(list)
    for span in live:
        run = span.run
        spans[run.sheet.name].append(span)
        needed[run.sheet.name].add(span.room)
        for read in graph.inputs[run].reads:
            needed[read.sheet].add(read.reach(span.top - run.top, span.bottom - run.top))
    files, strings, changing = _Files(), set[str](), LiveCells(live)
    lookups = Lookups(book, changing)
    for name in book.names:
        rows = filters = ""
        if name in book.sheet_parts:
            copy = _cropped(book.sheet(name), needed[name])
            columns = {s: text for s in spans[name] if (text := _at_once(s, graph, changing))}
            _freeze_others(copy, [s for s in spans[name] if s not in columns], graph, lookups)
            for span, text in columns.items():
                first = span.top, span.run.column
                formula = f'<f t="array" ref="{span.output}">{markup.escape(text)}</f>'
                copy.put(*first, f'<c r="{address(*first)}">{formula}</c>')
            rows = _NOT_COPIED.sub("", "".join(copy.rows[row] for row in sorted(copy.rows)))
            filters = "".join(map(plain, copy.root.iterchildren("{*}autoFilter")))
            strings.update(SHARED_CELL.findall(rows))
        part = files.add("workbook.xml", "worksheet")
        tables = [serialize_xml(table.root) for table in book.tables if table.sheet == name]
        listed = "".join(f'<tablePart r:id="{files.add(part, "table", it)}"/>' for it in tables)
        content = f"<sheetData>{rows}</sheetData>{filters}<tableParts>{listed}</tableParts>"
        files.write(part, f"<worksheet {_SPACES}>{content}</worksheet>")
        files.sheets.append(part)
    files.add("workbook.xml", "sharedStrings", _shared_strings(book, set(map(int, strings))))
    files.add("workbook.xml", "sheetMetadata", markup.DYNAMIC_ARRAYS)
    files.write("workbook.xml", _main_part(book, files.sheets))
    return files.close()


class _Files:
    """A flat package, in which a relationship's ID is the name of its target."""

    def __init__(self) -> None:
        self.sheets: list[str] = []
        self._buffer = io.BytesIO()
        self._archive = zipfile.ZipFile(self._buffer, "w")
        self._links = defaultdict(list, {"": [("officeDocument", "workbook.xml")]})
        self._kinds = {"workbook.xml": "sheet.main"}

    def add(self, source: str, kind: str, data: str | bytes | None = None) -> str:
        # The engine looks for the metadata by its usual name.
        name = "metadata.xml" if kind == "sheetMetadata" else f"{kind}{len(self._kinds)}.xml"
        self._kinds[name] = kind
        self._links[source].append((kind, name))
        if data is not None:
            self.write(name, data)
        return name

    def write(self, name: str, data: str | bytes) -> None:
        self._archive.writestr(f"xl/{name}", data)

    def close(self) -> bytes:
        for source, links in self._links.items():
            folder = "xl/" if source else ""
            entries = "".join(
                f'<Relationship Id="{name}" Type="{OFFICE_RELATIONSHIPS.rstrip("/")}/{kind}" '
                f'Target="/xl/{name}"/>'
                for kind, name in links
            )
            text = f'<Relationships xmlns="{RELATIONSHIPS_NAMESPACE}">{entries}</Relationships>'
            self._archive.writestr(f"{folder}_rels/{source}.rels", text)
        types = "".join(
            f'<Override PartName="/xl/{name}" ContentType="{markup.CONTENT_TYPE.format(kind)}"/>'
            for name, kind in self._kinds.items()
        )
        text = f'<Types xmlns="{TYPES_NAMESPACE}">{types}</Types>'
        self._archive.writestr("[Content_Types].xml", text)
        self._archive.close()
        return self._buffer.getvalue()


def _main_part(book: Workbook, parts: list[str]) -> str:
    quoted = (markup.escape(name).replace('"', "&quot;") for name in book.names)
    sheets = "".join(
        f'<sheet name="{name}" sheetId="{number}" r:id="{part}"/>'
        for number, (name, part) in enumerate(zip(quoted, parts, strict=True), 1)
    )
    return (
        f'<workbook {_SPACES}><workbookPr date1904="{book.date1904:d}"/><sheets>{sheets}</sheets>'
        f"<definedNames>{''.join(map(plain, book.defined_names()))}</definedNames></workbook>"
    )


def _shared_strings(book: Workbook, used: set[int]) -> str:
    texts = {n: book.value_in(f'<c t="s"><v>{n}</v></c>') for n in used}
    items = ["<si><t/></si>"] * (max((n for n in used if texts[n] is not None), default=0) + 1)
    for number, text in texts.items():
        if isinstance(text, str):
            items[number] = f'<si><t xml:space="preserve">{markup.escape(spell(text))}</t></si>'
    return f"<sst {_SPACES}>{''.join(items)}</sst>"


def _cropped(sheet: Sheet, areas: set[Area]) -> Sheet:
    """Return the rows of some areas and, where the tall ones are narrow, only their columns."""
    numbers = sorted(sheet.rows)
    tall = {area for area in areas if area.bottom - area.top > _TALL_ROWS}
    columns = {n for a in tall for n in range(a.left, min(a.right, a.left + _FEW_COLUMNS) + 1)}
    if len(columns) > _FEW_COLUMNS:
        tall = set()
    wanted = cell_pattern("|".join(map(letters, columns)))
    rows = {
        row: f"{text.partition('>')[0].removesuffix('/')}>{''.join(wanted.findall(text))}</row>"
        for row in _rows_within(numbers, tall)
        if (text := sheet.rows[row])
    }
    rows.update((row, sheet.rows[row]) for row in _rows_within(numbers, areas - tall))
    return sheet.with_rows(rows)


def _rows_within(numbers: list[int], areas: set[Area]) -> Iterator[int]:
    done = 0
    for top, bottom in sorted((area.top, area.bottom) for area in areas):
        start, end = max(done, bisect_left(numbers, top)), bisect_right(numbers, bottom)
        yield from numbers[start:end]
        done = max(done, end)


def _freeze_others(copy: Sheet, live: list[Span], graph: Dependencies, lookups: Lookups) -> None:
    """Leave only the live formulas, each with a text of its own that names no table."""
    live_in_row: dict[int, list[Run]] = defaultdict(list)
    for span in sorted(live, key=lambda span: span.run.column):
        for row in span.rows:
            live_in_row[row].append(span.run)

    inverted = {span.run for span in live if _has_inverted_range(span.run)}
    narrowed = {run for run, _, _ in live if lookups.has(run, graph.inputs[run].plain)} - inverted
    formulas = {run: by_match(graph.inputs[run].plain) for run, _, _ in live}
    respelled = inverted | narrowed | {run for run, it in formulas.items() if it is not run.formula}

    def element(run: Run, row: int) -> str:
        formula, down = formulas[run], row - run.top
        if run in narrowed:
            text = str(lookups.narrowed(run, graph.inputs[run].plain, down))
        else:
            text = str(formula.moved(down).upright()) if run in inverted else formula.copied(down)
        extent = Area.cell(row, run.column) if run.is_dynamic else run.array
        options = f' t="array" ref="{extent}"' if extent else ""
        return f"<f{options}>{markup.escape(text)}</f>"

    for row, text in copy.rows.items():
        runs = live_in_row.get(row)
        if not runs:
            text = FORMULA.sub("", text)
        elif "<f " in text or text.count("<f>") != len(runs):
            cells = {n: markup.with_formula(cell, None) for n, cell in copy.cells(row).items()}
            for run in runs:
                start = f'<c r="{address(row, run.column)}"' + ' cm="1"' * run.is_dynamic
                cells[run.column] = f"{start}>{element(run, row)}</c>"
            text = f"{text.partition('>')[0]}>{''.join(cells.values())}</row>"
        elif not respelled.isdisjoint(runs):
            first, *rest = FORMULA.split(text)[:: FORMULA.groups + 1]
            text = first + "".join(element(r, row) + t for r, t in zip(runs, rest, strict=True))
        copy.rows[row] = text
    for run, top, _ in live:
        if run.array:  # The engine lays every array out afresh, and needs the room.
            copy.clear(run.array, keep=(top, run.column))


def _at_once(span: Span, graph: Dependencies, changing: LiveCells) -> str | None:
    """Spell a long column of plain arithmetic as one array formula, which loads far faster."""
    run, inputs = span.run, graph.inputs[span.run]
    if len(span.rows) < _TALL_ROWS or run.array or not any(read.top_moves for read in inputs.reads):
        return None
    first, last = span.top - run.top, span.bottom - run.top
    if any(changing.touch(read.sheet, read.reach(first, last)) for read in inputs.reads):
        return None
    pieces = inputs.plain.moved(first).pieces
    for index, piece in enumerate(pieces):
        if isinstance(piece, Reference) and len(piece.corners) == 1:
            end = piece.corners[0].moved(last - first, 0)
            pieces[index] = Reference(piece.prefix, tuple(dict.fromkeys((*piece.corners, end))))
        elif not (isinstance(piece, str) and _ARITHMETIC.fullmatch(piece)):
            return None
    return str(Formula(pieces))


def _has_inverted_range(run: Run) -> bool:
    """Excel reads `A9:A1` as `A1:A9`, and the engine does not."""
    ends = [run.formula, run.formula.moved(run.bottom - run.top)]
    return any(formula.upright().pieces != formula.pieces for formula in ends)
