"""An open DOCX file. A part is saved only if its XML has changed; the rest keep their bytes."""

import posixpath
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import count

from lxml import etree

from quire_model.errors import Code, QuireError
from quire_model.presets import Preset
from quire_worker.formats.docx.write.shown import ShownText
from quire_worker.formats.docx.write.styles import PresetStyles
from quire_worker.formats.docx.xml import highest_id, w
from quire_worker.ooxml.package import Package, Xml, damaged, serialize_xml
from quire_worker.ooxml.xml import W

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
_OTHER_STORIES = ("header", "footer", "footnotes", "endnotes")


class WordFile:
    def __init__(self, package: Package, preset: Preset, is_foreign: bool = True) -> None:
        self.package = package
        self.main = package.main_part
        self._as_opened: dict[str, bytes] = {}
        self.root = self.tree(self.main)
        if self.root.tag != W + "document":
            raise QuireError(
                Code.NOT_A_WORD_FILE,
                "The file is an Office file, but not a Word document. Correct its extension.",
            )
        body = self.root.find(W + "body")
        if body is None:
            raise damaged("it has no body")
        self.body = body
        self.styles = PresetStyles(
            self.existing("styles"), partial(self.part, "styles"), preset, is_foreign
        )
        self.number_blocks()

    def number_blocks(self) -> None:
        self.shown = ShownText(self.package, self.existing, self.styles, self.body)

    @classmethod
    def blank(cls, preset: Preset) -> "WordFile":
        package, main = Package.empty(), "word/document.xml"
        document = serialize_xml(w("document", w("body")))
        package.write(main, document, CONTENT_TYPE.format("document.main"))
        package.relate("", "officeDocument", main)
        return cls(package, preset, is_foreign=False)

    def tree(self, name: str) -> Xml:
        if name not in self._as_opened:
            self._as_opened[name] = etree.tostring(self.package.xml(name))
        return self.package.xml(name)

    def existing(self, kind: str) -> Xml:
        """Return the part of a kind such as `styles`, or an empty element if there is none."""
        name = self.package.related(self.main, kind)
        return w(kind) if name is None else self.tree(name)

    def part_name(self, kind: str) -> str:
        """Return the name of the part of this kind, which is added if it is missing."""
        return self.package.related(self.main, kind) or self.add_part(kind, w(kind))[0]

    def part(self, kind: str) -> Xml:
        return self.tree(self.part_name(kind))

    def add_part(self, kind: str, root: Xml) -> tuple[str, str]:
        """Return the new part's name and the ID by which the document refers to it."""
        name = posixpath.join(posixpath.dirname(self.main), f"{kind}.xml")
        if name in self.package or kind in ("header", "footer"):
            name = self.package.unused_name(name.removesuffix(".xml") + "{}.xml")
        self.package.write(name, serialize_xml(root), CONTENT_TYPE.format(kind))
        return name, self.package.relate(self.main, kind, name)

    def stories(self) -> list[Xml]:
        """Return the body, then the headers, footers and notes."""
        return [self.body, *map(self.tree, self.story_parts()[1:])]

    def story_parts(self) -> list[str]:
        links = self.package.relationships(self.main).values()
        names = {link.target: None for link in links if link.kind in _OTHER_STORIES}
        return [self.main, *(name for name in names if name in self.package)]

    @property
    def last_section(self) -> Xml:
        section = self.body.find(W + "sectPr")
        if section is None:
            self.body.append(section := w("sectPr"))
        return section

    @cached_property
    def ids(self) -> Iterator[int]:
        """Numbers that no bookmark, revision or drawing has."""
        stories = self.stories()
        marks = highest_id(element for story in stories for element in story.iter(W + "*"))
        drawings = highest_id((e for story in stories for e in story.iter("{*}docPr")), "id")
        # Some programs pick IDs at random, up to the largest that Word can read.
        return count(max(marks, drawings) % 2**30 + 1)

    def to_bytes(self) -> bytes:
        for name, as_opened in self._as_opened.items():
            if name in self.package and etree.tostring(self.package.xml(name)) != as_opened:
                self.package.edit(name)
        return self.package.to_bytes()
