"""Inline content as Word runs: text, links, pictures and footnotes."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from urllib.parse import quote, unquote

from quire_worker.compose.content import URL_PUNCTUATION, Content, Image, Inline, NoteMark, Run
from quire_worker.compose.pictures import Picture
from quire_worker.formats.docx.backdrops import EMU_PER_POINT
from quire_worker.formats.docx.write.definitions import bold, italic, shading, size
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.looks import Looks
from quire_worker.formats.docx.xml import (
    copies,
    highest_id,
    ordered,
    text_children,
    text_element,
    w,
)
from quire_worker.ooxml.package import Xml, parse_xml
from quire_worker.ooxml.xml import R, W

_RIGHT_TO_LEFT_PHRASE = re.compile(r"([\u0590-\u08ff](?:[\W\d]*[\u0590-\u08ff])*)")
_DRAWING = """<w:drawing xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
 xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"
 xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
 xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
 xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture"><wp:inline>\
<wp:extent cx="{cx}" cy="{cy}"/><wp:docPr id="{id}" name="Picture {id}"/>\
<wp:cNvGraphicFramePr><a:graphicFrameLocks noChangeAspect="1"/></wp:cNvGraphicFramePr><a:graphic>\
<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>\
<pic:nvPicPr><pic:cNvPr id="{id}" name="Picture {id}"/><pic:cNvPicPr/></pic:nvPicPr>\
<pic:blipFill><a:blip r:embed="{link}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>\
<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="{cx}" cy="{cy}"/></a:xfrm>\
<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr></pic:pic></a:graphicData></a:graphic>\
</wp:inline></w:drawing>"""


class RunWriter:
    def __init__(self, file: WordFile, looks: Looks, pictures: Mapping[str, Picture]) -> None:
        self._file = file
        self._looks = looks
        self._pictures = pictures
        self._relationships: dict[tuple[str, str], str] = {}
        self.content = Content()  # The content being written: it has the notes and the warnings.
        self.bookmarks: dict[str, str] = {}  # By the slug of their heading.
        self.page_room = (0.0, 0.0)  # Points.

    def write(
        self,
        inlines: Iterable[Inline],
        look: Sequence[Xml],
        room: float | None = None,
        part: str | None = None,
    ) -> Iterator[Xml]:
        """`look` is the formatting under the inlines' own, and `room` a cell's width in points."""
        for inline in inlines:
            if isinstance(inline, NoteMark):
                yield self._footnote(inline.key)
            elif isinstance(inline, Image):
                yield self._picture(inline, room or self.page_room[0])
            elif inline.link and (link := self._link(inline.link, part)) is not None:
                link.extend(self._runs(inline, [*look, *self._link_look(look)]))
                yield link
            else:
                yield from self._runs(inline, look)

    def _runs(self, run: Run, look: Sequence[Xml]) -> Iterator[Xml]:
        # Word orders and shapes Arabic and Hebrew by the run's flag, not by the characters.
        for index, piece in enumerate(_RIGHT_TO_LEFT_PHRASE.split(run.text)):
            if not piece:
                continue
            direction = w("rtl") if index % 2 else None
            under = [part for part in look if not (run.code and part.tag == W + "rFonts")]
            properties = ordered("rPr", [*copies(under), *self._formatting(run), direction])
            yield w("r", properties, *text_children(piece))

    def _formatting(self, run: Run) -> list[Xml | None]:
        return [
            self._style("HTML Code") if run.code else None,
            *bold(run.bold),
            *italic(run.italic),
            w("strike") if run.strike else None,
            w("color", val=run.color) if run.color else None,
            *(size(run.size) if run.size else ()),
            w("u", val="single") if run.underline else None,
            shading(run.fill) if run.fill else None,
            w("vertAlign", val=run.script) if run.script else None,
        ]

    def _style(self, name: str) -> Xml:
        return w("rStyle", val=self._file.styles.id_of(name))

    def _link_look(self, look: Sequence[Xml]) -> list[Xml]:
        """A colour set directly on the text around a link would hide the link style's."""
        is_colored = any(part.tag == W + "color" for part in look)
        return [self._style("Hyperlink"), *([w("u", val="single")] if is_colored else [])]

    def _link(self, address: str, part: str | None) -> Xml | None:
        if address.startswith("#"):
            if bookmark := self.bookmarks.get(unquote(address[1:]).lower()):
                return w("hyperlink", anchor=bookmark)
            self.content.warn(f"No new heading matches the link {address[:80]}: left as text.")
            return None
        key = (part or self._file.main, quote(address, URL_PUNCTUATION))
        if key not in self._relationships:
            relate = self._file.package.relate
            self._relationships[key] = relate(key[0], "hyperlink", key[1], external=True)
        link = w("hyperlink")
        link.set(R + "id", self._relationships[key])
        return link

    def _picture(self, image: Image, room: float) -> Xml:
        picture, package, main = self._pictures[image.path], self._file.package, self._file.main
        digest = hashlib.sha256(picture.data).hexdigest()[:16]
        name = posixpath.join(posixpath.dirname(main), f"media/image-{digest}.{picture.extension}")
        if (main, name) not in self._relationships:
            package.write(name, picture.data, f"image/{picture.extension}")
            self._relationships[main, name] = package.relate(main, "image", name)
        width, height = picture.fitted(image, room, self.page_room[1])
        markup = _DRAWING.format(
            cx=round(width * EMU_PER_POINT),
            cy=round(height * EMU_PER_POINT),
            id=next(self._file.ids),
            link=self._relationships[main, name],
        )
        drawing = parse_xml(markup.encode())
        next(drawing.iter("{*}docPr")).set("descr", image.description)
        return w("r", drawing)

    def _footnote(self, key: str) -> Xml:
        """Add a note. A key used twice gives two, so that each page shows its own sources."""
        identifier, part = next(self._note_ids), self._file.part_name("footnotes")
        look = self._looks.get("footnote text")
        note = w("footnote", id=identifier)
        for inlines in self.content.notes[key]:
            paragraph = w("p", ordered("pPr", copies(look.paragraph)))
            if len(note) == 0:
                paragraph.append(self._note_mark(w("footnoteRef")))
                paragraph.append(w("r", text_element(" ")))
            paragraph.extend(self.write(inlines, look.run, part=part))
            note.append(paragraph)
        self._file.tree(part).append(note)
        return self._note_mark(w("footnoteReference", id=identifier))

    def _note_mark(self, mark: Xml) -> Xml:
        return w("r", w("rPr", self._style("footnote reference")), mark)

    @cached_property
    def _note_ids(self) -> Iterator[int]:
        notes = self._file.part("footnotes")
        if len(notes) == 0:
            for identifier, kind in ((-1, "separator"), (0, "continuationSeparator")):
                tight = w("pPr", w("spacing", before=0, after=0, line=240, lineRule="auto"))
                notes.append(
                    w("footnote", w("p", tight, w("r", w(kind))), type=kind, id=identifier)
                )
        return count(highest_id(notes) + 1)
