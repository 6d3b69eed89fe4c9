"""Roman numerals, as lists and page numbers use them."""

_VALUES = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip


def roman_numeral(number: int, *, upper: bool) -> str:
    numeral = ""
    for letters, value in _VALUES.items():
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral.upper() if upper else numeral


def roman_value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in numeral.lower()]
    following = [*values[1:], 0]
    return sum(-v if v < after else v for v, after in zip(values, following, strict=True))
