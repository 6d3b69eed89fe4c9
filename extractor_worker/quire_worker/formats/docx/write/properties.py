"""A title or description that repeats a paragraph does not outlive it."""

from collections.abc import Iterator

from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.shown import paragraphs_in, without_note_marks
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.remains import drop_previews, name_copies

SHORTEST_EXCERPT = 150  # Characters. A text this long may be a paragraph's opening, cut short.


class TextChanges:
    """Made before an edit, to tell afterwards which text went."""

    def __init__(self, file: WordFile, may_remove: bool) -> None:
        self._before = _texts(file) if may_remove else {}
        self._after: dict[Xml, str] = {}

    def settle(self, file: WordFile, new_title: str | None, is_tracked: bool) -> list[str]:
        """Bring the file's properties in line with its text. Return what the reply should say."""
        self._after = _texts(file) if self._before else {}
        if not self._removed():
            return []
        drop_previews(file.package)
        notes = []
        for part, element in _properties(file):
            old = element.text or ""
            if local_name(element) in ("title", "lpstr"):
                new = None if is_tracked else self.title_after(old, new_title)
            else:
                new = "" if self.is_gone(old) else None
            if new is not None:
                file.package.edit(part)
                element.text = new
                if (name := local_name(element)) != "lpstr":
                    outcome = f"now reads {new[:80]!r}" if new else "was cleared"
                    notes.append(
                        f"The file's {name} property repeated the old text, and {outcome}."
                    )
        return notes

    def is_gone(self, copy: str) -> bool:
        return bool(_sources(copy, self._before)) and not _sources(copy, self._after)

    def title_after(self, title: str, new_title: str | None) -> str | None:
        """Return what takes a title's place, or None if it stays."""
        if not self.is_gone(title):
            return None
        return new_title or self._after.get(_sources(title, self._before)[0], "")

    def copies_left(self, file: WordFile, replaced: list[str]) -> list[str]:
        """Return warnings of the parts that still hold a removed paragraph or replaced phrase."""
        shown = "\n".join(self._after.values())
        words = (word.strip(".,;:()") for phrase in replaced for word in phrase.split())
        asked = dict.fromkeys((*replaced, *words))
        gone = [phrase for phrase in asked if phrase not in shown] + self._removed()
        hidden = "\n".join(filter(None, (file.shown.wording(p).hidden for p in self._after)))
        kept = [phrase for phrase in replaced if phrase in hidden][:1]
        warnings = [
            f"The replaced text {phrase[:80]!r} is still in hidden text." for phrase in kept
        ]
        return warnings + name_copies(file.package, gone, shown.__contains__, {})

    def _removed(self) -> list[str]:
        kept = set(self._after.values())
        return [text for text in dict.fromkeys(self._before.values()) if text and text not in kept]


def _texts(file: WordFile) -> dict[Xml, str]:
    paragraphs = paragraphs_in(file.stories())
    return {p: " ".join(without_note_marks(file.shown.of(p)).split()) for p in paragraphs}


def _sources(copy: str, texts: dict[Xml, str]) -> list[Xml]:
    copy = " ".join(copy.split())
    is_excerpt = len(copy) >= SHORTEST_EXCERPT
    return [
        paragraph
        for paragraph, text in texts.items()
        if copy and (text.startswith(copy) if is_excerpt else text == copy)
    ]


def _properties(file: WordFile) -> Iterator[tuple[str, Xml]]:
    for kind, paths in (
        ("core-properties", ("{*}title", "{*}subject", "{*}description")),
        ("extended-properties", ("{*}TitlesOfParts//{*}lpstr",)),
    ):
        if part := file.package.related("", kind):
            root = file.package.xml(part)
            yield from ((part, element) for path in paths for element in root.findall(path))
