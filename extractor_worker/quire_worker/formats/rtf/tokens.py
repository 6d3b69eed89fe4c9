"""RTF as a tree of groups, control words and text."""

import re
from typing import NamedTuple

from quire_model.errors import Code, QuireError
from quire_worker.ooxml.package import damaged

MAX_DEPTH = 200
_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}])++)|\\(.)|([{}])",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'([0-9a-fA-F]{2})|\\(.)|[\r\n]")


class Word(NamedTuple):
    name: str
    value: int | None = None


class Group(list["Group | Word | bytes"]):
    @property
    def destination(self) -> str:
        """The word that opens it."""
        return next((it.name for it in self[:2] if isinstance(it, Word) and it.name != "*"), "")

    @property
    def is_optional(self) -> bool:
        return self[:1] == [Word("*")]

    @property
    def words(self) -> dict[str, int | None]:
        return {it.name: it.value for it in self if isinstance(it, Word)}

    @property
    def data(self) -> bytes:
        return b"".join(it for it in self if isinstance(it, bytes))

    @property
    def groups(self) -> list["Group"]:
        return [it for it in self if isinstance(it, Group)]


def parse_rtf(data: bytes) -> Group:
    opened, position = [Group()], 0
    while found := _TOKEN.search(data, position):
        name, number, text, symbol, brace = found.groups()
        position = found.end()
        if name == b"bin":
            end = position + max(int(number or 0), 0)
            opened[-1].append(data[position:end].hex().encode())
            position = end
        elif name or symbol:
            opened[-1].append(
                Word((name or symbol).decode("latin-1"), int(number) if number else None)
            )
        elif text:
            opened[-1].append(_ESCAPE.sub(_unescaped, text))
        elif brace == b"{":
            opened[-1].append(inner := Group())
            opened.append(inner)
            if len(opened) > MAX_DEPTH:
                raise QuireError(
                    Code.NESTED_TOO_DEEPLY,
                    f"The RTF is nested over {MAX_DEPTH} deep. Save it as .docx.",
                )
        elif len(opened) > 1:  # After a brace too many, the text goes on in Word too.
            opened.pop()
    if len(opened) > 1 and not data.rstrip(b" \r\n\0").endswith(b"}"):
        raise damaged("it is cut short")
    return opened[0]


def _unescaped(found: re.Match[bytes]) -> bytes:
    return bytes.fromhex(found[1].decode()) if found[1] else found[2] or b""
