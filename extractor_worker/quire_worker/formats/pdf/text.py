"""Characters that a PDF may hold but a reply may not, and text that says nothing."""

import re

from quire_model.text import without_controls

# Tab and line feed stay. Every replacement is one character, so offsets into the text hold.
_MEANINGLESS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd]")
_REPEATS = re.compile(r"(\S)(?: ?\1){15,}")
_LOWERCASE = re.compile("[a-z]")
_VOWEL = re.compile("[aeiou]")

MIN_SAMPLE = 12  # Characters. A few unmapped glyphs are symbols, not lost text.
MAX_MEANINGLESS_SHARE = 0.3
MIN_LOWERCASE_SHARE = 0.4
VOWEL_SHARES = (0.28, 0.55)  # Of lowercase letters, in languages written in the Latin alphabet.


def clean(text: str) -> str:
    """Replace control characters with a space and lone surrogates with U+FFFD."""
    if text.isprintable():
        return text
    return without_controls(text)


def tidy(text: str | None, max_length: int | None = None) -> str | None:
    """Clean a value from a PDF dictionary. None stands for one that is absent or blank."""
    lines = (text or "").replace("\r\n", "\n").replace("\r", "\n")
    return clean(lines).strip()[:max_length] or None


def is_meaningless(text: str) -> bool:
    """Say whether much of the text is control, private-use or replacement characters."""
    text = _REPEATS.sub(r"\1", text)  # Dotted leaders are often unmapped, and say nothing anyway.
    count = len(_MEANINGLESS.findall(text))
    return count >= MIN_SAMPLE and count > MAX_MEANINGLESS_SHARE * len("".join(text.split()))


def reads_as_words(codes: str) -> bool:
    """Say whether the raw codes of a font with no Unicode map happen to be ASCII, as TeX's are."""
    lowercase = len(_LOWERCASE.findall(codes))
    if not lowercase or lowercase < MIN_LOWERCASE_SHARE * len("".join(codes.split())):
        return False
    return VOWEL_SHARES[0] <= len(_VOWEL.findall(codes)) / lowercase <= VOWEL_SHARES[1]
