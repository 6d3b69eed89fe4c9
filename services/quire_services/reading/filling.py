"""Fills a reply to its size. Along a chain of cursors every piece is delivered exactly once."""

from collections.abc import Sequence

from quire_services.reading.request import Position
from quire_services.reading.view import ReplyPiece

MIN_ROOM_BYTES = 100


def size_of(*lines: str) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def clipped(text: str, max_bytes: int) -> str:
    return text.encode(errors="replace")[: max(max_bytes, 0)].decode(errors="ignore")


def fitted(lines: Sequence[str], max_bytes: int) -> list[str]:
    """Return as many lines as fit, and one that counts the rest."""
    if size_of(*lines) <= max(max_bytes, 0):
        return list(lines)
    kept: list[str] = []
    room = max_bytes - size_of(f"... and {len(lines)} more")
    while (room := room - size_of(lines[len(kept)])) >= 0:
        kept.append(lines[len(kept)])
    return [*kept, f"... and {len(lines) - len(kept)} more"]


class Filling:
    def __init__(self, max_bytes: int) -> None:
        self.pieces: list[ReplyPiece] = []
        self._texts: list[str] = []
        self._capacity = self._room = max(max_bytes, MIN_ROOM_BYTES)
        self._last_part = 0

    @property
    def text(self) -> str:
        return "".join(self._texts)

    def add(
        self, pieces: Sequence[ReplyPiece], start: Position, marker: str = ""
    ) -> Position | None:
        """Add a part's pieces after its page marker. Return where to go on if not all fit."""
        offset = start.offset
        for index in range(start.piece, len(pieces)):
            piece = pieces[index]
            prefix, text = self._joint(piece, start.part, marker, offset)
            cost = size_of(prefix + text) - 1
            if cost > self._room:
                if self.pieces and cost <= self._capacity // 2:
                    return Position(start.part, index, offset)
                head = _head(text, self._room - size_of(prefix))
                if self.pieces and len(head) < MIN_ROOM_BYTES:
                    return Position(start.part, index, offset)
                self._append(piece, prefix + head, start.part)
                return Position(start.part, index, len(piece.text) - len(text) + len(head))
            self._append(piece, prefix + text, start.part)
            marker, offset = "", 0
        return None

    def _append(self, piece: ReplyPiece, text: str, part: int) -> None:
        self.pieces.append(piece)
        self._texts.append(text)
        self._room -= size_of(text) - 1
        self._last_part = part

    def _joint(self, piece: ReplyPiece, part: int, marker: str, offset: int) -> tuple[str, str]:
        """Return what joins a piece to the reply so far, and the rest of the piece's text."""
        last, text = self.pieces[-1] if self.pieces else None, piece.text[offset:]
        if last and piece.lead and last.header == piece.header and part - self._last_part <= 1:
            # A page marker on a line of its own would end the table.
            return (f"\n|{marker} ", text[1:]) if marker else ("\n", text)
        gap = "" if not last else "\n" if last.is_item and piece.is_item else "\n\n"
        lead = piece.lead if size_of(piece.lead) <= self._capacity // 3 else "(table continued)"
        return gap + "".join(f"{line}\n" for line in (marker, lead) if line), text


def _head(text: str, max_bytes: int) -> str:
    """Return the start of a text, cut after a line or word if it can be, and never empty."""
    head = clipped(text, max_bytes) or text[:1]
    cuts = (head.rfind(gap, len(head) // 2) + 1 for gap in "\n ")
    return head[: next(filter(None, cuts), len(head))]
