"""What an output folder holds, so that a run resumes and never overwrites somebody's own file.

An entry is appended before its output appears, and counts only while the output matches it.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from quire_limits.files import write_atomically

JOURNAL_NAME = ".quire-convert.jsonl"


class Entry(msgspec.Struct, frozen=True, rename="camel"):
    output: str
    source: str
    recipe: str | None  # A hash of the source and the settings; None if a page failed.
    output_sha256: str


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / JOURNAL_NAME
        self._entries: dict[str, list[Entry]] = {}
        with suppress(FileNotFoundError), self._path.open("rb") as lines:
            for line in lines:
                with suppress(
                    msgspec.DecodeError, UnicodeDecodeError
                ):  # A line that a kill cut short.
                    self._remember(msgspec.json.decode(line, type=Entry))

    @property
    def sources(self) -> dict[str, str]:
        return {output: entries[-1].source for output, entries in self._entries.items()}

    def entry_for(self, output: str) -> Entry | None:
        """Return how the output was made, or None if it is absent, edited or not ours."""
        if output not in self._entries or not (self._folder / output).is_file():
            return None
        digest = sha256_of(self._folder / output)
        matching = (
            entry for entry in reversed(self._entries[output]) if entry.output_sha256 == digest
        )
        return next(matching, None)

    def append(self, entry: Entry) -> None:
        self._remember(entry)
        with self._path.open("ab") as lines:
            lines.write(b"\n" + msgspec.json.encode(entry))

    def compact(self) -> None:
        """Keep each output's last entry, in an order that does not depend on timing."""
        if self._entries:
            latest = [self._entries[output][-1] for output in sorted(self._entries)]
            write_atomically(self._path, msgspec.json.Encoder().encode_lines(latest), durable=False)

    def _remember(self, entry: Entry) -> None:
        self._entries.setdefault(entry.output, []).append(entry)


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
