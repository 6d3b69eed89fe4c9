"""Changes to a paragraph's text that keep its formatting.

Word splits text into runs wherever it likes. No change of text removes the hidden text, pictures,
field codes, page breaks, note marks, equations or form fields among them.
"""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise

from lxml import etree
from rapidfuzz.distance import Prefix

from quire_model.errors import Code, QuireError
from quire_worker.formats.docx.walker import INSERTED, Piece
from quire_worker.formats.docx.write.matches import AS_TYPED, Match, is_named
from quire_worker.formats.docx.write.shown import FIXED, ShownText
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import detach, drop, text_children, text_element, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import R, W

MAX_COMPARED_WORDS = 2000  # Comparing word by word is quadratic.

_WORDS = re.compile(r"\d+(?:[.,]\d+)+|\w+|[^\S\n]+|.", re.DOTALL)
_FIXED_NAMES = {"note": "a note's mark", "equation": "an equation", "form": "a form field"}


def replace_matches(
    shown: ShownText,
    matches: Sequence[Match],
    text: str,
    tracker: Tracker | None,
    typed: str | None = None,
) -> None:
    """`typed` is what was searched for. Curly quotes that it only stood in for are kept."""
    unmeant = {old: new for old, new in AS_TYPED.items() if typed and chr(old) not in typed + text}
    for paragraph, group in groupby(matches, key=lambda match: match.paragraph):
        pieces = shown.pieces(paragraph)
        owners = by_character(pieces)
        # No word of the new text may be taken for a part of a fixed piece.
        old = "".join("\0" * len(p.text) if p.kind in FIXED else p.text for p in pieces)
        changes = []
        for match in group:
            for low, high, new in _stretches(owners, match, text, typed or text):
                is_uniform = len(set(map(_format, set(owners[low:high])))) == 1
                for start, end, words in _differences(
                    old[low:high].translate(unmeant), new, is_uniform
                ):
                    follows = start > 0 or (low == high and low > match.start)
                    changes.append((low + start, low + end, words, follows))
        split_runs(pieces, {edge for change in changes for edge in change[:2]})
        owners = by_character(shown.pieces(paragraph))
        for start, end, words, follows in reversed(changes):
            if covered := [p for p in dict.fromkeys(owners[start:end]) if _is_editable(p)]:
                _replace_pieces(covered, words, tracker)
            elif words:
                # A note's mark and a symbol have a look of their own, which words must not take.
                nearby = (
                    *owners[start : start + 1 - follows],
                    *owners[:start][::-1],
                    *owners[start:],
                )
                like = next((piece for piece in nearby if piece.kind == "text"), None)
                _insert(owners[start - follows], words, like, tracker, after=follows)
        shown.forget([paragraph])


def split_runs(pieces: Sequence[Piece], cuts: set[int]) -> None:
    """Make a run start at each offset in `cuts`, and part text from all else in its run.

    The paragraph must be walked again afterwards.
    """
    runs: dict[Xml, list[tuple[int, Piece]]] = {}
    offset = 0
    for piece in pieces:
        runs.setdefault(piece.run, []).append((offset, piece))
        offset += len(piece.text)
    for run, placed in runs.items():
        if placed[0][1].kind != "equation":
            _split(run, placed, cuts)


def by_character(pieces: Sequence[Piece]) -> list[Piece]:
    """Return the piece that holds each character of the text."""
    return [piece for piece in pieces for _ in piece.text]


def _is_editable(piece: Piece) -> bool:
    return piece.kind in ("text", "symbol")


def _format(piece: Piece) -> tuple[object, ...]:
    """Return a value that is equal for pieces that look alike and are in the same fields."""
    look = b"".join(map(etree.tostring, piece.run.iterchildren(W + "rPr")))
    return piece.kind, look, *(field.begin for field in piece.fields)


def _stretches(
    owners: Sequence[Piece], match: Match, text: str, typed: str
) -> Iterator[tuple[int, int, str]]:
    """Divide a match and its new text at the fixed pieces that were named. These must stay."""
    if match.marker:
        if not text.startswith(f"{match.marker} "):
            raise _cannot_change(match.marker, "an automatic number or bullet")
        text = text[len(match.marker) :].lstrip()
    start = end = match.start
    for piece, characters in groupby(owners[match.start : match.end]):
        end += len(list(characters))
        if piece.kind in FIXED and is_named(piece, typed):
            before, found, text = text.partition(piece.text)
            if not found:
                raise _cannot_change(piece.text, _FIXED_NAMES[piece.kind])
            yield start, end - len(piece.text), before
            start = end
    yield start, match.end, text


