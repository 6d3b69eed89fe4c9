"""A native chart, with the workbook that Word opens to edit its data."""

import posixpath

from lxml import etree

from quire_model.presets import Preset
from quire_model.workbooks import ChartSpec, SheetSpec, WriteWorkbook
from quire_worker.compose.content import CHART_SHAPE, Chart
from quire_worker.formats.docx.backdrops import EMU_PER_POINT
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.xml import w
from quire_worker.ooxml.package import Package, Xml, local_name, parse_xml, serialize_xml
from quire_worker.ooxml.xml import R

_BASE = "http://schemas.openxmlformats.org/drawingml/2006"
_TYPE = "application/vnd.openxmlformats-officedocument"
_LABEL_PARTS = [
    f"show{it}" for it in ("LegendKey", "Val", "CatName", "SerName", "Percent", "BubbleSize")
]
_INLINE = """<wp:inline xmlns:wp="{base}/wordprocessingDrawing" xmlns:a="{base}/main" \
xmlns:c="{base}/chart"><wp:extent cx="{cx}" cy="{cy}"/><wp:docPr id="{id}" name="Chart {id}"/>\
<a:graphic><a:graphicData uri="{base}/chart"><c:chart/></a:graphicData></a:graphic></wp:inline>"""


def chart_run(file: WordFile, chart: Chart, preset: Preset, width: float) -> Xml:
    package, folder, book = file.package, posixpath.dirname(file.main), _workbook(chart, preset)
    part = package.unused_name(f"{folder}/charts/chart{{}}.xml")
    embedded = package.unused_name(f"{folder}/embeddings/chart{{}}.xlsx")
    package.write(embedded, book, f"{_TYPE}.spreadsheetml.sheet")
    space = Package(book).xml("xl/charts/chart1.xml")
    for settings in space.findall("{*}printSettings"):
        space.remove(settings)
    _state_defaults(space)
    data = etree.SubElement(space, f"{{{_BASE}/chart}}externalData")
    data.set(R + "id", package.relate(part, "package", embedded))
    package.write(part, serialize_xml(space), f"{_TYPE}.drawingml.chart+xml")
    across = round(width * EMU_PER_POINT)
    size = {"cx": across, "cy": round(across * CHART_SHAPE)}
    inline = parse_xml(_INLINE.format(base=_BASE, id=next(file.ids), **size).encode())
    next(inline.iter("{*}chart")).set(R + "id", package.relate(file.main, "chart", part))
    return w("r", w("drawing", inline))


def _state_defaults(space: Xml) -> None:
    """What a workbook of Excel 2007 leaves unsaid is off. In a later document it is on."""
    for series in space.iterfind(".//{*}lineChart/{*}ser"):
        if series.find("{*}smooth") is None:
            etree.SubElement(series, f"{{{_BASE}/chart}}smooth", val="0")
    for labels in space.iter("{*}dLbls"):
        given = {local_name(it): it for it in labels}
        first = min((labels.index(given[it]) for it in _LABEL_PARTS if it in given), default=0)
        labels[first:] = [
            given.get(name, etree.Element(f"{{{_BASE}/chart}}{name}", val="0"))
            for name in _LABEL_PARTS
        ] + [it for it in labels[first:] if local_name(it) not in _LABEL_PARTS]


def _workbook(chart: Chart, preset: Preset) -> bytes:
    from quire_worker.formats.xlsx.write.create import write_workbook

    def text(words: str) -> dict[str, str]:
        return {"value": words, "format": "@"}

    labels = chart.places or list(map(text, chart.labels))
    rows = [list(map(text, chart.header)), *map(list, zip(labels, *chart.values, strict=True))]
    formats = {letter: 'General"%"' for letter in "BCDEFGHI"[: len(chart.values)] if chart.unit}
    drawn = ChartSpec(type=chart.kind, title=chart.title)
    sheet = SheetSpec(name="Chart", data=rows, charts=[drawn], column_formats=formats)
    return write_workbook(WriteWorkbook(sheets=[sheet], preset=preset.name)).data
