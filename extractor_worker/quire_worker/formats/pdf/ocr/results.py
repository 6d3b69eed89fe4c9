"""What OCR gives back to a page."""

import math
from typing import TypeVar

import msgspec

from quire_model.elements import Element
from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line, move_boxes
from quire_worker.ocr.phrases import Phrase

MIN_ACCEPTED_CONFIDENCE = 0.6
MIN_ACCEPTED_CHARACTERS = 3

AnyElement = TypeVar("AnyElement", bound=Element)


class Skew(msgspec.Struct):
    """Layout sees a crooked scan straightened. This turns its boxes back onto the page."""

    degrees: float  # Clockwise, about the point.
    x: float
    y: float

    def restore(self, element: AnyElement) -> AnyElement:
        move_boxes(element, self.turned)
        return element

    def turned(self, box: Box) -> Box:
        sine, cosine = math.sin(math.radians(self.degrees)), math.cos(math.radians(self.degrees))
        across, down = box.center_x - self.x, box.center_y - self.y
        x, y = self.x + across * cosine - down * sine, self.y + across * sine + down * cosine
        half_width = (box.width * cosine + box.height * abs(sine)) / 2
        half_height = (box.height * cosine + box.width * abs(sine)) / 2
        return Box(x - half_width, y - half_height, x + half_width, y + half_height)


class Recognition(msgspec.Struct):
    lines: list[Line] = []
    confidence: float = 0.0
    skew: Skew | None = None
    is_partial: bool = False  # A good part of what the engine saw was too doubtful to keep.
    # The same text in the pixels of the straightened image, at `zoom` pixels a point.
    phrases: list[Phrase] = []
    zoom: float = 1.0
    turn: int = 0  # Degrees anticlockwise that set the image upright.

    @property
    def is_accepted(self) -> bool:
        characters = sum(char.isalnum() for line in self.lines for char in line.text)
        return self.confidence >= MIN_ACCEPTED_CONFIDENCE and characters >= MIN_ACCEPTED_CHARACTERS
