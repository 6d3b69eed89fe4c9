"""What an output folder holds, so that a run resumes and never overwrites somebody's own file.

An entry is appended before its output appears, and counts only while the output matches it.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import msgspec

from quire_limits.files import write_atomically

JOURNAL_NAME = ".quire-convert.jsonl"


class JournalLine(msgspec.Struct, frozen=True, rename="camel"):
    output: str
    source: str
    recipe: str | None  # A hash of the source and the settings; None if a page failed.
    output_sha256: str
    # Version 1 had neither of these.
    origin: str | None = None  # The source's real path, from the output folder where it can be.
    source_sha256: str | None = None


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / JOURNAL_NAME
        self._entries: dict[str, list[JournalLine]] = {}
        with suppress(FileNotFoundError), self._path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, msgspec.ValidationError):  # A kill cut the line short.
                    self._remember(msgspec.convert(json.loads(line), JournalLine))

    @property
    def latest(self) -> list[JournalLine]:
        """Each output's last entry, in an order that does not depend on timing."""
        return [self._entries[output][-1] for output in sorted(self._entries)]

    def entry_for(self, output: str, digest: str | None) -> JournalLine | None:
        """Return how an output with this hash was made, or None if it is edited or not ours."""
        matching = (
            it for it in reversed(self._entries.get(output, [])) if it.output_sha256 == digest
        )
        return next(matching, None)

    def append(self, entry: JournalLine) -> None:
        self._remember(entry)
        with self._path.open("ab") as lines:
            lines.write(b"\n" + _line(entry))

    def compact(self) -> None:
        if self._entries:
            lines = b"".join(_line(entry) + b"\n" for entry in self.latest)
            write_atomically(self._path, lines, durable=False)

    def _remember(self, entry: JournalLine) -> None:
        self._entries.setdefault(entry.output, []).append(entry)


def sha256_of(path: Path) -> str | None:
    """Return None where there is no regular file."""
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _line(entry: JournalLine) -> bytes:
    # Unlike msgspec, json can write and read a name that is not UTF-8.
    return json.dumps(msgspec.to_builtins(entry), separators=(",", ":")).encode()
