"""Native charts. xlsxwriter writes each chart's XML, and we place it."""

import io
import re
from typing import Any

import xlsxwriter

from quire_model.errors import Code, QuireError
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, SheetPlace
from quire_model.presets import CHART_COLORS
from quire_model.workbooks import ChartSpec, Theme
from quire_worker.formats.xlsx.formulas import absolute, split_range
from quire_worker.formats.xlsx.spelling import spell
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook, listed
from quire_worker.ooxml.package import Package, Xml, parse_xml
from quire_worker.ooxml.xml import integer

MAX_SERIES = 255  # Excel's limit.
WIDTH_EMU, HEIGHT_EMU = 5_760_000, 3_240_000  # 16 by 9 cm.
ROWS_COVERED, COLUMNS_COVERED = 19, 9
_LIST_COMMA = re.compile(r",(?=(?:[^']*'[^']*')*[^']*$)")  # Not one in a sheet's quoted name.
_ROUND = ("pie", "doughnut")
_DRAWING_ML = "http://schemas.openxmlformats.org/drawingml/2006"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.{}+xml"
_ANCHOR = """<xdr:oneCellAnchor xmlns:xdr="{base}/spreadsheetDrawing" xmlns:a="{base}/main" \
xmlns:c="{base}/chart"><xdr:from><xdr:col>{column}</xdr:col><xdr:colOff>0</xdr:colOff>\
<xdr:row>{row}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:from><xdr:ext cx="{width}" cy="{height}"/>\
<xdr:graphicFrame macro=""><xdr:nvGraphicFramePr><xdr:cNvPr id="{id}" name="Chart {id}"/>\
<xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr><xdr:xfrm><a:off x="0" y="0"/><a:ext cx="0" cy="0"/>\
</xdr:xfrm><a:graphic><a:graphicData uri="{base}/chart"><c:chart/></a:graphicData></a:graphic>\
</xdr:graphicFrame><xdr:clientData/></xdr:oneCellAnchor>"""


def add_chart(
    book: Workbook, sheet: Sheet, spec: ChartSpec, theme: Theme, data: Area | None = None
) -> str:
    """Return where it is and what it shows. `data` bounds its cells, if they are on `sheet`."""
    if book.package.is_strict:
        raise _invalid("Charts cannot be added to a Strict Open XML file. Save it as plain .xlsx")
    named = split_range(_LIST_COMMA.split(spec.range or "")[0])[0]
    source = book.sheet(named) if named else sheet
    cells = (source is sheet and data) or source.used_area()
    if cells is None:
        raise _invalid(f"Sheet {source.name!r} is empty. Name the cells, as in Sales!A1:C9")
    columns = _columns(book, source, cells, spec)
    part = _drawing(book, sheet)
    root = book.package.edit(part)
    corner = _area(spec.at, sheet) if spec.at else _free_corner(root, data or sheet.used_area())
    number = max((integer(e.get("id")) for e in root.iter("{*}cNvPr")), default=0) + 1
    place = {"row": corner.top - 1, "column": corner.left - 1}
    size = {"width": WIDTH_EMU, "height": HEIGHT_EMU}
    anchor = parse_xml(_ANCHOR.format(id=number, base=_DRAWING_ML, **place, **size).encode(), part)
    root.append(anchor)
    xml = _chart_xml(book, source, columns, spec, theme)
    chart = book.new_part("charts/chart{}.xml", xml, _CONTENT_TYPE.format("drawingml.chart"))
    book.link(next(anchor.iter("{*}chart")), part, "chart", chart)
    at = SheetPlace(sheet.name, Area.cell(corner.top, corner.left))
    series = listed([str(column) for column in columns[1:]])
    return f"at {at}, of {series} by {SheetPlace(source.name, columns[0])}"


def _drawing(book: Workbook, sheet: Sheet) -> str:
    if part := book.package.related(sheet.part, "drawing"):
        return part
    blank = f'<xdr:wsDr xmlns:xdr="{_DRAWING_ML}/spreadsheetDrawing"/>'.encode()
    part = book.new_part("drawings/drawing{}.xml", blank, _CONTENT_TYPE.format("drawing"))
    book.link(markup.ensure(sheet.root, "drawing"), sheet.part, "drawing", part)
    sheet.changed = True
    return part


def _free_corner(drawing: Xml, used: Area | None) -> Area:
    """Beside the cells, and below what is drawn there already."""
    column, row = min(used.right + 2, MAX_COLUMNS) if used else 2, 2
    for anchor in drawing.iter("{*}oneCellAnchor", "{*}twoCellAnchor"):
        top, left = (integer(anchor.findtext(f"{{*}}from/{{*}}{it}")) for it in ("row", "col"))
        bottom = integer(anchor.findtext("{*}to/{*}row"), top + ROWS_COVERED - 2)
        if integer(anchor.findtext("{*}to/{*}col"), left + COLUMNS_COVERED) >= column - 1:
            row = max(row, bottom + 3)
    return Area.cell(min(row, MAX_ROWS), column)


def _columns(book: Workbook, sheet: Sheet, data: Area, spec: ChartSpec) -> list[Area]:
    """Return the labels' column and then those of the series, each with its header."""
    areas = [_area(text, sheet) for text in _LIST_COMMA.split(spec.range)] if spec.range else [data]
    areas = [Area(a.top, a.left, min(a.bottom, data.bottom), a.right) for a in areas]
    # The corner above the labels is often empty, and so outside what is in use.
    if not all(
        area.overlaps(data) and area.right <= data.right and area.top < area.bottom
        for area in areas
    ):
        raise _invalid(f"A chart's range needs a header and at least one row, within {data}")
    labels, *columns = [
        Area(area.top, column, area.bottom, column) for area in areas for column in area.columns
    ]
    series = [c for c in columns if any(isinstance(v, float) for v in _values(book, sheet, c)[1:])]
    if spec.range and len(series) < len(columns):
        book.warn(f"The chart of {spec.range} leaves out the columns that hold no numbers.")
    if not 0 < len(series) <= MAX_SERIES:
        raise _invalid(
            f"A chart needs a column of labels and then 1 to {MAX_SERIES} columns of numbers. "
            "Check its range, and that the numbers are not given as text"
        )
    if spec.type == "pie" and len(series) > 1:
        book.warn(f"A pie shows one column of numbers, so only {series[0]} is drawn.")
    return [labels, *(series[:1] if spec.type == "pie" else series)]


