"""A page's text as phrases: runs of words too close together for a column to start between them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

import msgspec

from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.content import Line, Span, Word
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.grouping import runs_of
from quire_worker.formats.pdf.layout.scripts import has_right_to_left
from quire_worker.formats.pdf.tables import wording

MAX_WORD_GAP_EM = 0.55
MAX_MONOSPACE_WORD_GAP_EM = 0.9  # One space of a typewriter font is 0.6 em.
MAX_JOINING_GAP_EM = 0.3  # Between two lines that are one phrase, as around a superscript.
MAX_MARKER_GAP_EM = 3.0
MAX_SIGN_GAP_EM = 1.6
SAME_BASELINE_EM = 0.45

WordsOf = Callable[[Line], list[Word]]


class Phrase(Box, frozen=True, gc=False):
    text: str
    size: float = 10.0
    bold: bool = False
    monospace: bool = False
    words: Sequence[Word] = ()  # Left to right, where they have been read.
    paragraph: int | None = None  # In a tagged PDF, the element that holds it.
    italic: bool = False
    is_raised: bool = False
    is_struck: bool = False  # In part, at least.
    opens_cell: bool = False  # However close it is to the phrase before.


TextRow = list[Phrase]  # Phrases on one baseline, left to right.


def is_level(line: Line) -> bool:
    return line.direction[0] > 0.98


def with_subscripts_joined(lines: Iterable[Line]) -> list[Line]:
    """A subscript under a superscript starts left of where its line has reached."""

    def is_under(run: list[Line], line: Line) -> bool:
        raised, first = run[-1].spans[-1], line.spans[0]
        return (
            raised.superscript
            and first.size <= raised.size + 0.1
            and run[-1].box.left < first.box.left < raised.box.right
            and 0 < first.box.bottom - raised.box.bottom < 1.3 * raised.size
        )

    return [
        run[0]
        if len(run) == 1
        else Line([it for line in run for it in line.spans], enclose(it.box for it in run))
        for run in runs_of(lines, is_under)
    ]


def whole_line(line: Line) -> Phrase:
    box, spans = line.box, line.spans
    main = spans[0] if len(spans) == 1 else max(spans, key=_standing)
    # The main span's height keeps a superscript from lifting the line off its row.
    band = main.box if is_level(line) else box
    text = " ".join(line.text.split())
    paragraph = line.tag.number if line.tag else None
    style = (max(main.size, 1.0), main.bold, main.monospace)
    marks = main.italic, main.superscript, main.struck or spans[0].struck
    return Phrase(box.left, band.top, box.right, band.bottom, text, *style, (), paragraph, *marks)


def _standing(span: Span) -> tuple[bool, int]:
    return not span.superscript, len(span.text)


def split_line(
    line: Line, words_of: WordsOf, verticals: Sequence[Rule] = (), starts: Sequence[float] = ()
) -> list[Phrase]:
    """Return a line's phrases, without its dot leaders. `starts` are where its cells begin."""
    whole = whole_line(line)
    if not is_level(line):
        return [whole]
    if has_right_to_left(whole.text) and len(pieces := _far_apart(line)) > 1:
        return [phrase for piece in pieces for phrase in split_line(piece, words_of, verticals)]

    max_gap = whole.size * (MAX_MONOSPACE_WORD_GAP_EM if whole.monospace else MAX_WORD_GAP_EM)
    all_words = words_of(line)
    if not all_words:
        return []
    if len(all_words) == 1:
        all_words = [_without_padding(all_words[0], line.text, whole)]
    middle = whole.center_y
    walls = [
        rule.position
        for rule in (verticals if len(all_words) > 1 else ())
        if whole.left < rule.position < whole.right and rule.start <= middle <= rule.end
    ]
    words = _without_leaders(all_words)
    signs_lead = all_words[0].text in wording.CURRENCY_SIGNS
    walls += (x for x in starts if whole.left < x < whole.right)
    runs = runs_of(words, lambda run, word: _belong_together(run, word, max_gap, walls, signs_lead))
    phrases = [part_of(whole, run) for run in runs]
    return [
        msgspec.structs.replace(it, opens_cell=True)
        if any(abs(it.left - x) < 1 for x in starts)
        else it
        for it in phrases
    ]


def part_of(whole: Phrase, words: Sequence[Word]) -> Phrase:
    texts = [word.text for word in words]
    if has_right_to_left(whole.text):
        texts.sort(key=lambda text: f" {whole.text} ".find(f" {text} "))
    left, right = words[0].box.left, words[-1].box.right
    return msgspec.structs.replace(
        whole, text=wording.with_signs_closed(" ".join(texts)), left=left, right=right, words=words
    )


def text_rows(phrases: Iterable[Phrase], verticals: Sequence[Rule] = ()) -> list[TextRow]:
    """Group phrases by baseline, top to bottom, each sign and bullet joined to what it marks."""
    rows = runs_of(sorted(phrases, key=attrgetter("center_y")), _is_on_baseline)
    return [row if len(row) == 1 else _with_signs_joined(row, verticals) for row in rows]


def joined(first: Phrase, second: Phrase, space: str = " ") -> Phrase:
    main = first if len(first.text) >= len(second.text) else second
    return msgspec.structs.replace(
        main,
        text=first.text + space + second.text,
        left=first.left,
        right=max(first.right, second.right),
        words=[*first.words, *second.words],
    )


