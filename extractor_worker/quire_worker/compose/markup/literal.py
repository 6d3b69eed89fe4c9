"""Telling marks from the characters of formulas, names, paths and patterns.

A mark that is left as text can be seen and put right; a lost character cannot. So marks count only
around whole words. `is_cell` is for cells and object text, which are data rather than Markdown.
"""

import re
import unicodedata

from quire_model.text import is_unspaced

LONGEST_PATH = 260  # Also bounds how far any rule looks around.

_NAME_IN_UNDERSCORES = re.compile(r"(?<!\w)__(?:[a-z][a-z\d_]{0,60}|[A-Z][A-Z\d_]{0,60})__(?!\w)")
_ANY_FOLDERS = re.compile(r"(?<![^\s/\"'(])\*\*/(?:\*|[^\s*]{1,200}/\*\*)")
_ENTITY = re.compile(r"&#?\w{1,32};")
_NO_WEB_LINK = re.compile(r"\[[^\[\]\n]{0,200}\]\((?!<?(?i:https?://|mailto:|#))")
_MARK_IN_BRACKETS = re.compile(
    r"<(?:/?(?:br ?/?|[bisu]|strong|em|del|strike|ins|code|kbd|su[pb]|mark)>|https?://|[^\s<>]{1,99}@)",
    re.IGNORECASE,
)
_DOUBLED_PATH = re.compile(r"(?:\b[A-Za-z]:|\\\\\\\\\w)\S*\\\\|\b[A-Za-z]:\\\\")
_PATH_OR_PATTERN = re.compile(
    r"\\[^\W_]|\b[A-Za-z]:\\(?!_\\|_$)|(?<!\w)\.\.?\\[.\w]|\w\\\*\.[\w*]|%\\"
)
_PATH_WITH_SPACES = re.compile(r"(?:\b[A-Za-z]:|\\)(?:\\_?[^\W_][\w.$()-]*(?: [\w.$()-]+){0,2})+$")
_BEFORE_WORD = re.compile(r"""[\s(\[{"'“‘„«‹¿¡*_~>:–—-]?""")
_WORD_GOES_ON = re.compile(r"[./\\@][\w*]|[(\\]")
_WORD_END = re.compile(r"(?<=[^\W_])")
_INSIDE_WORD = re.compile(r"\*\*[^\W\d_]+\*\*")


def literal_length(text: str, at: int, is_cell: bool) -> int:
    """Return how many characters from `at` are text, whatever Markdown would make of them."""
    match text[at]:
        case "\\":
            return _backslashes(text, at, is_cell)
        case "_" | "*":
            found = _NAME_IN_UNDERSCORES.match(text, at) or _ANY_FOLDERS.match(text, at)
            return len(found[0]) if found else 0
        case "`":
            return _is_letter(text[at - 1 : at])
        case "[":
            is_index = _is_letter(text[at - 1 : at])
            return bool((is_cell or is_index) and _NO_WEB_LINK.match(text, at))
        case "<":
            return bool(is_cell and not _MARK_IN_BRACKETS.match(text, at))
        case "&":
            return bool(is_cell and _ENTITY.match(text, at))
    return 0


def mark_roles(
    text: str, start: int, end: int, usual: tuple[bool, bool], is_cell: bool
) -> tuple[bool, bool]:
    """Return whether a run of `*`, `_` or `~` may open and may close. `usual` is CommonMark's."""
    (opens, closes), before, after = usual, text[start - 1 : start], text[end : end + 1]
    if end - start > 3 or (before.isdigit() and after.isdigit()):  # `****1234`, `2**8`
        return False, False
    mark = text[start:end]
    if text.startswith(f"/{mark}", end) and before.isalnum():  # `*yes*/*no*`
        return False, closes
    if text.endswith(f"{mark}/", 0, start) and _WORD_END.match(text, start - len(mark) - 1):
        return opens, False
    if text[start] == "_" or end - start == 1:
        starts_word = _BEFORE_WORD.fullmatch(before) or (
            _is_unspaced(before) and not before.isalnum() and before not in "）】"
        )
        is_bare = after in ".,;:/\\)]}" or (before == after and not after.isalnum())  # `'*'`
        ends_word = not after.isalnum() and not _WORD_GOES_ON.match(text, end)
        return opens and bool(starts_word) and not is_bare, closes and ends_word
    if _is_unspaced(before) or _is_unspaced(after):  # CommonMark wants a space in `**注意：**本文`.
        opens |= before.isalnum() and bool(after.strip())
        return opens, closes or (after.isalnum() and bool(before.strip()))
    if before and after and before in "-/." and after in "-/":  # `***-**-1234`, `src/**/a`
        return False, False
    is_syllable = not is_cell and _INSIDE_WORD.match(text, start)
    follows_word = _is_letter(before) or before in (")", "]", "\\")
    return opens and bool(is_syllable or not follows_word), closes and not (
        is_cell and _is_letter(after)
    )


def _backslashes(text: str, at: int, is_cell: bool) -> int:
    head, tail = text[max(0, at - LONGEST_PATH) : at], text[at : at + LONGEST_PATH]
    word = f"{head}\\".split()[-1][:-1] + tail.split()[0]
    if _DOUBLED_PATH.search(word):  # Typed as Markdown already.
        return 0
    if _PATH_OR_PATTERN.search(word) or _PATH_WITH_SPACES.search(head):
        return 1
    if is_cell and tail.startswith("\\\\"):
        return 2
    return is_cell and tail[1:2] not in tuple("*_`~[]<|")


def _is_letter(character: str) -> bool:
    """Whether it belongs to a word of a script that puts spaces between words."""
    is_part = character.isalnum() or (character and unicodedata.category(character) in ("Mn", "Mc"))
    return bool(is_part) and not _is_unspaced(character)


def _is_unspaced(character: str) -> bool:
    is_wide = character and unicodedata.east_asian_width(character) in ("W", "F")
    return bool(is_wide or is_unspaced(character))
