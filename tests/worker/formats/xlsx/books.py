"""Making, editing and inspecting workbooks in tests. openpyxl is the independent reader."""

import io
import zipfile

import msgspec
import openpyxl
import xlsxwriter

from quire_model.workbooks import (
    CellEdit,
    EditWorkbook,
    SetCells,
    SheetSpec,
    SheetStyle,
    WriteWorkbook,
)
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.create import write_workbook
from quire_worker.formats.xlsx.write.edit import edit_workbook
from quire_worker.ooxml.package import Package
from quire_worker.ooxml.xml import SPREADSHEET, R

SHEET = "xl/worksheets/sheet1.xml"


def f(formula, **more):
    return {"formula": formula, **more}


def spec(data, name="Plan", **more):
    return msgspec.convert({"name": name, "data": data, **more}, SheetSpec)


def create(*sheets, preset=None, style=None):
    sheets = [sheet if isinstance(sheet, SheetSpec) else spec(sheet) for sheet in sheets]
    style = msgspec.convert(style or {}, SheetStyle)
    return write_workbook(WriteWorkbook(sheets=sheets, preset=preset, style=style))


def edit(source, change, **more):
    data = getattr(source, "data", source)
    return edit_workbook(EditWorkbook(source=data, edit=change, **more), 2**30)


def set_cells(source, sheet="Plan", **values):
    """Keywords are ranges, with `_` for `:`."""
    cells = [CellEdit(range=key.replace("_", ":"), value=v) for key, v in values.items()]
    return edit(source, SetCells(sheet, cells))


def foreign(build, **options):
    """Return a workbook by another writer, which `build(workbook, sheet)` fills."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, **options}) as book:
        build(book, book.add_worksheet("Plan"))
    return buffer.getvalue()


def load(source, results=False):
    data = getattr(source, "data", source)
    return openpyxl.load_workbook(io.BytesIO(data), data_only=results)


def results(source, sheet="Plan"):
    return [list(row) for row in load(source, results=True)[sheet].values]


def parts(source):
    with zipfile.ZipFile(io.BytesIO(getattr(source, "data", source))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed_parts(before, after):
    old, new = parts(before), parts(after)
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}


def patched(source, replacements):
    """Return the workbook with some parts replaced, added or, for None, removed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in (parts(source) | replacements).items():
            if data is not None:
                archive.writestr(name, data)
    return buffer.getvalue()


def with_rows(rows):
    """Return a workbook whose one sheet has this XML for its rows."""
    blank = foreign(lambda book, sheet: None)
    filled = f"<sheetData>{rows}</sheetData>".encode()
    return patched(blank, {SHEET: parts(blank)[SHEET].replace(b"<sheetData/>", filled)})


def with_pivot(source):
    """Add a pivot table at D1 of the second sheet: column D of Plan!A1:D4, summed by column A."""
    package = Package(getattr(source, "data", source))
    headers, *rows = (row[:4] for row in results(source)[:4])
    items = "".join(f'<s v="{row[0]}"/>' for row in rows)
    fields = "".join(
        f'<cacheField name="{name}"><sharedItems>{items * (not n)}</sharedItems></cacheField>'
        for n, name in enumerate(headers)
    )
    cache = f"""<cacheSource type="worksheet"><worksheetSource ref="A1:D4" sheet="Plan"/>
        </cacheSource><cacheFields count="4">{fields}</cacheFields>"""
    table = """<location ref="D1:E5" firstHeaderRow="1" firstDataRow="1" firstDataCol="1"/>
        <pivotFields count="4"><pivotField axis="axisRow"><items><item x="0"/><item x="1"/>
        <item x="2"/><item t="default"/></items></pivotField><pivotField/><pivotField/>
        <pivotField dataField="1"/></pivotFields><rowFields><field x="0"/></rowFields>
        <dataFields><dataField name="Sum" fld="3" baseField="0"/></dataFields>"""
    names = 'name="Pivot" cacheId="1" dataCaption="Values"'
    for part, tag, options, inner, kind in (
        ("xl/cache.xml", "pivotCacheDefinition", "", cache, "pivotCacheDefinition"),
        ("xl/pivot.xml", "pivotTableDefinition", names, table, "pivotTable"),
    ):
        xml = f'<{tag} xmlns="{SPREADSHEET}" {options}>{inner}</{tag}>'
        package.write(part, xml.encode(), markup.CONTENT_TYPE.format(kind))
    package.relate("xl/worksheets/sheet2.xml", "pivotTable", "xl/pivot.xml")
    package.relate("xl/pivot.xml", "pivotCacheDefinition", "xl/cache.xml")
    link = package.relate("xl/workbook.xml", "pivotCacheDefinition", "xl/cache.xml")
    caches = markup.ensure(package.edit("xl/workbook.xml"), "pivotCaches")
    markup.add(caches, "pivotCache", cacheId=1).set(R + "id", link)
    return package.to_bytes()
