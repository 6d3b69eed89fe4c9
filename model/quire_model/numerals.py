"""Numbers as lists and page numbers spell them."""

_VALUES = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip
MAX_SPELLED_NUMBER = 4000  # Roman numerals and repeated letters grow with the number.
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ganada": "가나다라마바사아자차카타파하",
    "chicago": "*†‡§",
}
_HAN_COUNTING = (
    "chineseCounting",
    "chineseCountingThousand",
    "japaneseCounting",
    "taiwaneseCountingThousand",
)
IN_WORDS = ("cardinalText", "ordinalText")
_ONES = (
    ",one,two,three,four,five,six,seven,eight,nine,ten,eleven,twelve,thirteen,fourteen,fifteen,"
    "sixteen,seventeen,eighteen,nineteen"
).split(",")
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
# The styles that HTML and OpenDocument name by their first numeral.
STYLE_BY_SAMPLE = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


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


def _in_words(number: int, is_ordinal: bool) -> str:
    tens, ones = divmod(number, 10) if number >= 20 else (0, number)
    *before, last = filter(None, (_TENS[tens], _ONES[ones]))
    if is_ordinal:
        last = _ORDINALS.get(last) or (f"{last[:-1]}ieth" if last[-1] == "y" else f"{last}th")
    return "-".join([*before, last])


def spell_number(number: int, style: str) -> str:
    """Write a number in one of Word's styles, and in digits where the style is a rare one."""
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number < MAX_SPELLED_NUMBER:
        return str(number)
    if alphabet := _ALPHABETS.get(style):
        rounds, index = divmod(number - 1, len(alphabet))
        return alphabet[index] * (rounds + 1)
    if style in ("lowerRoman", "upperRoman"):
        return roman_numeral(number, upper=style == "upperRoman")
    if style in _HAN_COUNTING and number < 100:
        digits = ("", *"一二三四五六七八九")
        tens, ones = divmod(number, 10)
        return (digits[tens] if tens > 1 else "") + ("十" if tens else "") + digits[ones]
    if style in IN_WORDS and number < 100:
        return _in_words(number, is_ordinal=style == "ordinalText").capitalize()
    if style == "ordinal":
        last = 0 if 11 <= number % 100 <= 13 else number % 10
        return f"{number}{({1: 'st', 2: 'nd', 3: 'rd'}).get(last, 'th')}"
    return str(number)
