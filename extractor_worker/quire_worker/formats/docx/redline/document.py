"""A whole redline, which is checked both ways before it is given out."""

from collections.abc import Iterator
from itertools import zip_longest

from quire_model.errors import Code, QuireError
from quire_model.writing import EditDocument, Outcome
from quire_worker.formats.docx.blocks import is_copy
from quire_worker.formats.docx.notes import NOTE_MARKS
from quire_worker.formats.docx.redline.blocks import BlockRedline
from quire_worker.formats.docx.redline.importing import Importer
from quire_worker.formats.docx.redline.units import Side
from quire_worker.formats.docx.revisions import changes_in, tally
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.removal import Sweeper, mend
from quire_worker.formats.docx.write.settling import settle_all
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import is_inside
from quire_worker.ooxml.package import Package, Xml, local_name
from quire_worker.ooxml.xml import R, W

_SIGNS = {"p": "\0", "tr": "\0row\0", "tc": "\0cell\0", "tab": "\t", "br": "\n"}


def write_redline(
    file: WordFile, job: EditDocument, max_bytes: int, warnings: list[str]
) -> Outcome:
    def opened(data: bytes) -> WordFile:
        return WordFile(Package(data, max_bytes), job.preset)

    other = opened(job.other or b"")
    if sum(_settled(it, accept=True) for it in (file, other)):
        warnings.append("Changes that were already tracked were accepted before comparing.")
    if len(other.existing("comments")):
        warnings.append("The other file's comments are not in the redline.")
    old_text, new_text = _wording(file), _wording(other)
    redline = _Redline(file, other, Tracker(file, job.reviser))
    redline.write(warnings)
    data = file.to_bytes()
    for accept, expected in ((False, old_text), (True, new_text)):
        _settled(result := opened(data), accept)
        _check(_wording(result), expected, accept)
    if _numbers(result) != _numbers(other):
        warnings.append("Once accepted, some automatic numbers differ from the other file's.")
    changes = (it for story in file.stories() for it in changes_in(story, file.shown.all_pieces))
    count, listed = tally(changes)
    description = f"Tracked {count} change(s) ({listed or 'the texts are the same'})"
    return Outcome(description=f"{description}, and checked them both ways", matches=count)


class _Redline:
    def __init__(self, file: WordFile, other: WordFile, tracker: Tracker) -> None:
        self._file, self._other, self._tracker = file, other, tracker
        self._importer = Importer(file, other)

    def write(self, warnings: list[str]) -> None:
        file, other = self._file, self._other
        notes, other_notes = _notes(file), _notes(other)
        margins, other_margins = _margins(file), _margins(other)
        body = self._between(file.main, other.main)
        body.match_lists(file.body, other.body)
        body.turn(file.body, other.body)
        for marks in body.shared_notes:
            kind = _note_key(marks[0])[0]
            one, wanted = notes.get(_note_key(marks[0])), other_notes.get(_note_key(marks[1]))
            if one is not None and wanted is not None and not is_copy(marks[1]):
                self._between(file.part_name(kind), other.part_name(kind)).turn(one, wanted)
        deleted = (it for it in file.body.iter(*NOTE_MARKS) if is_inside(it, W + "del"))
        gone = [notes[key] for key in map(_note_key, deleted) if key in notes]
        self._tracker.mark_blocks(gone, "del")
        self._tracker.mark_blocks(self._importer.notes, "ins")
        for key in dict.fromkeys((*margins, *other_margins)):
            for part, wanted_part in zip_longest(margins.get(key, ()), other_margins.get(key, ())):
                if part and wanted_part:
                    self._between(part, wanted_part).turn(file.tree(part), other.tree(wanted_part))
                elif text := _text(file.tree(part) if part else other.tree(wanted_part or "")):
                    whose = "this" if part else "the other"
                    warnings.append(
                        f"Only {whose} file has the {key[0]} {text[:60]!r}: not tracked."
                    )
        del warnings[20:]
        mend(file)

    def _between(self, part: str, other_part: str) -> BlockRedline:
        sides = Side(self._file, part), Side(self._other, other_part)
        return BlockRedline(*sides, self._importer, self._tracker)


def _settled(file: WordFile, accept: bool) -> int:
    sweeper = Sweeper(file)
    if count := settle_all(file, accept):
        mend(file)
        sweeper.sweep()
        file.number_blocks()
    return count


def _note_key(mark: Xml) -> tuple[str, str | None]:
    return local_name(mark).removesuffix("Reference") + "s", mark.get(W + "id")


def _notes(file: WordFile) -> dict[tuple[str, str | None], Xml]:
    return {_note_key(it): it for kind in ("footnotes", "endnotes") for it in file.existing(kind)}


def _margins(file: WordFile) -> dict[tuple[str, str], list[str]]:
    """Return the parts of each kind of header and footer, in the order of their sections."""
    links, found = file.package.relationships(file.main), dict[tuple[str, str], list[str]]()
    for it in file.body.iter(W + "headerReference", W + "footerReference"):
        parts = found.setdefault((local_name(it)[:6], it.get(W + "type", "")), [])
        link = links.get(it.get(R + "id", ""))
        if (
            link
            and link.target in file.package
            and not any(link.target in known for known in found.values())
        ):
            parts.append(link.target)
    return found


def _text(root: Xml) -> str:
    return "".join(it.text or "" for it in root.iter(W + "t")).strip()


def _wording(file: WordFile) -> list[str]:
    """Return each paragraph that has text, with its notes, and marks for the rows and cells."""
    notes = _notes(file)

    def parts(root: Xml) -> Iterator[str]:
        for it in root.iter(W + "p", W + "tr", W + "tc", W + "t", W + "tab", W + "br", *NOTE_MARKS):
            if it.tag in NOTE_MARKS:
                note = notes.get(_note_key(it))
                yield f"[{'' if note is None else _text(note)}]"
            elif it.tag != W + "tab" or not it.attrib:  # One with attributes is a tab stop.
                yield _SIGNS.get(local_name(it), it.text or "")

    return list(filter(None, "".join(parts(file.body)).split("\0")))


def _numbers(file: WordFile) -> list[str]:
    return [it.marker for p, it in file.shown.items([file.body]).items() if it.ordered and _text(p)]


def _check(got: list[str], expected: list[str], accept: bool) -> None:
    for one, other in zip_longest(got, expected, fillvalue=""):
        if one != other:
            raise QuireError(
                Code.EDIT_REFUSED,
                f"No redline was written, since {'accepting' if accept else 'rejecting'} it would "
                f"give {one[:80]!r} where {other[:80]!r} belongs. read-doc with `compareWith` "
                "lists the differences.",
            )
