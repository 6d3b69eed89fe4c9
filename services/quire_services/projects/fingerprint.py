"""A document reduced to what drift is judged by, whatever its format."""

import hashlib
import heapq
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence

from quire_model.clause_numbers import in_sequence
from quire_model.comparison import NOTE_MARK, split_number
from quire_model.elements import Block, Figure, Table
from quire_model.parts import Entry, current_text
from quire_model.places import PagePlace
from quire_services.projects.blueprints import count_tables, heading_of
from quire_services.projects.categories import classify
from quire_services.projects.folder import now
from quire_services.projects.records import Fingerprint, TreeHeading

# The registry keeps the text of this much. Checksums cover all the rest, at four bytes a paragraph.
KEPT_PARAGRAPHS = 500
KEPT_CHARACTERS = 2000
# The similarity of vocabularies is exact up to this many words, and within about 3 points beyond.
SAMPLED_WORDS = 1024

_DIGITS = re.compile(r"\d+")


def lines_of(entry: Entry) -> Iterator[str]:
    """Yield an element's non-empty trimmed lines. A table has one for each row."""
    match entry.element:
        case Block():
            lines: Iterable[str] = current_text(entry.element).splitlines()
        case Table(header_rows=repeated) as table:
            rows = table.rows[repeated:] if entry.continued else table.rows
            lines = ("\t".join(" ".join(cell.split()) for cell in row) for row in rows)
        case Figure(labels=labels):
            lines = [" ".join(labels)]
        case _:
            lines = []
    trimmed = (NOTE_MARK.sub("", line).rstrip() for line in lines)
    # A row keeps its empty first cells, or a value could change its column unseen.
    return filter(None, trimmed if isinstance(entry.element, Table) else map(str.lstrip, trimmed))


def paragraphs_of(entries: Sequence[Entry]) -> list[str]:
    """Return the body's lines, then each header and footer once, whatever its page number."""
    body: list[str] = []
    margins: dict[str, str] = {}
    for entry in entries:
        if entry.element.layer == "body":
            body += lines_of(entry)
        elif entry.element.layer != "hidden":
            for line in lines_of(entry):
                is_paged = isinstance(entry.place, PagePlace)
                margins.setdefault(_DIGITS.sub("0", line) if is_paged else line, line)
    return [*body, *margins.values()]


def fingerprint_of(entries: Sequence[Entry], file_hash: str | None = None) -> Fingerprint:
    paragraphs = paragraphs_of(entries)
    headings = [heading for entry in entries if (heading := heading_of(entry))]
    tables = count_tables(entry for entry in entries if entry.element.layer == "body")
    text = "\n".join(paragraphs)
    words = text.lower().split()
    vocabulary = sorted(set(words))
    structure = "".join(f"\n{'#' * level} {title}" for level, title in headings) + f"\n{tables}"
    classification = classify(text)
    return Fingerprint(
        captured_at=now(),
        word_count=len(words),
        paragraph_count=min(len(paragraphs), KEPT_PARAGRAPHS),
        total_paragraph_count=len(paragraphs),
        paragraphs=tuple(line[:KEPT_CHARACTERS] for line in paragraphs[:KEPT_PARAGRAPHS]),
        table_count=tables,
        heading_tree=tuple(TreeHeading(text=title, level=level) for level, title in headings),
        heading_count=len(headings),
        content_hash=_sha256(text + structure),
        word_set_hash=_sha256(" ".join(vocabulary)),
        unique_word_count=len(vocabulary),
        category=classification.category,
        category_confidence=classification.confidence,
        text_length=len(text),
        paragraph_checksums=_packed(list(map(_checksum, paragraphs))),
        wording_checksums=_packed(list(map(_checksum, _wordings(paragraphs)))),
        word_sample=_packed(heapq.nsmallest(SAMPLED_WORDS, set(map(_checksum, vocabulary)))),
        file_hash=file_hash,
    )


def is_truncated(fingerprint: Fingerprint) -> bool:
    return fingerprint.total_paragraph_count > len(fingerprint.paragraphs or ())


def checksums_of(fingerprint: Fingerprint) -> list[int]:
    return _unpacked(fingerprint.paragraph_checksums)


def wording_of(line: str) -> str:
    return line if "\t" in line else split_number(line, is_heading=True)[1]


def number_of(line: str) -> str:
    """Return what `wording_of` leaves out."""
    return line.removesuffix(wording_of(line))


def _wordings(lines: Sequence[str]) -> Iterator[str]:
    """Leave out clauses' numbers, but no figure that only stands where one would."""
    numbers = list(map(number_of, lines))
    counts = iter(in_sequence(list(filter(None, numbers))))
    for line, number in zip(lines, numbers, strict=True):
        yield line.removeprefix(number) if number and next(counts) else line


def wordings_of(fingerprint: Fingerprint) -> list[int]:
    """An earlier baseline has these only as far as it kept the text of paragraphs and headings."""
    if fingerprint.wording_checksums is not None:
        return _unpacked(fingerprint.wording_checksums)
    kept = (*(fingerprint.paragraphs or ()), *(it.text for it in fingerprint.heading_tree))
    known = {_checksum(line): _checksum(wording_of(line)) for line in kept}
    return [known.get(it, it) for it in checksums_of(fingerprint)]


def vocabulary_similarity(one: Fingerprint, other: Fingerprint) -> float:
    """Return the share of all distinct words that both have.

    The words with the smallest checksums are a fair sample of the union, and each fingerprint
    holds all of its own among them.
    """
    ours, theirs = set(_unpacked(one.word_sample)), set(_unpacked(other.word_sample))
    sample = heapq.nsmallest(SAMPLED_WORDS, ours | theirs)
    return sum(word in ours and word in theirs for word in sample) / len(sample) if sample else 1.0


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _packed(checksums: Sequence[int]) -> bytes:
    return struct.pack(f">{len(checksums)}I", *checksums)


def _unpacked(data: bytes | None) -> list[int]:
    return list(struct.unpack_from(f">{len(data) // 4}I", data)) if data else []
