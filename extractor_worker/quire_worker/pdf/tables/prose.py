"""Lines that flow as paragraphs, which no table without rules and no chart may claim."""

from collections.abc import Sequence

from quire_worker.pdf.tables.phrases import Phrase

MIN_PROSE_WIDTH_EM = 11.0
MIN_PROSE_LINES = 3


def prose_lines(phrases: Sequence[Phrase]) -> set[int]:
    """Return the identities of the lines that flow as paragraphs, given in the order painted."""
    prose: set[int] = set()
    run: list[Phrase] = []
    for phrase in [*phrases, Phrase("", 0, 0, 0, 0)]:
        last = run[-1] if run else None
        follows = (
            last is not None
            and 0.8 * last.size < phrase.top - last.top < 2.1 * last.size
            and abs(phrase.left - last.left) < 3 * last.size
        )
        if (
            follows
            and last
            and phrase.width > 0.75 * last.width
            and phrase.width < 1.35 * last.width
        ):
            run.append(phrase)
            continue
        if len(run) + follows >= MIN_PROSE_LINES and _flows(run):
            prose.update(map(id, run))
            if follows:
                prose.add(id(phrase))
        run = [phrase] if phrase.width > MIN_PROSE_WIDTH_EM * phrase.size else []
    return prose


def _flows(run: list[Phrase]) -> bool:
    """Unlike labels, the lines of a paragraph seldom start with a capital or a digit."""
    fresh = sum(p.text[0].isupper() or p.text[0].isdigit() for p in run[1:])
    return fresh <= 0.6 * (len(run) - 1)
