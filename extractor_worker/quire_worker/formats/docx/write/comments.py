"""Comments in the margin."""

import posixpath
from itertools import count

from lxml import etree

from quire_model.errors import Code, QuireError
from quire_model.writing import Reviser
from quire_worker.formats.docx.walker import INSERTED
from quire_worker.formats.docx.write.file import CONTENT_TYPE, WordFile
from quire_worker.formats.docx.write.matches import Match
from quire_worker.formats.docx.write.text import by_character, split_runs
from quire_worker.formats.docx.xml import highest_id, make_ignorable, text_children, w
from quire_worker.ooxml.package import Xml, local_name, serialize_xml
from quire_worker.ooxml.xml import W14, W15, W

_THREADS = "http://schemas.microsoft.com/office/2011/relationships/commentsExtended"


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

    def answer(self, key: str, text: str | None, resolve: bool | None) -> None:
        """Reply to a comment's thread, or close or reopen it."""
        comments = {it.get(W + "id"): it for it in self._file.existing("comments")}
        if key not in comments:
            raise QuireError(
                Code.EDIT_NO_MATCH,
                f'No comment has the ID {key[:40]}. read-doc lists them with only: "comments".',
            )
        entry = self._entry(comments[key])
        first = entry.get(W15 + "paraIdParent") or entry.get(W15 + "paraId", "")
        if text:
            self._reply(key, text, first)
        for it in self._threads() if resolve is not None else ():
            if first in (it.get(W15 + "paraId"), it.get(W15 + "paraIdParent")):
                it.set(W15 + "done", str(int(bool(resolve))))

    def _reply(self, key: str, text: str, first: str) -> None:
        edges = {
            local_name(it): it
            for story in self._file.stories()
            for it in story.iter(
                W + "commentRangeStart", W + "commentRangeEnd", W + "commentReference"
            )
            if it.get(W + "id") == key
        }
        start, end, mark = self._add(text)
        if (own := edges.get("commentReference")) is not None:
            _outside_insertion(next(own.iterancestors(W + "r"))).addnext(mark)
            mark.addprevious(end)
            opening = edges.get("commentRangeStart")
            end.addprevious(start) if opening is None else opening.addnext(start)
        self._entry(self._file.part("comments")[-1]).set(W15 + "paraIdParent", first)

    def _threads(self) -> Xml:
        file = self._file
        if (part := file.package.related(file.main, "commentsExtended")) is None:
            part = posixpath.join(posixpath.dirname(file.main), "commentsExtended.xml")
            root = etree.Element(W15 + "commentsEx", nsmap={"w15": W15.strip("{}")})
            file.package.write(part, serialize_xml(root), CONTENT_TYPE.format("commentsExtended"))
            file.package.relate(file.main, _THREADS, part)
        return file.tree(part)

    def _entry(self, comment: Xml) -> Xml:
        """Return what Word knows of a comment's thread. It goes by the last paragraph's ID."""
        if comment.find(W + "p") is None:
            comment.append(w("p"))
        paragraph, threads = comment.findall(W + "p")[-1], self._threads()
        if (key := paragraph.get(W14 + "paraId")) is None:
            roots = (*self._file.stories(), self._file.part("comments"))
            taken = {it.get(W14 + "paraId") for root in roots for it in root.iter(W + "p")}
            key = next(it for number in count(0x51000001) if (it := f"{number:08X}") not in taken)
            paragraph.set(W14 + "paraId", key)
            make_ignorable(self._file.part("comments"), "w14", W14.strip("{}"))
        known = (it for it in threads if it.get(W15 + "paraId") == key)
        if (entry := next(known, None)) is None:
            entry = etree.SubElement(threads, W15 + "commentEx", {W15 + "paraId": key})
        return entry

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
