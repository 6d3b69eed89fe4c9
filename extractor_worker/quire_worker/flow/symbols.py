"""Symbol fonts have their own code points, which mean nothing without the font."""

_SYMBOLS = {
    "wingdings": dict(zip(
        "\x6f\x70\x71\x72\xa8\x78\xfd\xfe\xfb\xfc\x6c\x6e\xa7\x9f\xdf\xe0\xe8\x4a\x4c\x28\x2a",
        "☐☐☐☐☐☒☒☑✗✓●■▪•←→→☺☹☎✉", strict=True)),
    "wingdings 2": dict(zip("\xa3\x2a\x52\x53\x54\x50\x4f", "☐☐☑☒☒✓✗", strict=True)),
    "symbol": dict(zip(
        "abcdefghijklmnopqrstuvwxyzDFGLPQSWXY-\xa3\xa5\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6\xe5",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΞΨ−≤∞←↑→↓°±≥×•÷≠≈®©™√∑", strict=True)),
}  # fmt: skip
_FONTS = {name.replace(" ", ""): name for name in _SYMBOLS}


def symbol_font(name: str) -> str | None:
    """Return the key of a font that has its own code points, however its name is spelled."""
    letters = name.rpartition("+")[2].lower().replace(" ", "").replace("-", "")
    return _FONTS.get(letters.removesuffix("regular").removesuffix("mt"))


def from_symbols(text: str, font: str) -> str:
    """Return the characters that a text shows in a font, which need not be a symbol font."""
    if (key := symbol_font(font)) is None:
        return text
    return "".join(_shown(character, key) for character in text)


def _shown(character: str, font: str) -> str:
    if ord(character) >> 8 not in (0, 0xF0):
        return character
    letter = chr(ord(character) & 0xFF)
    is_ascii_too = letter.isspace() or (font == "symbol" and " " <= letter < "@")
    return _SYMBOLS[font].get(letter, letter if is_ascii_too else "\ufffd")
