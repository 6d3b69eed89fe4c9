"""Whether two texts say the same, apart from white space, hyphenation and typography.

A digit, sign, unit or negation is never typography, and a match never cuts one off.
"""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

MINUS = "−"
RAISED_DIGITS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
MAX_DIFFERENCES = 6
_CONTEXT_CHARS = 24

_TYPOGRAPHY = {
    **dict.fromkeys(map(ord, "‘’‚‛′`´"), "'"),
    **dict.fromkeys(map(ord, "“”„‟″«»"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒–"), "-"),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u0640"), ""),
    **{
        code: unicodedata.normalize("NFKC", chr(code))
        for code in (
            0xB5,
            0x2026,
            *range(0xFB00, 0xFDF0),
            *range(0xFE70, 0xFEFD),
            *range(0xFF01, 0xFFEF),
        )
    },
    ord("|"): " ",
    ord("•"): " ",
}
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_RAISED_AFTER_WORD = re.compile(r"(?<![\d⁰¹²³⁴-⁹⁻])[⁰¹²³⁴-⁹]+(?!\d)")
_SIGN = re.compile(r"(?<![\w%)-])-(?=[$€£¥]?\.?\d)")
_DASH = re.compile(r"--+|[—―]|(?<=\d)−(?=\d)")
_SPACES = re.compile(r"[^\S\n]+")
_IGNORED = re.compile(
    r"""(?<=[^\W\d])\s{0,3}-\s{0,3}(?=[^\W\d])    # Hyphenation.
    | (?P<kept>(?<=\d)\s+(?=[.,]?\d) | (?<=\d[.,])\s+(?=\d))    # 1, 234 is not 1,234.
    | \s+""",
    re.VERBOSE,
)
_NOT = "not|no|never|neither|nor|without|cannot|nicht|keine?|pas|sans|non|sin"
# Words that a lost space would turn into something else: "not able", "a typical".
_LONE_WORD = re.compile(rf"\b(?:{_NOT}|a|in)\b(?!-)", re.IGNORECASE)
_NEGATED = re.compile(
    rf"(?:\b(?:{_NOT})|n't) $|\b(?:non|un|anti)- ?$|[不非未無无没]$", re.IGNORECASE
)
_WORD_GOES_ON = re.compile(r"'t\b|/[^\W\d]{1,3}\b")  # can't, m/s
_NUMBER_GOES_BACK = re.compile(r"(?:\d[.,]|(?<![\w.)])\.|[−<>≤≥±] ?[$€£¥]?)$")
_NUMBER_GOES_ON = re.compile(
    r"[.,]\d| ?[%‰万亿億]| (?:thousand|[mb]illion|trillion|bn|mn|per ?cent)", re.IGNORECASE
)
_MARKDOWN = re.compile(
    r"""<del>.*?</del> | </?(?:u|s|ins|sup)> | \[\^\w+\]:?
    | \[[pb]\d[\d.]*\] | \]\([^()\s]+\)
    | \[(?=[^\[\]]+\]\() | (?<![\\\d*])\*+ | (?<![\\*])\*+(?![\d*])
    | ~~ | (?<!\\)` | \\(?=[^\w\s]|_)
    | ^\s*(?:\#+|>|-(?=\ [^\d$€£¥]))\  | ^\|[-|]+$""",
    re.VERBOSE | re.MULTILINE,
)


def fold(text: str) -> str:
    """Unify typography. Line ends stay, so that a caller can count them."""
    text = unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY))
    text = _RAISED_AFTER_WORD.sub(lambda found: found[0].translate(_LOWERED), text)
    return _SPACES.sub(" ", _DASH.sub("-", _SIGN.sub(MINUS, text)))


def key_of(folded: str) -> str:
    return _IGNORED.sub(lambda found: " " if found["kept"] else "", folded)