def _is_on_baseline(row: TextRow, phrase: Phrase) -> bool:
    first = row[0]
    drop = (phrase.top + phrase.bottom - (first.top + first.bottom)) / 2  # Faster than `center_y`.
    return drop <= SAME_BASELINE_EM * max(first.size, phrase.size)


def _far_apart(line: Line) -> list[Line]:
    """Where the direction of writing changes, MuPDF keeps a line going across any gap."""
    runs = runs_of(
        line.spans, lambda run, span: enclose(s.box for s in run).grown(span.size).touches(span.box)
    )
    return [
        msgspec.structs.replace(line, spans=run, box=enclose(s.box for s in run)) for run in runs
    ]


def _without_padding(word: Word, padded: str, style: Phrase) -> Word:
    """The box of a line's only word takes in the spaces that were typed to align it."""
    box = word.box
    spare = box.width - len(word.text) * style.size * (0.6 if style.monospace else 0.5)
    if spare <= 0 or len(padded) - len(word.text) < 2:
        return word
    space = style.size * (0.6 if style.monospace else 0.25)
    before = min(spare, space * (len(padded) - len(padded.lstrip())))
    after = min(spare - before, space * (len(padded) - len(padded.rstrip())))
    return Word(word.text, Box(box.left + before, box.top, box.right - after, box.bottom))


def _without_leaders(words: list[Word]) -> Iterator[Word]:
    for index, word in enumerate(words):
        text, box = word.text, word.box
        if text[-1] not in wording.LEADER_DOTS and "...." not in text:
            yield word
        elif not text.strip(wording.LEADER_DOTS):
            beside = words[max(0, index - 1) : index + 2]
            if len(text) < 4 and sum(not w.text.strip(wording.LEADER_DOTS) for w in beside) < 2:
                yield word
        elif leader := wording.LEADER.search(text):
            # A dot is about half as wide as a letter.
            before, after = text[: leader.start()], text[leader.end() :]
            pitch = box.width / (len(before) + len(after) + len(leader[0]) / 2)
            if before:
                yield Word(
                    before, Box(box.left, box.top, box.left + pitch * len(before), box.bottom)
                )
            if after:
                yield Word(
                    after, Box(box.right - pitch * len(after), box.top, box.right, box.bottom)
                )
        else:
            yield word


def _belong_together(
    run: list[Word], word: Word, max_gap: float, walls: list[float], signs_lead: bool
) -> bool:
    last = run[-1]
    if word.box.left - last.box.right > max_gap:
        return False
    if any(last.box.right - 1 <= wall <= word.box.left + 1 for wall in walls):
        return False
    if word.text in wording.CURRENCY_SIGNS and wording.is_amount(last.text):
        # A dollar sign more often opens the next column. If not, the whole row shows it.
        return not signs_lead and word.text != "$" and len(word.text) == 1
    return not (len(run) <= 2 and wording.are_two_amounts(run[0].text, last.text, word.text))


def _with_signs_joined(row: TextRow, verticals: Sequence[Rule]) -> TextRow:
    row.sort(key=attrgetter("left"))
    merged = [row[0]]
    signs_trail = row[-1].text in wording.CURRENCY_SIGNS and _is_sign_of(row[-2], row[-1])
    for phrase in row[1:]:
        last = merged[-1]
        space = " " if signs_trail and _is_sign_of(last, phrase) else _joining_space(last, phrase)
        middle = phrase.center_y
        if (
            space is None
            or phrase.opens_cell
            or any(
                last.right - 1 <= rule.position <= phrase.left + 1
                and rule.start <= middle <= rule.end
                for rule in verticals
            )
        ):
            merged.append(phrase)
        else:
            merged[-1] = joined(last, phrase, space)
    return merged


def _is_sign_of(amount: Phrase, sign: Phrase) -> bool:
    return (
        sign.text in wording.CURRENCY_SIGNS
        and sign.left - amount.right < MAX_MONOSPACE_WORD_GAP_EM * sign.size
        and amount.text[-1].isdigit()
    )


def _joining_space(first: Phrase, second: Phrase) -> str | None:
    """Return what to put between two phrases that are one, or None if they are two."""
    gap = (second.left - first.right) / max(first.size, second.size)
    if first.text in wording.CURRENCY_SIGNS or first.text == "(":
        return "" if wording.is_value(second.text) else None
    if (
        second.text in wording.CLOSING_SIGNS
        and gap < MAX_SIGN_GAP_EM
        and wording.is_value(first.text)
    ):
        return ""
    if first.text in wording.BULLETS and gap < MAX_MARKER_GAP_EM:
        is_item = second.text not in wording.BULLETS and not wording.is_value(second.text)
        return " " if is_item else None
    goes_on = second.text[0].islower() or (second.text[0] == "(" and first.text[-1].isalpha())
    limit = MAX_WORD_GAP_EM if goes_on else MAX_JOINING_GAP_EM
    if gap > limit or second.text in wording.CURRENCY_SIGNS:
        return None
    if second.is_raised or min(first.size, second.size) < 0.8 * max(first.size, second.size):
        return "" if gap < 0.15 else " "
    if wording.is_value(first.text) and wording.is_value(second.text) and not first.is_struck:
        return None
    return "" if gap < 0.1 else " "
