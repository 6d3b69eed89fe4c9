"""What a page says of itself: the short lines at its top, and whether it is full of figures."""

MAX_TITLE_LINES = 5
MAX_TITLE_WORDS = 8
LOOKED_AT_CHARS = 1500
OPENING_CHARS = 3000
FULL_OF_FIGURES = 0.4  # The share of words that are numbers in a page of tables.


def titles_of(text: str) -> list[str]:
    lines = [line.strip() for line in text[:LOOKED_AT_CHARS].splitlines() if line.strip()]
    titles = []
    for line in lines[:MAX_TITLE_LINES]:
        if len(line.split()) > MAX_TITLE_WORDS:
            break
        if any(map(str.isalpha, line)) and line[-1] not in ".," and not line[0].islower():
            titles.append(line)
    return titles


def figure_share(text: str) -> float:
    """From 0 for prose to 1 for a page of tables."""
    words = text.split()
    return min(
        1,
        len([it for it in words if it[-1].isdigit() or it[-1] in ")%"])
        / (1 + len(words))
        / FULL_OF_FIGURES,
    )
