"""What programs export under a workbook's name: delimited text, HTML and Excel 2003's XML."""

from collections.abc import Iterator
from datetime import datetime

from quire_model.elements import Annotation, Block, Table
from quire_model.parts import Entry
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.formats.csv.rows import delimited_rows
from quire_worker.formats.html.reader import is_markup, page_entries, pages_in
from quire_worker.odf.package import attributes
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE, Xml, parse_xml
from quire_worker.ooxml.xml import integer
from quire_worker.sheets.grid import Row, SheetSource, Value, sheet_entries, text_value
from quire_worker.sheets.number_formats import compile_format

ONLY_SHEET = "Sheet1"
_SPREADSHEET = "urn:schemas-microsoft-com:office:spreadsheet"
_NAMED_FORMATS = {"Percent": "0.00%", "Fixed": "0.00", "Standard": "#,##0.00"}


def read_export(data: bytes, findings: Findings) -> Iterator[Entry]:
    """Read a file that is no zip."""
    if data.startswith(COMPOUND_FILE_SIGNATURE):
        from quire_worker.compound import CompoundFile
        from quire_worker.formats.xls.workbook import read_xls

        CompoundFile.holding("xls", data)
        yield from read_xls(data, findings)
        return
    pages = pages_in(data, findings)
    text = "".join(pages)
    if (
        "Workbook" in text[:2000]
        and f'"{_SPREADSHEET}"' in text[:2000]
        and "<html" not in text[:2000]
    ):
        sources = list(
            _xml_sheets(parse_xml(text[text.index("<", text.find("?>") + 1) :].encode()))
        )
    elif any(map(is_markup, pages)):
        sources = [_html_sheet(page_entries(pages, findings))]
    else:
        sources = [SheetSource(ONLY_SHEET, False, delimited_rows(text))] if text.strip() else []
    for source in sources:
        yield from sheet_entries(source, findings.sheets)


def _html_sheet(entries: Iterator[Entry]) -> SheetSource:
    """Put each paragraph in a row, and each table below the last."""
    rows: dict[int, list[Value]] = {}
    source, last = SheetSource(ONLY_SHEET, False), 0
    for entry in entries:
        element = entry.element
        if isinstance(element, Table):
            repeated = element.header_rows if entry.continued else 0
            last += bool(last) and not entry.continued
            for cell in (it for it in element.cells if it.row > repeated):
                top, left = last + cell.row - repeated, cell.column
                rows.setdefault(top, []).append(
                    text_value(left, cell.text)._replace(marks=cell.marks)
                )
                area = Area(top, left, top + cell.row_span - 1, left + cell.column_span - 1)
                source.merges |= {(top, left): area} if area.size > 1 else {}
            last += element.row_count - repeated
        elif isinstance(element, Block) and element.layer == "body":
            rows[last := last + 1] = [text_value(1, element.text)]
        else:
            source.anchored.append((Area.cell(max(last, 1), 1), element))
    source.rows = [Row(*row) for row in rows.items()]
    return source


def _xml_sheets(book: Xml) -> Iterator[SheetSource]:
    formats = {
        attributes(style).get("ID"): attributes(style.find("{*}NumberFormat")).get("Format", "")
        for style in book.iter("{*}Style")
    }
    for number, sheet in enumerate(book.iter("{*}Worksheet"), 1):
        name = printable(attributes(sheet).get("Name", ""))[:255] or f"Sheet{number}"
        source = SheetSource(name, "Hidden" in (sheet.findtext(".//{*}Visible") or ""))
        columns = _numbered(sheet.iter("{*}Column"), "Span", MAX_COLUMNS)
        hidden = {at for span, _, own in columns if own.get("Hidden") == "1" for at in span}
        rows = []
        for lines, row, settings in _numbered(sheet.iter("{*}Row"), "Span", MAX_ROWS):
            top, values = lines[0], list[Value]()
            for span, cell, own in _numbered(row.iter("{*}Cell"), "MergeAcross", MAX_COLUMNS):
                area = Area(top, span[0], top + abs(integer(own.get("MergeDown"))), span[-1])
                source.merges |= {(top, span[0]): area} if area.size > 1 else {}
                for note in cell.iterfind("{*}Comment"):
                    comment = Annotation(subtype="Comment", text=_text_in(note))
                    source.anchored.append((Area.cell(top, span[0]), comment))
                for data in cell.iterfind("{*}Data"):
                    text = _shown(data, formats.get(own.get("StyleID"), ""))
                    is_hidden = settings.get("Hidden") == "1" or span[0] in hidden
                    values += [text_value(span[0], text)._replace(hidden=is_hidden)] * bool(text)
            rows += [Row(top, values)] * bool(values)
        source.rows = rows
        yield source


def _numbered(
    nodes: Iterator[Xml], further: str, limit: int
) -> Iterator[tuple[range, Xml, dict[str, str]]]:
    """Yield rows, columns or cells, each with the positions that it takes."""
    last = 0
    for node in nodes:
        own = attributes(node)
        first = max(integer(own.get("Index")), last + 1)
        last = min(first + abs(integer(own.get(further))), limit)
        if first <= limit:
            yield range(first, last + 1), node, own


def _text_in(node: Xml) -> str:
    return printable("".join(map(str, node.itertext()))).strip()


def _shown(data: Xml, code: str) -> str:
    kind, text = attributes(data).get("Type"), _text_in(data)
    try:
        if kind == "DateTime":
            return str(datetime.fromisoformat(text)).removesuffix(" 00:00:00")
        if kind == "Number":
            code = _NAMED_FORMATS.get(code, "" if code.replace(" ", "").isalpha() else code)
            return compile_format(code)(float(text))
    except ValueError:
        return text
    return {"0": "FALSE", "1": "TRUE"}.get(text, text) if kind == "Boolean" else text
