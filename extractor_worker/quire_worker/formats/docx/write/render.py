"""`Content` as the paragraphs and tables of one Word file."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, zip_longest

from quire_model.presets import LIST_INDENT, Preset
from quire_worker.compose.content import (
    CONTENTS_DEPTH,
    Block,
    Chart,
    CodeBlock,
    Content,
    Contents,
    Divider,
    Figure,
    Grid,
    PageBreak,
    Paragraph,
    Run,
    Series,
    Spacer,
    is_right_to_left,
    slug,
)
from quire_worker.compose.page import TWIPS_PER_POINT, Sheet
from quire_worker.compose.pictures import Picture
from quire_worker.formats.docx.numbering import Numbering
from quire_worker.formats.docx.write.charts import chart_run
from quire_worker.formats.docx.write.definitions import border
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.looks import Look, Looks
from quire_worker.formats.docx.write.numbering import ListWriter
from quire_worker.formats.docx.write.runs import RunWriter
from quire_worker.formats.docx.write.tables import TableWriter
from quire_worker.formats.docx.xml import copies, field_runs, ordered, text_element, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

GAP_AFTER_TABLE_PT = 10
CAPTION_ROOM_PT = 72  # Kept free under a picture that would fill the page.


class Renderer:
    def __init__(
        self, file: WordFile, looks: Looks, preset: Preset, pictures: Mapping[str, Picture]
    ) -> None:
        self._file = file
        self._looks = looks
        self._preset = preset
        self._lists = ListWriter(file)
        self._runs = RunWriter(file, looks, pictures)
        self._tables = TableWriter(file.styles, looks, self._runs, preset)
        self._marks: dict[int, str] = {}  # The bookmark of each heading, by its identity.
        self._adopted: dict[Series, Look] = {}

    def render(self, content: Content, sheet: Sheet, neighbour: Look | None = None) -> list[Xml]:
        """If `neighbour` is a list item, an opening list of its kind joins its list."""
        self._runs.content = content
        room = (sheet.text_width / TWIPS_PER_POINT, sheet.text_height / TWIPS_PER_POINT)
        self._runs.page_room = (room[0], max(room[1] - CAPTION_ROOM_PT, CAPTION_ROOM_PT))
        self._mark_headings(content)
        if neighbour and content.blocks:
            self._adopt(content.blocks[0], neighbour)
        elements: list[Xml] = []
        for block, following in zip(content.blocks, [*content.blocks[1:], None], strict=False):
            elements += self._block(block, content)
            if _needs_gap(block, following):
                elements.append(_spacer(GAP_AFTER_TABLE_PT))
        return elements

    def paragraph_like(self, block: Paragraph, look: Look, content: Content) -> Xml:
        """Return a paragraph that is formatted like one which it replaces."""
        self._runs.content = content
        return self._paragraph(block, look)

    def _block(self, block: Block, content: Content) -> list[Xml]:
        match block:
            case Paragraph():
                return [self._paragraph(block, self._look(block))]
            case CodeBlock():
                look = self._looks.get("HTML Preformatted")
                code = Paragraph([Run(block.text)], depth=block.depth)
                return [self._paragraph(code, look)]
            case Grid():
                return [self._tables.write(block)]
            case Figure():
                return list(self._figure(block))
            case Chart():
                run = chart_run(self._file, block, self._preset, self._runs.page_room[0])
                return [self._styled("Figure", (), run)]
            case Divider():
                line = [w("pBdr", border("bottom", block.color, 8, 1))] if block.color else []
                return [self._styled("Divider", line)]
            case Spacer():
                return [_spacer(block.points)]
            case PageBreak():
                return [w("p", _exact_height(1), w("r", w("br", type="page")))]
            case Contents():
                return self._contents(content, block.pages)

    def _look(self, block: Paragraph) -> Look:
        if block.item and block.item.series in self._adopted:
            return self._adopted[block.item.series]
        if block.role == "body":
            return self._looks.get("List Paragraph" if block.depth else "Normal")
        names = {"title": "Title", "quote": "Quote", "heading": f"heading {block.level}"}
        return self._looks.get(names[block.role])

    def _adopt(self, block: Block, neighbour: Look) -> None:
        if not isinstance(block, Paragraph) or not block.item or block.item.checked is not None:
            return
        styles, model = self._file.styles, w("p", ordered("pPr", copies(neighbour.paragraph)))
        look = styles.paragraph(model)
        item = Numbering(self._file.existing("numbering"), styles).next_item(model, look)
        if item and not look.heading_level and item.ordered == block.item.series.ordered:
            self._adopted[block.item.series] = neighbour

    def _paragraph(self, block: Paragraph, look: Look) -> Xml:
        layout: list[Xml | None] = [*copies(look.paragraph)]
        if block.item and block.item.series not in self._adopted:
            layout.append(self._lists.properties(block.item, block.depth - 1))
        elif block.depth and not block.item:
            layout.append(w("ind", left=(block.depth + 1) * LIST_INDENT))
        side = block.logical_alignment
        if is_right_to_left(block.text):
            layout.append(w("bidi"))
        layout.append(w("jc", val=side) if side else None)
        if block.item and look.run:  # A list's marker takes the paragraph mark's formatting.
            layout.append(ordered("rPr", copies(look.run)))
        runs = list(self._runs.write(block.inlines, look.run))
        if name := self._marks.get(id(block)):
            mark = next(self._file.ids)
            runs = [w("bookmarkStart", id=mark, name=name), *runs, w("bookmarkEnd", id=mark)]
        return w("p", ordered("pPr", layout), *runs)

    def _styled(self, name: str, layout: Sequence[Xml], *runs: Xml) -> Xml:
        return w("p", ordered("pPr", [*copies(self._looks.get(name).paragraph), *layout]), *runs)

    def _figure(self, figure: Figure) -> Iterator[Xml]:
        stays = [w("keepNext")] if figure.caption else []
        yield self._styled("Figure", stays, *self._runs.write([figure.image], ()))
        if figure.caption:
            look = self._looks.get("caption").run
            yield self._styled(
                "caption",
                (),
                *self._runs.write([Run("Figure ")], look) if figure.is_numbered else (),
                *self._figure_number(look) if figure.is_numbered else (),
                *self._runs.write(figure.caption, look),
            )

    def _figure_number(self, look: Sequence[Xml]) -> list[Xml]:
        number = field_runs(r"SEQ Figure \* ARABIC", str(next(self._figure_numbers)), look)
        return [*number, *self._runs.write([Run(". ")], look)]

    @cached_property
    def _figure_numbers(self) -> Iterator[int]:
        fields = self._file.body.iter(W + "instrText", W + "fldSimple")
        return count(1 + sum("SEQ Figure" in (f.text or f.get(W + "instr", "")) for f in fields))

    def _mark_headings(self, content: Content) -> None:
        """Name a bookmark for each heading, if a link or a contents table may point to it."""
        self._marks = {}
        has_links = any(isinstance(i, Run) and i.link for i in content.inlines())
        if not has_links and not any(isinstance(block, Contents) for block in content.blocks):
            return
        taken = {mark.get(W + "name") for mark in self._file.body.iter(W + "bookmarkStart")}
        names = (name for n in count(1) if (name := f"_Toc9{n:08}") not in taken)
        self._marks = {id(heading): next(names) for heading in content.headings}
        self._runs.bookmarks = {slug(h.text): self._marks[id(h)] for h in content.headings[::-1]}

    def _contents(self, content: Content, pages: list[int]) -> list[Xml]:
        """List the headings now. The field is dirty, so Word sets the page numbers as it opens."""
        stop = round(self._runs.page_room[0] * TWIPS_PER_POINT)
        entries = []
        for heading, number in zip_longest(content.headings, pages):
            if heading.level <= CONTENTS_DEPTH:
                name, style = self._marks[id(heading)], f"toc {heading.level}"
                text = self._runs.write([Run(heading.text)], self._looks.get(style).run)
                page = field_runs(rf"PAGEREF {name} \h", str(number or ""))
                link = w("hyperlink", *text, w("r", w("tab")), *page, anchor=name)
                tabs = w("tabs", w("tab", val="right", leader="dot", pos=stop))
                entries.append(self._styled(style, [tabs], link))
        entries = entries or [self._styled("toc 1", ())]
        entries[0][1:1] = [
            w("r", w("fldChar", fldCharType="begin", dirty="true")),
            w("r", text_element(rf' TOC \o "1-{CONTENTS_DEPTH}" \h \z \u ', "instrText")),
            w("r", w("fldChar", fldCharType="separate")),
        ]
        end = _spacer(GAP_AFTER_TABLE_PT)
        end.append(w("r", w("fldChar", fldCharType="end")))
        gallery = w("docPartObj", w("docPartGallery", val="Table of Contents"), w("docPartUnique"))
        return [w("sdt", w("sdtPr", gallery), w("sdtContent", *entries, end))]


def _needs_gap(block: Block, following: Block | None) -> bool:
    """Word has no space after a table, and joins neighbouring tables or boxes into one."""
    if isinstance(block, Grid):
        return not (isinstance(following, Paragraph) and following.role == "heading")
    return isinstance(block, CodeBlock) and isinstance(following, CodeBlock)


def _spacer(points: float) -> Xml:
    return w("p", _exact_height(points))


def _exact_height(points: float) -> Xml:
    line = round(points * TWIPS_PER_POINT)
    return w("pPr", w("spacing", before=0, after=0, line=line, lineRule="exact"))