def _chart_xml(
    book: Workbook, sheet: Sheet, columns: list[Area], spec: ChartSpec, theme: Theme
) -> bytes:
    buffer = io.BytesIO()
    scratch = xlsxwriter.Workbook(buffer, {"in_memory": True})
    chart = scratch.add_chart({"type": spec.type})
    font = {"name": theme.body.family, "size": 9, "color": "#595959"}
    palette = [f"#{color}" for color in (_accent(theme), *CHART_COLORS)]
    labels, *series = columns
    for number, column in enumerate(series):
        header, *values = _values(book, sheet, column)
        top = Area.cell(column.top, column.left)
        chart.add_series(
            {
                "name": f"={absolute(sheet.name, top)}",
                "name_data": [_cached(header)],
                "categories": _below_header(sheet, labels),
                "categories_data": list(map(_cached, _values(book, sheet, labels)[1:])),
                "values": _below_header(sheet, column),
                "values_data": [value if isinstance(value, float) else "" for value in values],
                **_paint(spec, palette, number, len(values), font),
            }
        )
    if spec.type not in _ROUND:
        _draw_axes(chart, spec, font, [_number_format(book, sheet, c) for c in (labels, series[0])])
    has_legend = len(series) > 1 or spec.type in _ROUND
    chart.set_legend({"position": "bottom", "font": font} if has_legend else {"none": True})
    title_font = font | {"size": 13, "bold": True, "color": f"#{theme.body.color}"}
    chart.set_title({"name": "Title", "name_font": title_font})
    chart.set_chartarea({"border": {"color": "#D9D9D9"}})
    scratch.add_worksheet(sheet.name).insert_chart(0, 0, chart)
    scratch.close()
    package = Package(buffer.getvalue())
    root = package.edit("xl/charts/chart1.xml")
    # Set here because xlsxwriter takes a title that looks like a reference for a formula.
    headers = ", ".join(str(_cached(book.value(sheet, c.top, c.left))) for c in series[:3])
    for text in root.iterfind("{*}chart/{*}title//{*}t"):
        text.text = spell(spec.title or headers)
    return package.read("xl/charts/chart1.xml")


def _paint(
    spec: ChartSpec, palette: list[str], number: int, points: int, font: dict[str, Any]
) -> dict[str, Any]:
    fill = {"color": palette[number % len(palette)]}
    if spec.type in _ROUND:
        slices = [{"color": palette[n % len(palette)]} for n in range(min(points, 100))]
        labels = {"percentage": True, "font": font | {"color": "#FFFFFF", "bold": True}}
        if spec.type == "pie":
            labels = {"percentage": True, "font": font, "position": "outside_end"}
        points_look = [{"fill": color, "border": {"color": "#FFFFFF"}} for color in slices]
        return {"points": points_look, "data_labels": labels}
    if spec.type == "line":
        return {"line": fill | {"width": 2.25}}
    if spec.type == "scatter":
        return {"marker": {"type": "circle", "size": 7, "fill": fill, "border": fill}}
    return (
        {"fill": fill | {"transparency": 35}} if spec.type == "area" else {"fill": fill, "gap": 70}
    )


def _draw_axes(chart: Any, spec: ChartSpec, font: dict[str, Any], formats: list[str]) -> None:
    labels = {"num_font": font, "num_format": formats[0], "line": {"color": "#BFBFBF"}}
    values = {
        "num_font": font,
        "num_format": formats[1],
        "line": {"none": True},
        "major_gridlines": {"visible": True, "line": {"color": "#E5E5E5"}},
    }
    labels["label_position"] = "low"  # Clear of any negative bars.
    if spec.type == "bar":  # The first row goes on top, as it does on the sheet.
        chart.set_y_axis(labels | {"reverse": True})
        chart.set_x_axis(values | {"label_position": "high"})
    else:
        chart.set_x_axis(labels)
        chart.set_y_axis(values)


def _accent(theme: Theme) -> str:
    fill = theme.header.background
    return fill if fill and min(bytes.fromhex(fill)) < 200 else theme.preset.heading3.color


def _values(book: Workbook, sheet: Sheet, column: Area) -> list[markup.Value]:
    return [book.value(sheet, row, column.left) for row in column.rows]


def _cached(value: markup.Value) -> str | float:
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return spell(value) if isinstance(value, str) else ""


def _number_format(book: Workbook, sheet: Sheet, column: Area) -> str:
    style = markup.style_of(sheet.cell(column.top + 1, column.left) or "")
    return book.styles.number_format(style)


def _below_header(sheet: Sheet, column: Area) -> str:
    return f"={absolute(sheet.name, Area(column.top + 1, column.left, column.bottom, column.left))}"


def _area(text: str, sheet: Sheet) -> Area:
    name, area = split_range(text)
    if area is None or name.lower() not in ("", sheet.name.lower()):
        raise _invalid(f"{text[:60]!r} is not a range of sheet {sheet.name!r}, such as A1:C9")
    return area


def _invalid(message: str) -> QuireError:
    return QuireError(Code.INVALID_CHART, f"{message}.")
