"""What a caller's value means for a form's field, in Word as in a PDF."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from quire_model.errors import Code, QuireError
from quire_model.text import caseless
from quire_model.writing import FieldValue

SHOWN_NAMES = 6
SHOWN_CHOICES = 30
_YES = frozenset("true yes y on x 1 checked ticked ☒ ☑ ✓".split())
_NO = frozenset(("", *"false no n off 0 unchecked unticked ☐".split()))


def as_text(value: str | bool | int | float) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return str(value).removesuffix(".0" * isinstance(value, float))


def is_ticked(given: FieldValue) -> bool:
    if (word := as_text(given.value).strip().lower()) in _YES | _NO:
        return word in _YES
    raise QuireError(Code.INVALID_ARGUMENTS, f"{given.name[:80]!r} is a box. Give true or false.")


def chosen_among(given: FieldValue, choices: Mapping[str, str]) -> str:
    """Return the choice that a value names, by what it shows or by what it stores."""
    wanted = caseless(as_text(given.value))
    for names in (choices.keys(), choices.values()):
        for shown, name in zip(choices, names, strict=True):
            if caseless(name) == wanted:
                return shown
    listed = "; ".join(it[:60] for it in list(choices)[:SHOWN_CHOICES])
    raise QuireError(Code.INVALID_ARGUMENTS, f"{given.name[:80]!r} takes one of: {listed}.")


def no_such_field(name: str, known: Sequence[str]) -> QuireError:
    near = get_close_matches(name[:200], known[:5000], SHOWN_NAMES, cutoff=0)
    hint = f"Nearest: {'; '.join(it[:120] for it in near)}." if near else "The file has no fields."
    return QuireError(
        Code.EDIT_NO_MATCH,
        f'No field is called {name[:120]!r}. {hint} read-doc lists them with only: "fields".',
    )
