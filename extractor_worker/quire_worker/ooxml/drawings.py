"""Pictures, charts and SmartArt as figures. Word and Excel store them alike."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from quire_model.elements import Figure
from quire_worker.ooxml.package import Package, Relationship, Xml, local_name
from quire_worker.ooxml.xml import A, R, load

MAX_CHART_POINTS = 200  # Of one series. A longer one is a curve, whose data a sheet holds.


class Drawings:
    """The figures that one part of a package refers to."""

    def __init__(self, package: Package, part: str) -> None:
        self._package = package
        self._part = part
        self._known: dict[str, Figure] = {}

    @cached_property
    def relationships(self) -> dict[str, Relationship]:
        return self._package.relationships(self._part)

    def figure(self, node: Xml, alt_text: str | None) -> Figure | None:
        """Return the figure that this very node refers to, if it refers to one."""
        name = local_name(node)
        if name not in ("blip", "imagedata", "chart", "relIds"):
            return None
        key = node.get(R + "embed") or node.get(R + "dm") or node.get(R + "id") or ""
        if key not in self._known:
            self._known[key] = self._read(name, self.relationships.get(key))
        return replace(self._known[key], alt_text=alt_text)

    def _read(self, name: str, link: Relationship | None) -> Figure:
        if link is None or link.external or link.target not in self._package:
            return Figure()
        if name == "chart":
            return _chart(load(self._package, link.target))
        if name == "relIds":
            return Figure(
                kind="drawing", labels=tuple(paragraphs(load(self._package, link.target)))
            )
        return Figure(
            name=posixpath.basename(link.target),
            mime_type=self._package.content_type(link.target) or "application/octet-stream",
            byte_count=self._package.size(link.target),
        )


def alt_text_of(properties: Xml) -> str | None:
    words = properties.get("descr") or properties.get("title") or properties.get("alt") or ""
    return " ".join(words.split()) or None


def paragraphs(node: Xml) -> Iterator[str]:
    """Yield the non-empty DrawingML paragraphs under a node."""
    for paragraph in node.iter(A + "p"):
        pieces = (item.text or " " for item in paragraph.iter(A + "t", A + "br"))
        if text := "".join(pieces).strip():
            yield text


def _chart(space: Xml) -> Figure:
    title = space.find("{*}chart/{*}title")
    caption = _wording(title) if title is not None else ""
    axes = [_wording(node) for node in space.iter("{*}title") if node is not title]
    labels = [*axes, *map(_series, space.iter("{*}ser"))]
    # The charts of Office 2016 (waterfall, funnel, ...) keep their points apart from the series.
    labels += (", ".join(_points(level).values()) for level in space.iterfind(".//{*}data//{*}lvl"))
    return Figure(kind="drawing", caption=caption or None, labels=tuple(filter(None, labels)))


def _wording(node: Xml) -> str:
    return " ".join(value.text or "" for value in node.iter("{*}v")) or " ".join(paragraphs(node))


def _series(series: Xml) -> str:
    parts = {local_name(child): child for child in series}
    name = _wording(parts["tx"]) if "tx" in parts else ""
    categories = _points(parts.get("cat", parts.get("xVal")))
    values = _points(parts.get("val", parts.get("yVal")))
    points = [
        f"{categories[index]} = {_short(value)}" if index in categories else _short(value)
        for index, value in values.items()
    ]
    if len(points) > MAX_CHART_POINTS:
        points[MAX_CHART_POINTS:] = [f"and {len(points) - MAX_CHART_POINTS} more points"]
    listed = ", ".join(points)
    return f"{name}: {listed};" if name and listed else name or listed


def _points(node: Xml | None) -> dict[str | None, str]:
    points: dict[str | None, str] = {}
    for point in () if node is None else node.iter("{*}pt"):
        if text := "".join(point.itertext()).strip():
            index = point.get("idx")
            points[index] = f"{text} {points[index]}" if index in points else text
    return points


def _short(number: str) -> str:
    """Drop the noise of binary fractions: files spell 4.4 as 4.4000000000000004."""
    try:
        return f"{float(number):.12g}"
    except ValueError:
        return number
