"""The page's size and margins, and the page numbers in running text."""

import re

from msgspec import Struct
from msgspec.structs import asdict, replace

from quire_model.errors import Code, QuireError
from quire_model.writing import PAGE_TWIPS, PageSetup

TWIPS_PER_POINT = 20
SMALLEST_TEXT_AREA = 2880  # Twips: two inches each way.
PAGE_FIELD = re.compile(r"(\{current\}|\{\{page\}\}|\{total\})")


class Sheet(Struct, frozen=True):
    """In twips."""

    width: int = PAGE_TWIPS["A4"][0]
    height: int = PAGE_TWIPS["A4"][1]
    top: int = 1440
    bottom: int = 1440
    left: int = 1440
    right: int = 1440

    @property
    def text_width(self) -> int:
        return self.width - self.left - self.right

    @property
    def text_height(self) -> int:
        return self.height - self.top - self.bottom

    def set_up(self, setup: PageSetup) -> "Sheet":
        short, long = sorted(PAGE_TWIPS[setup.size] if setup.size else (self.width, self.height))
        orientation = setup.orientation or ("landscape" if self.width > self.height else "portrait")
        width, height = (long, short) if orientation == "landscape" else (short, long)
        margins = {side: size for side, size in asdict(setup.margins).items() if size is not None}
        sheet = replace(self, width=width, height=height, **margins)
        if margins and min(sheet.text_width, sheet.text_height) < SMALLEST_TEXT_AREA:
            raise QuireError(
                Code.INVALID_ARGUMENTS,
                "The margins leave under two inches for the text. They are in twips: 1440 an inch.",
            )
        return sheet
