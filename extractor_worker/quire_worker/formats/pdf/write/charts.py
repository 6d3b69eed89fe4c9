"""Draws a chart as lines, shapes and text."""

import html
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import pymupdf
from pymupdf import Point, Rect

from quire_model.presets import CHART_COLORS, Preset
from quire_worker.compose.content import Chart

TITLE_PT, LEGEND_PT, LABEL_PT = 26.0, 18.0, 13.0
AXIS_ROOM_PT = 56.0
MIN_LABEL_WIDTH_PT = 34.0
BAR_SHARE = 0.65  # Of the room for one label.
_GRID = (0.88, 0.88, 0.88)

Color = tuple[float, ...]


class Scale(NamedTuple):
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Sequence[float], from_zero: bool = True) -> "Scale":
        """Cover the values in about five round steps."""
        ends = [*values, 0] if from_zero or len(set(values)) == 1 else values
        low, high = min(ends), max(ends)
        rough = (high - low or 1) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(it * unit for it in (1, 2, 2.5, 5, 10) if it * unit >= rough)
        return cls(
            math.floor(low / step) * step, math.ceil((high or (not low)) / step) * step, step
        )

    @property
    def ticks(self) -> list[float]:
        count = round((self.high - self.low) / self.step)
        return [self.low + at * self.step for at in range(count + 1)]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def draw_chart(chart: Chart, preset: Preset, width: float, height: float) -> pymupdf.Document:
    document = pymupdf.open()
    _Canvas(document.new_page(width=width, height=height), chart, preset).draw()
    return document


