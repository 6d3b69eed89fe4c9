"""Comments in the margin."""

from quire_model.writing import Reviser
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.runs import text_children
from quire_worker.formats.docx.write.styles import Styles
from quire_worker.formats.docx.write.text import Match, split_runs
from quire_worker.formats.docx.xml import W, highest_id, w
from quire_worker.ooxml.package import Xml


class Commenter:
    def __init__(self, file: WordFile, styles: Styles, reviser: Reviser) -> None:
        self._file = file
        self._styles = styles
        self._reviser = reviser

    def on_text(self, match: Match, text: str) -> None:
        runs = split_runs(match.paragraph, {match.start, match.end})
        covered = [run for offset, run in runs if match.start <= offset < match.end]
        start, end, mark = self._add(text)
        _outside_insertion(covered[0]).addprevious(start)
        _outside_insertion(covered[-1]).addnext(end)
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
            layout = w("pPr", w("pStyle", val=self._styles.id_of("annotation text")))
            comment.append(w("p", layout, own_mark, w("r", *text_children(line))))
        comments.append(comment)
        return (
            w("commentRangeStart", id=identifier),
            w("commentRangeEnd", id=identifier),
            self._mark(w("commentReference", id=identifier)),
        )

    def _mark(self, mark: Xml) -> Xml:
        return w("r", w("rPr", w("rStyle", val=self._styles.id_of("annotation reference"))), mark)


def _outside_insertion(run: Xml) -> Xml:
    """Inside a tracked insertion, the comment would vanish when that is rejected."""
    parent = run.getparent()
    return parent if parent is not None and parent.tag in (W + "ins", W + "moveTo") else run