def _cannot_change(text: str, kind: str) -> QuireError:
    return QuireError(
        Code.EDIT_REFUSED,
        f"{text[:80]!r} is {kind}, which a change of text cannot alter or remove. Repeat it in "
        "`text`, leave it out of `find`, or rewrite its block with replace-section.",
    )


def _differences(old: str, new: str, is_uniform: bool) -> list[tuple[int, int, str]]:
    """Return the stretches of `old` that change. Words that stay keep their own formatting."""
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    offsets = [0, *accumulate(map(len, before))]
    if not is_uniform and len(before) + len(after) <= MAX_COMPARED_WORDS:
        steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        changed = (step for step in steps if step[0] != "equal")
        return [(offsets[a], offsets[b], "".join(after[c:d])) for _, a, b, c, d in changed]
    head = Prefix.similarity(before, after)
    tail = Prefix.similarity(before[head:][::-1], after[head:][::-1])
    middle = "".join(after[head : len(after) - tail])
    return [] if old == new else [(offsets[head], offsets[len(before) - tail], middle)]


def _split(run: Xml, placed: list[tuple[int, Piece]], cuts: set[int]) -> None:
    """Replace a run by one for each of its children, if it must be cut or holds more than text."""
    children = [child for child in run if child.tag != W + "rPr"]
    first, length = placed[0][0], sum(len(piece.text) for _, piece in placed)
    is_text = [piece.node for _, piece in placed if piece.kind == "text"] == children
    if (is_text or len(children) == 1) and cuts.isdisjoint(range(first + 1, first + length)):
        return
    texts: dict[Xml, tuple[int, str]] = {}
    for offset, piece in placed:
        # The text of alternate content lies below the run's own child.
        child = next(e for e in (piece.node, *piece.node.iterancestors()) if e.getparent() is run)
        start, text = texts.get(child, (offset, ""))
        texts[child] = start, text + piece.text * (piece.kind not in FIXED)
    for child in children:
        start, text = texts.get(child, (0, ""))
        edges = [0, *(cut for cut in range(1, len(text)) if start + cut in cuts), len(text)]
        for low, high in pairwise(edges):
            part = child if len(edges) == 2 else text_element(text[low:high])
            run.addprevious(w("r", deepcopy(run.find(W + "rPr")), part))
    detach(run)


def _replace_pieces(pieces: list[Piece], text: str, tracker: Tracker | None) -> None:
    runs = list(dict.fromkeys(piece.run for piece in pieces))
    if text:
        # Word rewrites a field's result, so new words go there only if the old ones all were.
        hosts = [piece for piece in pieces if not piece.fields] or pieces
        # A tracked insertion follows its deletion, where reviewers expect it.
        is_flat = all(piece.wrappers == hosts[0].wrappers for piece in hosts)
        like = next((piece for piece in pieces if piece.kind == "text"), pieces[0])
        _insert(hosts[-1] if is_flat else hosts[0], text, like, tracker, after=True)
    if tracker:
        tracker.mark_runs(runs, "del")
        return
    for run in runs:
        parent = run.getparent()
        detach(run)
        is_emptied = parent is not None and len(parent) == 0 and R + "id" not in parent.attrib
        if parent is not None and is_emptied and parent.tag in (W + "ins", W + "hyperlink"):
            detach(parent)  # An emptied link to the web is left for `follow_links` to report.


def _insert(
    beside: Piece, text: str, like: Piece | None, tracker: Tracker | None, after: bool
) -> None:
    place = beside.run
    if beside.kind == "form" and not after:
        place = next(beside.fields[-1].begin.iterancestors())
    look = None if like is None else deepcopy(like.run.find(W + "rPr"))
    if like is not None and look is not None:
        drop(look, "rPrChange", *(("rFonts",) if like.kind == "symbol" else ()))
    run = w("r", look, *text_children(text))
    (place.addnext if after else place.addprevious)(run)
    leave_insertion(run)
    if tracker:
        tracker.mark_runs([run], "ins")


def leave_insertion(run: Xml) -> None:
    """Take a run out of somebody else's tracked insertion, which is split around it."""
    wrapper = run.getparent()
    if wrapper is None or wrapper.tag not in INSERTED:
        return
    rest = etree.Element(wrapper.tag, dict(wrapper.attrib))
    rest.set(W + "id", "")  # `mend` gives it one.
    rest.extend(list(run.itersiblings()))
    wrapper.addnext(run)
    if len(rest):
        run.addnext(rest)
    if len(wrapper) == 0:
        detach(wrapper)