class _Canvas:
    def __init__(self, page: pymupdf.Page, chart: Chart, preset: Preset) -> None:
        self._page, self._chart = page, chart
        colors = (preset.heading3.color, *CHART_COLORS)
        self._colors = [tuple(it / 255 for it in bytes.fromhex(color)) for color in colors]
        self._scale = Scale.around(
            [it for series in chart.values for it in series if it is not None]
        )
        self._is_level = chart.kind == "bar"
        left = page.rect.width / 4 if self._is_level else AXIS_ROOM_PT
        foot = 2 * LABEL_PT + LEGEND_PT * (len(chart.values) > 1)
        self._plot = Rect(left, TITLE_PT + 6, page.rect.width - 24, page.rect.height - foot)

    def draw(self) -> None:
        chart, frame = self._chart, self._page.rect
        self._write(chart.title, Rect(0, 0, frame.width, TITLE_PT), size=12, weight="bold")
        if chart.kind in ("pie", "doughnut"):
            self._slices()
            return
        self._axes()
        for index, series in enumerate(chart.values):
            draw = self._bars if chart.kind in ("bar", "column") else self._points
            draw(index, series)
        room = frame.width / len(chart.values)
        for index, name in enumerate(chart.header[1:] if len(chart.values) > 1 else ()):
            self._key(
                index,
                name,
                Rect(
                    index * room + 12,
                    frame.height - LEGEND_PT + 4,
                    (index + 1) * room,
                    frame.height,
                ),
            )

    def _color(self, index: int) -> Color:
        return self._colors[index % len(self._colors)]

    def _write(
        self, text: str, box: Rect, side: str = "center", size: float = 8, weight: str = "normal"
    ) -> None:
        look = f"font: {weight} {size}px sans-serif; color: #444; margin: 0; text-align: {side}"
        self._page.insert_htmlbox(box, f"<p>{html.escape(text)}</p>", css=f"p {{{look}}}")

    def _key(self, index: int, name: str, box: Rect) -> None:
        mark = Rect(box.x0, box.y0 + 2, box.x0 + 7, box.y0 + min(9, box.height))
        self._page.draw_rect(mark, color=None, fill=self._color(index))
        self._write(name, Rect(box.x0 + 10, box.y0, box.x1, box.y1), "left")

    def _at(self, along: float, value: float) -> Point:
        """`along` is a share of the axis of labels."""
        plot, share = self._plot, self._scale.share(value)
        if self._is_level:
            return Point(plot.x0 + share * plot.width, plot.y0 + along * plot.height)
        return Point(plot.x0 + along * plot.width, plot.y1 - share * plot.height)

    def _axes(self) -> None:
        chart, plot = self._chart, self._plot
        for tick in self._scale.ticks:
            start, end = self._at(0, tick), self._at(1, tick)
            self._page.draw_line(start, end, color=_GRID, width=0.6)
            self._label(
                f"{tick:,.10g}{chart.unit}",
                end if self._is_level else start,
                60,
                not self._is_level,
            )
        labels = [((at + 0.5) / len(chart.labels), it) for at, it in enumerate(chart.labels)]
        if chart.places:
            across = Scale.around(chart.places, from_zero=False)
            labels = [(across.share(tick), f"{tick:,.10g}") for tick in across.ticks]
        room = (plot.height if self._is_level else plot.width) / len(labels)
        every = math.ceil((LABEL_PT - 3 if self._is_level else MIN_LABEL_WIDTH_PT) / room)
        for along, label in labels[::every]:
            self._label(label, self._at(along, self._scale.low), room * every, self._is_level)

    def _label(self, text: str, at: Point, room: float, is_beside: bool) -> None:
        if is_beside:
            self._write(text, Rect(0, at.y - LABEL_PT / 2, at.x - 4, at.y + LABEL_PT / 2), "right")
        else:
            self._write(text, Rect(at.x - room / 2, at.y + 2, at.x + room / 2, at.y + 2 * LABEL_PT))

    def _bars(self, index: int, series: Sequence[float | None]) -> None:
        width = BAR_SHARE / len(self._chart.values)
        for at, value in enumerate(series):
            start = (at + (1 - BAR_SHARE) / 2 + index * width) / len(series)
            if value:
                bar = Rect(self._at(start, 0), self._at(start + width / len(series), value))
                self._page.draw_rect(bar.normalize(), color=None, fill=self._color(index))

    def _points(self, index: int, series: Sequence[float | None]) -> None:
        chart, color = self._chart, self._color(index)
        places = [(at + 0.5) / len(series) for at in range(len(series))]
        places = (
            list(map(Scale.around(chart.places, from_zero=False).share, chart.places))
            if chart.places
            else places
        )
        points = [
            None if it is None else self._at(at, it) for at, it in zip(places, series, strict=True)
        ]
        for one, other in pairwise(points if not chart.places else ()):
            if one is not None and other is not None:
                self._page.draw_line(one, other, color=color, width=1.8, lineCap=1)
                if chart.kind == "area":
                    floor = self._at(0, 0).y
                    corners = [one, other, Point(other.x, floor), Point(one.x, floor)]
                    self._page.draw_polyline(corners, color=None, fill=color, fill_opacity=0.45)
        for point in (it for it in points if it is not None):
            self._page.draw_circle(point, 3 if chart.places else 1.8, color=None, fill=color)

    def _slices(self) -> None:
        chart, frame = self._chart, self._page.rect
        values = [it or 0 for it in chart.values[0]]
        radius = min((frame.height - TITLE_PT) / 2 - 6, frame.width / 4)
        middle = Point(frame.width * 0.3, (frame.height + TITLE_PT) / 2)
        row, passed = min(LEGEND_PT, 2 * radius / len(values)), 0.0
        for index, (label, value) in enumerate(zip(chart.labels, values, strict=True)):
            share = value / (sum(values) or 1)
            turns = (2 * math.pi * (passed + share * step / 90) for step in range(91))
            rim = [middle + Point(math.sin(it), -math.cos(it)) * radius for it in turns]
            self._page.draw_polyline(
                [middle, *rim], color=(1, 1, 1), fill=self._color(index), closePath=True
            )
            top = middle.y + (index - len(values) / 2) * row
            self._key(
                index, f"{label}: {share:.0%}", Rect(frame.width * 0.6, top, frame.width, top + row)
            )
            passed += share
        if chart.kind == "doughnut":
            self._page.draw_circle(middle, radius / 2, color=None, fill=(1, 1, 1))
