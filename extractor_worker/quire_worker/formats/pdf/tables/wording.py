"""What a cell's characters say about it: a number, a list marker, a sentence that goes on."""

import re
from functools import lru_cache

from quire_model.text import FIGURE_WORDS, TABLE_WORDS, joins_without_space

_CURRENCIES = (*"$€£¥₹₩₽₪₺", "US$", "R$", "A$", "C$", "S$", "HK$", "NZ$")
# In accounting formats a minus or a bracket stands with the sign, far from its digits.
CURRENCY_SIGNS = frozenset(
    lead + sign + tail
    for sign in _CURRENCIES
    for lead, tail in (("", ""), ("-", ""), ("−", ""), ("(", ""), ("", "("), ("", " ("), ("", "-"))
)
CLOSING_SIGNS = frozenset({")", "%", ")%", "%)"})
# The private-use characters are the bullets of the Symbol and Wingdings fonts.
BULLETS = frozenset("•●▪◦·■□○‣⁃➢►▶◆❖∙\uf0b7\uf0a7\uf0d8\uf076\uf0a8\uf06e\uf0fc\ufffd")
LEADER_DOTS = ".…·"
LEADER = re.compile(r"[.·]{4,}|…{2,}\.*")

_AMOUNT = re.compile(r"[-+−–±<>≤≥~(\[$€£¥₹₩△▲* ]*[.,]?\d[\d.,'’ ]*(?:[eE][-+]?\d+)?[%)\]*†‡]*")
_VALUE = re.compile(r"[\W\d_]*\d[\W\d_]*(?:[eE][-+]?\d+|[^\W\d_]{1,2}\)?|pts|bps)?")
_NO_VALUE = re.compile(
    r"[$€£]? ?(?:[-–—−‒*.…†‡#]{1,5}|n\.?/?[am]\.?|\(X\)|\(NA\)) ?%?", re.IGNORECASE
)
_YEAR = re.compile(r"(?:19|20)\d\d(?:\s?[-–/]\s?\d{2,4})?\s?(?:\(\w\)|\*+)?")
_DATE = re.compile(
    r"(?:\d{1,2}[ .-]{0,2}[^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d{1,2},?)(?:[ -]\d{2,4})?"
    r"|\d{1,4}([./-])\d{1,2}\1\d{1,4}|\d\d/\d\d|\d\d\.\d\d\."
)
_MONEY = re.compile(r"(?:[A-Z]{3} )?[\W\d]*\d[.,]\d\d\W*(?:[A-Z]{2,3})?")
_THOUSANDS = re.compile(r"[-+−–(<>$€£]*\d{1,3} \d{3}(?:[.,]\d+)?[%)*]*")
_MARKER = re.compile(
    r"\(?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{1,5})[.)]|\[\w{1,8}\]|\d{1,2}(?:\.\d{1,2})+\.|[^\w\s]{1,3}|o"
)
_LABEL = r"\s*(?:[A-Z]{1,3}[-.–]?)?(?:\d|[IVX]+\b)"
_CAPTION = re.compile(rf"(?:{TABLE_WORDS}|{FIGURE_WORDS}){_LABEL}", re.IGNORECASE)
# A sentence that only mentions a table goes on in lower case, or ends at the number.
_TABLE_CAPTION = re.compile(
    rf"(?=[^a-z])(?i:{TABLE_WORDS}){_LABEL}[\d.-]*(?::|(?<!\.)\s*$|\s+[^a-z\s(])"
)
_NOTE = re.compile(r"(?:sources?|notes?|quelle|fuente|fonte|注|资料来源)\s*[:：.]", re.IGNORECASE)
_OPEN_ENDING = re.compile(r"(?:[,/&(-]|\b(?:and|or|of|the|to|in|for|on|by|with|from|at|per))$")


def is_amount(text: str) -> bool:
    return len(text) < 40 and _AMOUNT.fullmatch(text) is not None


@lru_cache(maxsize=4096)
def is_value(text: str) -> bool:
    """Whether this is a number, range or date, perhaps with a short unit, or a dash for none."""
    return len(text) < 40 and bool(_VALUE.fullmatch(text) or _NO_VALUE.fullmatch(text))


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def is_money(text: str) -> bool:
    """Whether this is an amount with cents, perhaps with a currency's code or a CR or DR."""
    return len(text) < 40 and _MONEY.fullmatch(text) is not None


def is_datum(text: str) -> bool:
    """Whether this is a value of the kind that a header does not hold."""
    return is_value(text) and not _YEAR.fullmatch(text)


def are_two_amounts(opening: str, first: str, second: str) -> bool:
    """Whether two words are numbers of their own, and not "12 500" or "12 (4%)"."""
    return (
        is_amount(second)
        and is_amount(first)
        and (opening is first or opening in CURRENCY_SIGNS or is_amount(opening))
        and first[-1] != ","
        and (second[0] not in "([±" or first[0] == second[0])
        and not _THOUSANDS.fullmatch(f"{first} {second}")
    )


def is_marker(text: str) -> bool:
    """Whether this could be a list's bullet or number."""
    return _MARKER.fullmatch(text) is not None


def is_bullet(text: str) -> bool:
    return len(text) == 1 and not text.isalnum()


def is_caption(text: str) -> bool:
    return _CAPTION.match(text) is not None


def is_table_caption(text: str) -> bool:
    return _TABLE_CAPTION.match(text) is not None


def is_caption_or_note(text: str) -> bool:
    return is_caption(text) or _NOTE.match(text) is not None


def runs_on(before: str, after: str) -> bool:
    """Whether the wording shows that `after` goes on from `before`."""
    if after[0].islower() and not before[0].islower():
        return True
    return len(before) > 2 and _OPEN_ENDING.search(before[-6:]) is not None


def with_signs_closed(text: str) -> str:
    """Close up "$ (12 )", whose signs were set apart only to line up the digits."""
    if (" )" in text or "$ " in text) and is_value(text):
        return text.replace(" )", ")").replace("$ ", "$")
    return text


def join_lines(before: str, after: str) -> str:
    """Join two lines of one cell. A hyphen stays: cells hold codes and ranges more than prose."""
    if before.endswith("\u00ad"):
        return before[:-1] + after
    hyphenated = before.endswith("-") and before[-2:-1].isalnum()
    if hyphenated or joins_without_space(before, after):
        return before + after
    return f"{before} {after}"
