"""Whether two texts say the same, apart from white space, hyphenation and typography.

A digit, sign, unit or negation is never typography, and a match never cuts one off.
"""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

from quire_model.amounts import CURRENCY
from quire_model.marks import raised
from quire_model.text import is_hangul, is_unspaced, unify_typography

MINUS = "−"
MAX_DIFFERENCES = 6
_CONTEXT_CHARS = 40

_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_RAISED_AFTER_WORD = re.compile(r"(?<![\d⁰¹²³⁴-⁹⁻])[⁰¹²³⁴-⁹⁻]+(?!\d)")
_CURRENCY = rf"(?:(?:[A-Z]{{3}}[$€£¥₹]|{CURRENCY})\ ?)"
_SIGN = re.compile(rf"(?<![\w%)-])-(?={_CURRENCY}?\.?\d)")
_DASH = re.compile(r"--+|―")
_RANGE_MINUS = re.compile(r"(?<=\w)−(?=\d)")
_SPACES = re.compile(r"[^\S\n]+")
_IGNORED = re.compile(
    r"""(?<=[^\W\d])\s{0,3}[-—]\s{0,3}(?=[^\W\d])    # Hyphenation.
    | (?P<kept>(?<=\d)\s+(?=[.,]?\d) | (?<=\d[.,])\s+(?=\d))    # 1, 234 is not 1,234.
    | \s+""",
    re.VERBOSE,
)
_NOT = "not|no|never|neither|nor|without|cannot|nicht|keine?|pas|sans|non|sin"
# Words that a lost space would turn into something else: "not able", "a typical".
_LONE_WORD = re.compile(rf"\b(?:{_NOT}|a|in)\b(?!-)", re.IGNORECASE)
_SCALE = r"(?i:thousand|[mb]illion|trillion|crore|lakh|mio|mrd|bn|mn|per\ ?cent|basis\ point)"
_UNIT = r"(?:(?:[kMGTcmμn]?(?:[gmlLWVJB]|Wh|Hz|Pa)|[kKM]|bps|lbs?|oz|ft)\b|[%‰万亿億]|°[CF]?)"
# What a quote must take whole or leave out. Each is sought by itself, since they overlap.
_INDIVISIBLE = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        r"\d+(?:(?:[-.,'/:]|[eE][-+])\d+)+ | (?<![\w.)])\.\d",  # Also ranges, dates and times.
        r"(?<![\d.,])\d{1,3}(?:\ \d{3})+(?!\d) | \d\ \d/\d",
        rf"\d%?(?:[-−]|\ -\ ){_CURRENCY}?\d | \d%-",  # A range of amounts.
        r"[〇零一二三四五六七八九十百千万萬亿億]{2,}",
        rf"(?:[−<>≤≥±≠≈]\ ?|[<>!]=\ ?|[+~▲△▼]|(?<!\S)—){_CURRENCY}?\.?\d",
        rf"\(\s?{_CURRENCY}?\.?\d[\d.,]*(?:\ ?%|\ {_SCALE})?\s?\)%?",  # Accountants' minus.
        r"\d[.,]\d{2,3}-(?!\S) | [A-Z][$¥]",  # A ledger's minus, and whose dollar it is.
        rf"\d\ ?(?:{_SCALE}|{_UNIT}|[×x]\ ?10[⁻⁰¹²³⁴-⁹]+|[¼-¾⅐-⅞]|⁻)",
        rf"[^\W\d]/[^\W\d]{{1,3}}\b | \d\ ?{_UNIT}\ ?/\ ?\w",  # m/s
        r"\w(?:-\w+)+ | n't\b",
        rf"""(?:\b(?!No\ \d)(?i:no\ longer|{_NOT})|n't)(?:\ ["'(]?\S|\n[a-z])""",
        r"\b(?i:non|un|anti)-\s?\w | [不非未無无没]\w",
        r"\b(?:is|are|was|were|do|does|did|has|have|had|can|may|must|will|shall|\w+ould)"
        r"\ (?:not|never|no\ longer)\b",
        r"\b(?i:none|neither)\ of\ \S",
    )
]
_PROVISO = re.compile(r",?\s(?:only|unless|if|except|provided|subject to|until)\b")
_MARKDOWN = re.compile(
    r"""\\(?P<escaped>[^\w\s]|_) | <del>.*?</del> | <s>.*?</s> | ~~.*?~~ | </?(?:u|ins|sup|mark)>
    | \[\^\w+\]:? | \[[pb]\d[\d.]*\] | \]\([^()\s]+\)
    | \[(?=(?:\\.|[^\\\[\]])+\]\() | (?<![\d*])\*+ | (?<=\\\*)\*+ | (?<!\*)\*+(?![\d*]) | `
    | ^\s*(?:\#+|[->](?=\ [^\d$€£¥]))\  | ^\|[-|]+$""",
    re.VERBOSE | re.MULTILINE,
)


def fold(text: str) -> str:
    """Unify typography. Line ends stay, so that a caller can count them."""
    text = unify_typography(text.replace("|", " ").replace("•", " "))
    text = _RAISED_AFTER_WORD.sub(lambda found: found[0].translate(_LOWERED), text)
    text = _RANGE_MINUS.sub("-", _SIGN.sub(MINUS, _DASH.sub("—", text)))
    return _SPACES.sub(" ", text)


def key_of(folded: str) -> str:
    return _IGNORED.sub(lambda found: " " if found["kept"] else "", folded).replace("—", "-")


class Quote:
    def __init__(self, text: str) -> None:
        whole = " ".join(fold(text).split())
        if not re.fullmatch(r'[^"]*\d"', whole):  # Inches.
            whole = whole.strip('" ')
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
        bare = _MARKDOWN.sub(r"\g<escaped>", re.sub(r"(?<=\d)<sup>([-−\d]+)</sup>", _raise, text))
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
        if _divides(text, start) or _divides(text, end):
            return False
        ends_in_figure = self._ends_sentence and text[end - 1].isdigit()
        if ends_in_figure and re.match(r" [^\W\d]", text[end : end + 2]):
            return False  # The full stop would say that no unit follows.
        if self._ends_sentence and _PROVISO.match(text, end):
            return False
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
    return tuple(notes) or (
        "the quote cuts a word or number short, or off its negation, sign, unit or proviso",
    )


def _raise(exponent: re.Match[str]) -> str:
    return raised(exponent[1])


def _divides(text: str, edge: int) -> bool:
    """Whether a cut here parts what belongs together."""
    if not 0 < edge < len(text):
        return False
    first, last = max(edge - _CONTEXT_CHARS, 0), edge + _CONTEXT_CHARS
    return (_is_word_part(text[edge - 1]) and _is_word_part(text[edge])) or any(
        found.start() < edge < found.end()
        for pattern in _INDIVISIBLE
        for found in pattern.finditer(text, first, last)
    )


def _is_word_part(character: str) -> bool:
    """Whether it is a digit, or a letter or vowel sign of a script that spaces its words."""
    stands_alone = (is_unspaced(character) or is_hangul(character)) and not character.isdecimal()
    return unicodedata.category(character)[0] in "LNM" and not stands_alone


def _key_positions(folded: str) -> list[int]:
    """Return, for each character of the key, its position in the text."""
    positions: list[int] = []
    resume = 0
    for found in _IGNORED.finditer(folded):
        positions += range(resume, found.start() + bool(found["kept"]))
        resume = found.end()
    return [*positions, *range(resume, len(folded))]
