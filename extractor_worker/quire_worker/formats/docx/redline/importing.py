"""Copies XML from one Word file into another, with the styles, lists and parts that it names."""

import posixpath
import re
from copy import deepcopy

from quire_worker.formats.docx.notes import NOTE_MARKS
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.xml import detach, highest_id, put, value_of, w
from quire_worker.ooxml.package import Xml, local_name, relationships_part
from quire_worker.ooxml.xml import R, W

_STYLE_LINKS = tuple(W + it for it in "pStyle rStyle tblStyle basedOn next link".split())
_LEFT_BEHIND = tuple(
    W + it
    for it in """commentRangeStart commentRangeEnd commentReference sectPr permStart permEnd
    dataBinding placeholder lvlPicBulletId nsid""".split()
)


class Importer:
    def __init__(self, target: WordFile, source: WordFile) -> None:
        self._target, self._source = target, source
        self.lists: dict[str, str] = {"0": "0"}  # The target's number of each list in the source.
        self._definitions: dict[str | None, int] = {}
        self._styles = {it.get(W + "styleId") for it in target.existing("styles")}
        self._bookmarks = {it.get(W + "name") for it in target.body.iter(W + "bookmarkStart")}
        self._parts: dict[str, str] = {}
        self.notes: list[Xml] = []  # Those that came with what was copied.

    def copy(self, node: Xml, part: str, source_part: str) -> Xml:
        """Return a copy of a node of `source_part` that may stand in `part`."""
        (holder := w("body")).append(new := deepcopy(node))
        for it in list(new.iterdescendants(*_LEFT_BEHIND)):
            detach(it)
        self._renumber_bookmarks(new)
        for it in list(holder.iterdescendants()):
            if it.tag in _STYLE_LINKS:
                self._bring_style(value_of(it))
            elif it.tag == W + "numId":
                it.set(W + "val", self.list_for(value_of(it) or "0"))
            elif it.tag in NOTE_MARKS:
                self._bring_note(it)
            elif local_name(it) == "docPr":
                it.set("id", str(next(self._target.ids)))
            for name, value in it.items():
                if str(name).startswith(R):
                    it.set(name, self._bring_link(str(value), part, source_part))
                elif not str(name).startswith(W) and it.tag in (W + "p", W + "tr"):
                    del it.attrib[name]  # IDs of later versions, which the target may have too.
        return new

    def list_for(self, key: str) -> str:
        if key not in self.lists:
            self.lists[key] = "0"
            lists = self._source.existing("numbering")
            for found in (it for it in lists.iterfind(W + "num") if it.get(W + "numId") == key):
                self._bring_list(key, found, lists)
        return self.lists[key]

    def _bring_list(self, key: str, instance: Xml, lists: Xml) -> None:
        own, name = self._target.part("numbering"), value_of(instance, "abstractNumId")
        new = put(own, deepcopy(instance), beside_equals=True)
        self.lists[key] = str(highest_id(own.iterfind(W + "num"), W + "numId") + 1)
        new.set(W + "numId", self.lists[key])
        if name not in self._definitions:
            self._definitions[name] = highest_id(own, W + "abstractNumId") + 1
            for found in (it for it in lists if it.get(W + "abstractNumId") == name):
                definition = w("abstractNum", abstractNumId=self._definitions[name])
                put(own, definition, beside_equals=True)
                # A style belongs to one list, and that is the target's.
                definition[:] = [deepcopy(it) for it in found if it.tag not in _LEFT_BEHIND]
                for it in list(definition.iter(W + "pStyle", W + "styleLink", *_LEFT_BEHIND)):
                    detach(it)
        for link in new.iterfind(W + "abstractNumId"):
            link.set(W + "val", str(self._definitions[name]))

    def _bring_style(self, key: str | None) -> None:
        if key not in self._styles:
            self._styles.add(key)
            for style in self._source.existing("styles").iterfind(W + "style"):
                if style.get(W + "styleId") == key:
                    new = self.copy(style, self._target.main, self._source.main)
                    new.attrib.pop(W + "default", "")
                    self._target.part("styles").append(new)

    def _bring_note(self, mark: Xml) -> None:
        kind = local_name(mark).removesuffix("Reference") + "s"
        notes, source_part = self._target.part(kind), self._source.part_name(kind)
        for note in self._source.tree(source_part):
            is_separator = note.get(W + "type", "normal") != "normal"
            if note.get(W + "id") == mark.get(W + "id") and not is_separator:
                new = self.copy(note, self._target.part_name(kind), source_part)
                new.set(W + "id", str(highest_id(notes) + 1))
                notes.append(new)
                self.notes.append(new)
                mark.set(W + "id", new.attrib[W + "id"])
                return

    def _renumber_bookmarks(self, node: Xml) -> None:
        """Keep those that lie wholly in the copy, unless the target has the name."""
        ends = {it.get(W + "id"): it for it in node.iter(W + "bookmarkEnd")}
        for start in list(node.iter(W + "bookmarkStart")):
            if start.get(W + "name") in self._bookmarks or start.get(W + "id") not in ends:
                detach(start)
                continue
            self._bookmarks.add(start.get(W + "name"))
            key = str(next(self._target.ids))
            ends.pop(start.get(W + "id")).set(W + "id", key)
            start.set(W + "id", key)
        for end in ends.values():
            detach(end)

    def _bring_link(self, key: str, part: str, source_part: str) -> str:
        source = self._source.package
        listing = relationships_part(source_part)
        link = source.relationships(source_part).get(key)
        if link is None or not (link.external or link.target in source):
            return ""
        kind = next(it.get("Type", "") for it in source.xml(listing) if it.get("Id") == key)
        target = link.target if link.external else self._bring_part(link.target)
        return self._target.package.relate(part, kind, target, external=link.external)

    def _bring_part(self, name: str) -> str:
        source, target = self._source.package, self._target.package
        if name not in self._parts:
            stem, extension = posixpath.splitext(re.sub("[{}]", "", name))
            new = self._parts[name] = target.unused_name(f"{stem}-{{}}{extension}")
            target.write(new, source.read(name), source.content_type(name))
            if (listing := relationships_part(name)) in source:
                target.write(relationships_part(new), source.read(listing))
                links = source.relationships(name)
                for entry in target.edit(relationships_part(new)):
                    link = links.get(entry.get("Id", ""))
                    if link and not link.external and link.target in source:
                        entry.set("Target", f"/{self._bring_part(link.target)}")
        return self._parts[name]
