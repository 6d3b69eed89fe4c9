"""Comments in the margin."""

from quire_model.writing import Reviser
from quire_worker.formats.docx.walker import INSERTED
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.matches import Match
from quire_worker.formats.docx.write.text import by_character, split_runs
from quire_worker.formats.docx.xml import highest_id, text_children, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W


class Commenter:
    def __init__(self, file: WordFile, reviser: Reviser) -> None:
        self._file = file
        self._reviser = reviser

    def on_text(self, match: Match, text: str) -> None:
        split_runs(self._file.shown.pieces(match.paragraph), {match.start, match.end})
        owners = by_character(self._file.shown.pieces(match.paragraph))
        start, end, mark = self._add(text)
        _outside_insertion(owners[match.start].run).addprevious(start)
        _outside_insertion(owners[match.end - 1].run).addnext(end)
        end.addnext(mark)

    def on_paragraphs(self, first: Xml, last: Xml, text: str) -> None:
        start, end, mark = self._add(text)
        first.insert(int(first.find(W + "pPr") is not None), start)
        last.extend([end, mark])

    def _add(self, text: str) -> tuple[Xml, Xml, Xml]:
        """Store a comment. Return the start and the end of its range, and its mark."""
        comments, author = self._file.part("comments"), self._reviser.author
        identifier = highest_id(comments) + 1
        initials = "".join(word[0] for word in author.split())[:9].upper()
        comment = w(
            "comment", id=identifier, author=author, date=self._reviser.date, initials=initials
        )
        for line in text.split("\n"):
            own_mark = self._mark(w("annotationRef")) if len(comment) == 0 else None
            layout = w("pPr", w("pStyle", val=self._file.styles.id_of("annotation text")))
            comment.append(w("p", layout, own_mark, w("r", *text_children(line))))
        comments.append(comment)
        return (
            w("commentRangeStart", id=identifier),
            w("commentRangeEnd", id=identifier),
            self._mark(w("commentReference", id=identifier)),
        )

    def _mark(self, mark: Xml) -> Xml:
        return w(
            "r", w("rPr", w("rStyle", val=self._file.styles.id_of("annotation reference"))), mark
        )


def _outside_insertion(run: Xml) -> Xml:
    """Inside a tracked insertion, the comment would vanish when that is rejected."""
    parent = run.getparent()
    return parent if parent is not None and parent.tag in INSERTED else run