class Quote:
    def __init__(self, text: str) -> None:
        whole = " ".join(fold(text).split()).strip('" ')
        whole = whole.removeprefix("...").removesuffix("...").strip()
        self.text = whole.rstrip(".,;: ") or whole
        self.key = key_of(self.text)
        self._ends_sentence = whole.endswith(".")
        # A quote may start a sentence where its source does not, and the other way round.
        is_word = re.match(r"[^\W\d](?:[a-zà-ÿ]+\b| )", self.text)
        self._keys = [self.key, *([self.key[0].swapcase() + self.key[1:]] if is_word else [])]

    @classmethod
    def readings(cls, text: str) -> list["Quote"]:
        """Return a quote as it is and, since it may be copied from a reply, without Markdown."""
        bare = _MARKDOWN.sub("", re.sub(r"(?<=\d)<sup>([-\d]+)</sup>", _raise, text))
        quotes = map(cls, dict.fromkeys((text, bare.replace("<br>", " "))))
        return [quote for quote in quotes if quote.key]

    def spans_in(self, folded: str, key: str) -> Iterator[tuple[int, int]]:
        """Yield where the quote stands in a folded text, whose key is given."""
        positions: list[int] = []
        for sought in self._keys:
            at = key.find(sought)
            while at >= 0:
                positions = positions or _key_positions(folded)
                start, end = positions[at], positions[at + len(sought) - 1] + 1
                if self._is_whole(folded, start, end):
                    yield start, end
                at = key.find(sought, at + 1)

    def _is_whole(self, text: str, start: int, end: int) -> bool:
        before, after = (
            text[max(start - _CONTEXT_CHARS, 0) : start],
            text[end : end + _CONTEXT_CHARS],
        )
        first, last = text[start], text[end - 1]
        if _joins(before[-1:], first) or _joins(last, after[:1]) or _WORD_GOES_ON.match(after):
            return False
        is_serial_number = before.endswith("No ") and first.isdigit()
        if _NEGATED.search(before) and not (before.endswith("\n") or is_serial_number):
            return False
        if (first.isdigit() or first in "$€£¥.") and _NUMBER_GOES_BACK.search(before):
            return False
        unit_follows = self._ends_sentence and re.match(r" [^\W\d]", after)
        if last.isdigit() and (unit_follows or _NUMBER_GOES_ON.match(after)):
            return False
        if before.endswith("(") and after.startswith(")") and not re.search(r"[^\W\d]", self.text):
            return False  # Accountants' minus.
        return len(_LONE_WORD.findall(text[start:end])) == len(_LONE_WORD.findall(self.text))


def differences(quote: str, passage: str) -> tuple[str, ...]:
    """Say in words how a passage differs from a quote. Both are folded."""
    ours, theirs = quote.split(), passage.rstrip(".,;: ").split()
    notes = []
    for kind, *bounds in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        quoted, printed = (
            " ".join(ours[bounds[0] : bounds[1]]),
            " ".join(theirs[bounds[2] : bounds[3]]),
        )
        if kind == "replace":
            notes.append(f'the source has "{printed}" where the quote has "{quoted}"')
        elif kind == "insert":
            notes.append(f'the quote leaves out "{printed}"')
        elif kind == "delete":
            notes.append(f'the source lacks "{quoted}"')
    if len(notes) > MAX_DIFFERENCES:
        notes[MAX_DIFFERENCES:] = [f"and {len(notes) - MAX_DIFFERENCES} more"]
    return tuple(notes) or ("the quote cuts off a negation, sign or unit that belongs to it",)


def _raise(exponent: re.Match[str]) -> str:
    return exponent[1].translate(RAISED_DIGITS)


def _joins(left: str, right: str) -> bool:
    """Whether two neighbouring characters are of one word, in a script that spaces its words."""
    return all(
        each.isalnum() and not ("\u0e00" <= each <= "\u0eff" or each >= "\u2e80")
        for each in (left, right)
    )


def _key_positions(folded: str) -> list[int]:
    """Return, for each character of the key, its position in the text."""
    positions: list[int] = []
    resume = 0
    for found in _IGNORED.finditer(folded):
        positions += range(resume, found.start() + bool(found["kept"]))
        resume = found.end()
    return [*positions, *range(resume, len(folded))]
