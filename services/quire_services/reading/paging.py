"""Replies that are a list, and go on from a count of the items that were shown."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from quire_model.errors import Code, QuireError
from quire_services.reading.filling import size_of

_CURSOR = re.compile(r"([a-z])(\d{1,9})-([0-9a-f]{6})")
_CLOSING_BYTES = 200


def _parsed(cursor: str | None, kind: str) -> re.Match[str] | None:
    found = _CURSOR.fullmatch((cursor or "").strip(' "'))
    return found if found and found[1] == kind else None


def is_cursor_of(kind: str, cursor: str | None) -> bool:
    return _parsed(cursor, kind) is not None


def lines_within(lines: Iterable[str], room: int) -> list[str]:
    """Return the first lines that fit. One is always taken, so that a caller gets on."""
    taken: list[str] = []
    for line in lines:
        if (room := room - size_of(line)) < 0 and taken:
            break
        taken.append(line)
    return taken


class Paging(NamedTuple):
    kind: str  # The letter that opens its cursors.
    digest: str  # Of what is listed.
    skip: int

    @classmethod
    def resumed(cls, kind: str, digest: str, cursor: str | None, if_stale: str) -> "Paging":
        found = _parsed(cursor, kind)
        if cursor and not (found and found[3] == digest):
            raise QuireError(Code.STALE_CURSOR, if_stale)
        return cls(kind, digest, int(found[2]) if found else 0)

    def cut_after(self, shown: int, of_what: str) -> str:
        at = self.skip + shown
        cursor = f"{self.kind}{at}-{self.digest}"
        return f'Cut after {at:,} {of_what}. To go on, repeat with cursor: "{cursor}"'

    def reply(self, head: list[str], rest: Iterable[str], total: int, max_bytes: int) -> str:
        """`rest` has a line for each item after the skipped ones."""
        lines = lines_within(rest, max_bytes - size_of(*head) - _CLOSING_BYTES)
        is_cut = self.skip + len(lines) < total
        more = [self.cut_after(len(lines), f"of {total:,}")] if is_cut else []
        return "\n".join([*head, *more, *lines, *more])
