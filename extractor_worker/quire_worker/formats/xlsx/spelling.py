"""How SpreadsheetML spells addresses, and the characters that XML cannot hold."""

import re
from functools import cache

from quire_model import places

# Excel spells them _x000B_, and guards text that already looks so.
_UNSPELLABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPELLED = re.compile(r"_x([0-9A-Fa-f]{4})_")

letters = cache(places.column_letters)
column_of = cache(places.column_number)


def address(row: int, column: int) -> str:
    return f"{letters(column)}{row}"


def spell(text: str) -> str:
    return _UNSPELLABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unspell(text: str) -> str:
    return _SPELLED.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
