"""A sheet's print header or footer, from the codes in which both workbook formats keep it."""

import re
from typing import Literal

from quire_model.elements import Block
from quire_worker.flow.spans import printable

# A font, a size, a colour, a page number with an offset, or one sign.
_CODE = re.compile(r'&("[^"]*"|\d{1,3}|K[0-9A-Fa-f+-]{6}|P[+-]\d+|.)')
_FIELDS = {"P": "page", "N": "pages", "D": "date", "T": "time", "F": "file", "Z": "folder"}


def print_header(codes: str, layer: Literal["header", "footer"], sheet_name: str) -> list[Block]:
    """Return none where there is only what printing fills in, such as a page number."""
    if not any(map(str.isalnum, _CODE.sub("", re.sub(r"(?:\w+ )?&P(?: \w+ &N)?", "", codes)))):
        return []
    meanings = {"&": "&", "A": sheet_name, "L": " ", "C": " ", "R": " "}
    meanings |= {code: f"({name})" for code, name in _FIELDS.items()}
    text = _CODE.sub(lambda code: meanings.get(code[1][0], ""), codes)
    return [Block(text=" ".join(printable(text).split()), layer=layer)]
