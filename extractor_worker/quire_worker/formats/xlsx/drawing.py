"""A range of a workbook with its charts, in a look that imitates Excel's."""

from lxml import etree

from quire_model.jobs import Picture, RenderPlace
from quire_model.places import WHOLE_SHEET, Area, SheetPlace, parse_area
from quire_worker.formats.drawing import SHEET_PAGE_ROWS, checked_page, imitation, picture_of
from quire_worker.formats.xlsx.book import Book
from quire_worker.ooxml.package import Package, Xml
from quire_worker.ooxml.xml import S, integer, load

# Where a drawing gives its size and not its far corner.
COLUMN_EMUS, ROW_EMUS = 609_600, 190_500
_PRINT_SETTINGS = (
    "printOptions",
    "pageSetup",
    "pageMargins",
    "rowBreaks",
    "colBreaks",
    "headerFooter",
)
# The renderer shrinks cells to fit, but not the text boxes over them, and it fits to A3 at most.
# Negative margins on the largest page that a PDF has spare nearly every range that shrinking.
PAGE_SIDE_PT = 14_400
_MARGINS_IN = {
    "left": "1",
    "top": "1",
    "right": "-185",
    "bottom": "-180",
    "header": "0",
    "footer": "0",
}


def draw_range(package: Package, place: SheetPlace, job: RenderPlace) -> Picture | None:
    """The range is made the print area of a copy, and fitted to one page."""
    tabs = enumerate(Book(package).tabs)
    index, link = next(((n, it.link) for n, it in tabs if it.name == place.sheet), (0, None))
    if link is None:
        return None
    sheet = package.edit(link.target)
    if sheet.tag == S + "chartsheet":  # Its chart fills whatever page it is given.
        return _picture(package, place, job, None, (checked_page(job.page, 1), 1))
    wanted = place.area or WHOLE_SHEET
    drawings = list(map(_drawn_area, load(package, package.related(link.target, "drawing"))))
    area = _clipped(wanted, _used_area(sheet, drawings))
    for drawn in drawings:
        area = area.union(drawn) if wanted.encloses(Area.cell(drawn.top, drawn.left)) else area
    count = max(1, round(len(area.rows) / SHEET_PAGE_ROWS))
    number = checked_page(job.page, count)
    top = area.top + (number - 1) * SHEET_PAGE_ROWS
    area = Area(
        top, area.left, top + SHEET_PAGE_ROWS - 1 if number < count else area.bottom, area.right
    )
    _fit_to_page(sheet, area, keeps_rows=bool(drawings))
    _set_print_area(package.edit(package.main_part), index, SheetPlace(place.sheet, area))
    return _picture(package, place, job, PAGE_SIDE_PT, (number, count))


def _picture(
    package: Package,
    place: SheetPlace,
    job: RenderPlace,
    page_side: float | None,
    numbers: tuple[int, int],
) -> Picture | None:
    document = imitation(
        package.to_bytes(), "xlsx", page_side, sheet_names=[place.sheet], xlsx_ui_script="latin"
    )
    if document is None or document.page_count != 1:
        return None
    with document:
        return picture_of(document[0], job, "own", numbers)


def _drawn_area(anchor: Xml) -> Area:
    def at(corner: str, axis: str) -> int:
        return abs(integer(anchor.findtext(f".//{{*}}{corner}/{{*}}{axis}"))) + 1

    size = anchor.find("{*}ext")
    across, down = (0 if size is None else integer(size.get(key)) for key in ("cx", "cy"))
    top, left = at("from", "row"), at("from", "col")
    bottom = max(at("to", "row"), top + down // ROW_EMUS + 1)
    return Area(top, left, bottom, max(at("to", "col"), left + across // COLUMN_EMUS + 1))


def _used_area(sheet: Xml, drawings: list[Area]) -> Area:
    used = Area.cell(1, 1)
    for row in sheet.iterfind(f"{S}sheetData/{S}row"):
        last = next((cell for cell in reversed(row) if len(cell)), None)
        used = used.union((last is not None and parse_area(last.get("r", ""))) or used)
    for area in drawings:
        used = used.union(area)
    return used


def _clipped(wanted: Area, used: Area) -> Area:
    bottom = max(wanted.top, min(wanted.bottom, used.bottom))
    return Area(wanted.top, wanted.left, bottom, max(wanted.left, min(wanted.right, used.right)))


def _fit_to_page(sheet: Xml, area: Area, keeps_rows: bool) -> None:
    """The copy is only drawn, so the order that Excel asks of these elements does not matter."""
    for node in list(sheet.iterchildren(S + "sheetPr", *(S + it for it in _PRINT_SETTINGS))):
        sheet.remove(node)
    for row in () if keeps_rows else sheet.findall(f"{S}sheetData/{S}row"):
        if integer(row.get("r"), area.top) not in area.rows:
            row.clear()
    for data in sheet.iterfind(S + "sheetData"):
        data[:] = [row for row in data if len(row) or row.attrib]
        if keeps_rows and all(integer(row.get("r")) < area.bottom for row in data):
            # Only cells are fitted to the page, so one must stand as far out as the drawings.
            row = etree.SubElement(data, S + "row", r=str(area.bottom))
            corner = str(Area.cell(area.bottom, area.right))
            cell = etree.SubElement(row, S + "c", r=corner, t="str")
            etree.SubElement(cell, S + "v").text = " "
    sheet.insert(0, properties := etree.Element(S + "sheetPr"))
    etree.SubElement(properties, S + "pageSetUpPr", fitToPage="1")
    etree.SubElement(sheet, S + "printOptions", headings="1", gridLines="1")
    etree.SubElement(sheet, S + "pageMargins", _MARGINS_IN)
    etree.SubElement(sheet, S + "pageSetup", fitToWidth="1", fitToHeight="1", paperSize="8")


def _set_print_area(workbook: Xml, index: int, place: SheetPlace) -> None:
    names = workbook.find(S + "definedNames")
    names = etree.SubElement(workbook, S + "definedNames") if names is None else names
    names[:] = [it for it in names if not it.get("name", "").startswith("_xlnm.Print")]
    name = etree.SubElement(names, S + "definedName", name="_xlnm.Print_Area")
    name.set("localSheetId", str(index))
    name.text = "'{}'!{}".format(place.sheet.replace("'", "''"), place.area)
