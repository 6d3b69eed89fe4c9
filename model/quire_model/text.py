"""When two texts are the same, which scripts have no spaces, and which words open a caption.

Each level of folding ignores all that the one before it does, and more:

- `unify_typography`: the shapes of quotes, hyphens and letters. For checking a quotation.
- `caseless`: also case and the amount of white space. For naming a heading.
- `fold`: also accents, and raised or styled forms. For searching.
- `letters`: also all spacing and punctuation. For finding what to compare more closely.

Keys that project files store have rules of their own, since those may never change.
"""

import re
import unicodedata

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u0640"
_TYPOGRAPHY = {
    **dict.fromkeys(map(ord, "‘’‚‛′`´"), "'"),
    **dict.fromkeys(map(ord, "“”„‟″«»"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒–"), "-"),
    **dict.fromkeys(map(ord, _INVISIBLE), ""),
    **{
        code: unicodedata.normalize("NFKC", chr(code))
        for code in (
            0xB5,
            0x2026,
            *map(ord, "⁺⁽⁾"),
            *range(0xFB00, 0xFDF0),
            *range(0xFE70, 0xFEFD),
            *range(0xFF01, 0xFFEF),
        )
    },
}
# With the free-standing accents that TeX prints beside their letter.
_INSIDE_WORD = re.compile(f"\u00ad\\s*|[{_INVISIBLE}´¨ˆ˜¸ˇ˘]")
_NOT_OF_WORD = re.compile("[™℠\ud800-\udfff]")
# Accents, and Hebrew and Arabic vowel points. In other scripts a mark makes another letter.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670]")
_NOT_LETTERS = re.compile(r"[\W_]+")

# Thai, Lao, Myanmar, Khmer, kana and Han, for a character class.
UNSPACED_LETTERS = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096"
    "\u30a1-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
HANGUL = "\uac00-\ud7a3"  # Korean has spaces, but its particles attach to the word.
# The same scripts with their digits, punctuation and full-width forms.
_UNSPACED = re.compile(
    f"[{UNSPACED_LETTERS}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u312f\u3190-\u33ff"
    "\ufe30-\ufe4f\uff00-\uffef]"
)
_HANGUL = re.compile(f"[{HANGUL}]")

# Alternatives for a pattern that ignores case.
TABLE_WORDS = r"tab(?:le|leau|elle|ella|ela|la|el|\.)|cuadro|таблица|جدول|表|표"
FIGURE_WORDS = (
    r"fig(?:ure|ura|uur|\.)?|abb(?:ildung|\.)|chart|exhibit|рис(?:унок|\.)|[图圖図]|그림|شكل"
)


def unify_typography(text: str) -> str:
    """A digit, sign or accent is never typography. White space stays as it is."""
    return unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY))


def caseless(text: str) -> str:
    return " ".join(unify_typography(text).casefold().split())


def fold(text: str) -> str:
    """Spacing and punctuation stay, for the caller to cut words at."""
    if not text.isascii():
        text = _NOT_OF_WORD.sub(" ", _INSIDE_WORD.sub("", text))
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text).replace("\u2010", "-")
    return text.casefold()


def letters(text: str) -> str:
    """Return the folded letters and digits alone."""
    return _NOT_LETTERS.sub("", fold(text))


def is_unspaced(text: str) -> bool:
    """Whether any of the text is in a script, such as Chinese or Thai, that spaces no words."""
    return not text.isascii() and _UNSPACED.search(text) is not None


def is_hangul(text: str) -> bool:
    return _HANGUL.search(text) is not None


def joins_without_space(before: str, after: str) -> bool:
    """Whether the break between two lines stands for no space."""
    return is_unspaced(before[-1:]) and is_unspaced(after[:1])


def without_controls(text: str) -> str:
    """Control characters become spaces, and what is no character at all becomes U+FFFD."""
    return _CONTROL.sub(lambda found: " " if found[0] < "\xa0" else "\ufffd", text)
