"""Footnotes, endnotes and comments: kept in parts of their own, shown where they are cited."""

from collections import Counter

from quire_model.elements import Annotation
from quire_model.numerals import spell_number
from quire_worker.formats.docx.xml import Parts, value_of
from quire_worker.ooxml.package import Xml, is_true, local_name
from quire_worker.ooxml.xml import W14, W15, W, integer

NOTE_MARKS = (W + "footnoteReference", W + "endnoteReference")
MAX_QUOTED_CHARS = 300
MAX_OPEN_RANGES = 100
_DEFAULT_STYLES = {"footnote": "decimal", "endnote": "lowerRoman"}


class Notes:
    def __init__(self, parts: Parts) -> None:
        self._settings = parts("settings")
        self._waiting = {
            (kind, note.get(W + "id")): note
            for kind in _DEFAULT_STYLES
            for note in parts(f"{kind}s")
        }
        self._labels: dict[tuple[str, str | None], str] = {}
        self._counts: Counter[str] = Counter()

    def take(self, reference: Xml) -> Xml | None:
        """Return a note, the first time that it is cited."""
        self.label(reference)
        return self._waiting.pop(_key(reference), None)

    def label(self, reference: Xml) -> str:
        """Notes are numbered in the order in which they are first asked for."""
        kind, _ = key = _key(reference)
        if key in self._labels:
            return self._labels[key]
        if is_true(reference.get(W + "customMarkFollows")):
            kind = "custom"
        self._counts[kind] += 1
        number = (
            self._counts[kind] + integer(value_of(self._settings, f"{kind}Pr", "numStart"), 1) - 1
        )
        style = value_of(self._settings, f"{kind}Pr", "numFmt") or _DEFAULT_STYLES.get(
            kind, "decimal"
        )
        # Labels of different kinds must not collide.
        prefix = "" if kind == "footnote" or style == "lowerRoman" else kind[0]
        self._labels[key] = prefix + spell_number(number, style)
        return self._labels[key]


class Comments:
    def __init__(self, parts: Parts) -> None:
        comments = parts("comments").iterfind(W + "comment")
        self._waiting = {node.get(W + "id", ""): node for node in comments}
        self._threads = {node.get(W15 + "paraId"): node for node in parts("commentsExtended")}
        self._ids = {_last_paragraph_id(node): key for key, node in self._waiting.items()}
        self._quotes: dict[tuple[str, bool], str] = {}
        self._open: set[str] = set()

    @property
    def unplaced_ids(self) -> list[str]:
        return list(self._waiting)

    def mark(self, edge: Xml) -> None:
        """Note the start or end of the passage that a comment is about."""
        key = edge.get(W + "id", "")
        if local_name(edge) == "commentRangeEnd":
            self._open.discard(key)
        elif len(self._open) < MAX_OPEN_RANGES:
            self._open.add(key)

    def cover(self, text: str, withdrawn: bool = False) -> None:
        """Deleted or struck-out words are kept apart: they are quoted only if they are all."""
        for key in list(self._open):
            quote = self._quotes.get((key, withdrawn), "") + text
            if len(quote) > MAX_QUOTED_CHARS:
                quote = quote[:MAX_QUOTED_CHARS] + "…"
                if not withdrawn:
                    self._open.discard(key)
            self._quotes[key, withdrawn] = quote

    def take(self, key: str) -> tuple[Annotation, Xml] | None:
        """Return a comment, still without its text, and its XML. Each is handed out once."""
        node = self._waiting.pop(key, None)
        if node is None:
            return None
        thread = self._threads.get(_last_paragraph_id(node))
        parent = None if thread is None else thread.get(W15 + "paraIdParent")
        standing, withdrawn = (self._quotes.get((key, it), "").split() for it in (False, True))
        annotation = Annotation(
            subtype="Comment",
            quoted_text=" ".join(standing or withdrawn) or None,
            author=node.get(W + "author") or None,
            created_at=node.get(W + "date"),
            source_id=key,
            reply_to_source_id=self._ids.get(parent) if parent else None,
            resolved=thread is not None and is_true(thread.get(W15 + "done")),
        )
        return annotation, node


def _key(reference: Xml) -> tuple[str, str | None]:
    return local_name(reference).removesuffix("Reference"), reference.get(W + "id")


def _last_paragraph_id(comment: Xml) -> str:
    paragraphs = comment.findall(W + "p")
    return paragraphs[-1].get(W14 + "paraId", "") if paragraphs else ""
