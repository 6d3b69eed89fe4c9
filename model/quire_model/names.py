"""What to tell a caller who used a name that is not known."""

from collections.abc import Collection
from difflib import get_close_matches

MAX_SHOWN_CHARS = 80


def unknown_name(given: str, known: Collection[str], within: str = "") -> str:
    """`within` is the way to the object that holds the name, such as `sheets[0].`."""
    given = given[:MAX_SHOWN_CHARS]
    by_letters = {_letters(name): name for name in known}
    (nearest,) = get_close_matches(_letters(given), by_letters, n=1, cutoff=0)
    return (
        f"`{within}{given}` is unknown. The nearest known name is `{by_letters[nearest]}`, of "
        f"these: {', '.join(known)}"
    )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()
