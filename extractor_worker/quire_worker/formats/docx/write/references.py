"""Cross-references follow the clauses that an edit renumbers."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

from quire_worker.formats.docx.walker import Piece
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.matches import Match
from quire_worker.formats.docx.write.shown import paragraphs_in
from quire_worker.formats.docx.write.text import replace_matches
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

SHOWN = 8
_REF = re.compile(r"\s*REF\s+(\S+)(.*)", re.IGNORECASE | re.DOTALL)
_BY_NUMBER = re.compile(r"\\[rnw]\b", re.IGNORECASE)
_TYPED = re.compile(
    r"(?:(?i:sections?|clauses?|articles?|paragraphs?|items?)|§+)\s+"
    r"((?:\d+(?:\.\d+)*|[IVX]+\b)(?:\(\w+\))*)"
)
_LABEL = re.compile(r"^[^\W\d]{3,}\s+")  # The "Article" of "Article 3".

Path = tuple[str, ...]  # A clause's number, after those of the clauses above it.


class Reference(NamedTuple):
    match: Match
    bookmark: str
    by_number: bool


class References:
    """Made before an edit, to tell afterwards which numbers have changed."""

    def __init__(self, file: WordFile) -> None:
        self._file = file
        self._before = _paths(file)
        self._targets = _bookmarks(file)
        self._texts = {p: file.shown.of(p) for p in self._targets.values()}
        self._known = set(paragraphs_in(file.stories()))

    def follow(self, tracker: Tracker | None) -> list[str]:
        """Return what the reply should say."""
        file, paths, targets = self._file, _paths(self._file), _bookmarks(self._file)
        kept = ((p, old, paths.get(p, old)) for p, old in self._before.items())
        moved = {p: new for p, old, new in kept if (_full(new), new[-1]) != (_full(old), old[-1])}
        gone = {
            name
            for name, old in self._targets.items()
            if name not in targets or (self._texts[old] and not file.shown.of(targets[name]))
        }
        if not (moved or gone):
            return []
        updated, stale = [], []
        for paragraph in _with_fields(file):
            for it in reversed(list(_references(file, paragraph))):
                shown = file.shown.of(paragraph)[it.match.start : it.match.end]
                target = self._targets.get(it.bookmark)
                if it.bookmark in gone:
                    stale.append(f"{shown[:40]!r} in {self._place(paragraph)}")
                elif it.by_number and target in moved and target is not None:
                    new = _renumbered(shown, self._before[target], moved[target])
                    if new is None:
                        stale.append(f"{shown[:40]!r} in {self._place(paragraph)}")
                    elif new != shown:
                        replace_matches(file.shown, [it.match], new, tracker)
                        updated.append(f"{shown} to {new} in {self._place(paragraph)}")
        return [
            *_listed("cross-reference(s) followed their renumbered clauses", updated),
            *_listed(
                "cross-reference(s) lead to text that is gone or renumbered. Correct them", stale
            ),
            *_listed(
                "reference(s) typed as plain text may mean a renumbered clause. Check them",
                list(self._typed({_full(self._before[p]): _full(new) for p, new in moved.items()})),
            ),
        ]

    def _typed(self, numbers: dict[str, str]) -> Iterator[str]:
        shown = self._file.shown
        for paragraph in paragraphs_in(self._file.stories()) if numbers else ():
            for found in _TYPED.finditer(shown.of(paragraph)) if paragraph in self._known else ():
                if numbers.get(found[1], found[1]) != found[1]:
                    owners = [it for it in shown.pieces(paragraph) for _ in it.text]
                    if _field_of(owners[found.start(1)]) is None:
                        yield f"{found[0]!r} in {self._place(paragraph)}, now {numbers[found[1]]}"

    def _place(self, paragraph: Xml) -> str:
        number = self._file.shown.block_beside(paragraph)
        return f"b{number}" if number else "new text or a header"


def _listed(what: str, items: list[str]) -> list[str]:
    more = " and more" * (len(items) > SHOWN)
    return [f"{len(items)} {what}: {'; '.join(items[:SHOWN])}{more}."] * bool(items)


def _paths(file: WordFile) -> dict[Xml, Path]:
    paths: dict[Xml, Path] = {}
    above: dict[int, str] = {}
    for paragraph, item in file.shown.items([file.body]).items():
        if item.ordered:
            above = {level: it for level, it in above.items() if level < item.level}
            above[item.level] = item.marker.rstrip(".")
            paths[paragraph] = tuple(above.values())
    return paths


def _full(path: Path) -> str:
    """Join numbers as Word does. One such as 2.1 already holds those above it."""
    text = ""
    for step in (_LABEL.sub("", it) for it in path):
        text = step if re.match(r"\w+\.\w", step) else text + step
    return text


def _renumbered(shown: str, old: Path, new: Path) -> str | None:
    """Give the new number in the form that the old one was shown in, if that can be told."""
    bare = shown.replace("\u200e", "").strip().rstrip(".")
    for depth in range(1, len(old) + 1):
        tail = new if depth == len(old) > 1 else new[-depth:]
        for spell in ("".join, _full):
            if spell(old[-depth:]) == bare:
                return shown.replace(bare, spell(tail))
    return shown if any(bare == _full(new[at:]) for at in range(len(new))) else None


def _bookmarks(file: WordFile) -> dict[str, Xml]:
    found = {}
    for mark in file.body.iter(W + "bookmarkStart"):
        around = chain(mark.iterancestors(W + "p"), mark.itersiblings(W + "p"))
        if (paragraph := next(around, None)) is not None:
            found[mark.get(W + "name", "")] = paragraph
    return found


def _with_fields(file: WordFile) -> list[Xml]:
    codes = (it for story in file.stories() for it in story.iter(W + "instrText", W + "fldSimple"))
    holders = (next(code.iterancestors(W + "p"), None) for code in codes)
    return [it for it in dict.fromkeys(holders) if it is not None]


def _field_of(piece: Piece) -> tuple[Xml, str] | None:
    if (simple := piece.simple_field) is not None:
        return simple, simple.get(W + "instr", "")
    return (piece.fields[-1].begin, piece.fields[-1].instruction) if piece.fields else None


def _references(file: WordFile, paragraph: Xml) -> Iterator[Reference]:
    start = 0
    for field, pieces in groupby(file.shown.pieces(paragraph), key=_field_of):
        end = start + sum(len(piece.text) for piece in pieces)
        if field and (found := _REF.match(field[1])):
            yield Reference(
                Match(paragraph, start, end), found[1], bool(_BY_NUMBER.search(found[2]))
            )
        start = end
