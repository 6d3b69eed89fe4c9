"""What one edit takes out of a document, for its reply. Note each thing before it goes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from quire_model.writing import Outcome, shortened
from quire_worker.formats.docx.blocks import is_copy
from quire_worker.formats.docx.write.matches import Match
from quire_worker.formats.docx.write.shown import ShownText
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import M, W

SHOWN_CHARACTERS = 1200
SHOWN_MATCHES = 10
CONTEXT_CHARACTERS = 30

# What goes with a block, and is not seen in its text.
_ATTACHED = {
    W + "tbl": "table(s)",
    W + "drawing": "picture(s) or shape(s)",
    W + "pict": "picture(s) or shape(s)",
    W + "object": "embedded object(s)",
    M + "oMath": "equation(s)",
    W + "ffData": "form field(s)",
    W + "footnoteReference": "footnote(s)",
    W + "endnoteReference": "endnote(s)",
    W + "commentReference": "comment(s)",
}


class Replaced:
    def __init__(self, shown: ShownText) -> None:
        self._shown = shown
        self._lines: list[str] = []
        self._attached: Counter[str] = Counter()

    def note_blocks(self, blocks: Sequence[Xml]) -> None:
        for element in (e for block in blocks for e in block.iter(W + "p", *_ATTACHED)):
            if is_copy(element):
                continue
            if element.tag != W + "p":
                self._attached[_ATTACHED[str(element.tag)]] += 1
                continue
            text, hidden, _ = self._shown.wording(element)
            if text:
                self._lines.append(text)
            if hidden:
                self._attached["hidden passage(s)"] += 1

    def note_lines(self, lines: Iterable[str]) -> None:
        self._lines += filter(str.strip, lines)

    def note_matches(self, matches: Sequence[Match]) -> None:
        """Note each match among the words around it, which show whether it was the one meant."""
        real = [match for match in matches if not is_copy(match.paragraph)]
        for paragraph, group in groupby(real[:SHOWN_MATCHES], key=lambda match: match.paragraph):
            text = self._shown.of(paragraph)
            for match in group:
                start = max(0, match.start - CONTEXT_CHARACTERS)
                end = match.end + CONTEXT_CHARACTERS
                self._lines.append("…" * (start > 0) + text[start:end] + "…" * (end < len(text)))
        if len(real) > SHOWN_MATCHES:
            self._lines.append(f"[{len(real) - SHOWN_MATCHES:,} more]")

    def added_to(self, outcome: Outcome) -> Outcome:
        attached = ", ".join(f"{count} {kind}" for kind, count in self._attached.items())
        return replace(
            outcome,
            description=outcome.description + (attached and f", which takes out {attached}"),
            replaced=shortened("\n".join(self._lines), SHOWN_CHARACTERS),
        )
