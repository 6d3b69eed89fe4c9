"""The handler of a presentation. A slide is a page, read when it is wanted."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import pymupdf
from msgspec.structs import replace

from quire_model.elements import Block, Element, Figure
from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_model.jobs import (
    Describe,
    Picture,
    ReadAttachment,
    ReadParts,
    ReadPlainText,
    RenderPage,
    SampleProfile,
)
from quire_model.pages import PageFacts
from quire_model.parts import Heading, Info, Part, PlainPart, on_page
from quire_model.places import PagePlace
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.flow.findings import Findings
from quire_worker.flow.parts import MAX_TITLE_CHARS
from quire_worker.flow.spans import Spans
from quire_worker.flow.story import concealed, heading
from quire_worker.formats.image.embedded import PictureText
from quire_worker.slides.deck import Deck, Shape, Slide, in_reading_order

MAX_EXAMINED_PICTURES = 4  # Of one slide, so that it ends within its deadline.
HIDDEN_MARK = "(hidden slide)"
REMEMBERED_SLIDES = 200  # The outline needs each slide, and reading it needs it again.


class SlideReader:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.findings = Findings()
        self._slide = lru_cache(REMEMBERED_SLIDES)(lambda number: self.deck.slide(number))

    def open(self, data: bytes, max_bytes: int) -> Deck:
        raise NotImplementedError

    def imitation(self, number: int) -> pymupdf.Document | None:
        """Lay a slide out much as its program would, where that can be done."""
        return None

    @cached_property
    def deck(self) -> Deck:
        limits = self.assignment.limits
        deck = self.open(self.assignment.path.read_bytes(), limits.max_decompressed_bytes)
        if not deck.count:
            raise QuireError(Code.OFFICE_DAMAGED, "The presentation has no slides. Save it again.")
        if deck.count > limits.max_pages:
            raise QuireError(
                Code.OFFICE_TOO_LARGE, "There are too many slides. Raise QUIRE_MAX_PAGES."
            )
        return deck

    def describe(self, job: Describe) -> Iterator[Info]:
        outline = [
            Heading(title=it.text[:MAX_TITLE_CHARS], level=1, place=PagePlace(number), part=number)
            for number in range(1, self.deck.count + 1)
            for it in self._elements(number)[:1]
            if isinstance(it, Block) and it.role == "heading"
        ]
        yield Info(
            part_count=self.deck.count,
            metadata=self.findings.metadata,
            opening_title=outline[0].title if outline and outline[0].part == 1 else None,
            outline=tuple(outline),
            attachments=self.findings.attachments(),
            warnings=tuple(self.findings.warnings),
        )

    def profile(self, job: SampleProfile) -> Iterator[Profile]:
        yield Profile()

    def read(self, job: ReadParts) -> Iterator[Part]:
        facts = PageFacts(width=self.deck.size[0], height=self.deck.size[1], is_slide=True)
        pictures = PictureText(self.assignment, job.options, self.findings, 0)
        for number in job.pages:
            pictures.left = MAX_EXAMINED_PICTURES
            elements = (
                pictures.with_text(it) if isinstance(it, Figure) else [it]
                for it in self._elements(number)
            )
            entries = on_page(number, (it for group in elements for it in group))
            yield Part(number=number, entries=entries, page=facts)

    def read_plain_text(self, job: ReadPlainText) -> Iterator[PlainPart]:
        for number in job.pages:
            elements = self._elements(number)
            has_picture = any(isinstance(it, Figure) and it.kind == "image" for it in elements)
            yield PlainPart(
                number=number,
                text="\n".join(it.text for it in elements),
                has_picture=has_picture,
                has_inset=has_picture,
            )

    def read_attachment(self, job: ReadAttachment) -> Iterator[bytes]:
        assert self.deck  # Opening it finds them.
        return self.findings.contents(job.numbers)

    def render(self, job: RenderPage) -> Iterator[Picture]:
        from quire_worker.formats.drawing import draw_shapes
        from quire_worker.formats.pdf.render import render_page

        imitated = self.imitation(job.page)
        shapes = self.deck.slide(job.page).shapes
        with imitated or draw_shapes(self.deck.size, shapes, self.findings.pictures) as document:
            picture = render_page(document[0], job)
            yield replace(picture, layout="own" if document is imitated else "plain")

    def _elements(self, number: int) -> list[Element]:
        slide, frame = self._slide(number), Box(0, 0, *self.deck.size)
        shapes = in_reading_order(slide.shapes)
        elements = [element for shape in shapes for element in _placed(shape, frame)]
        if slide.is_hidden:
            first = elements[0] if elements else None
            if isinstance(first, Block) and first.role == "heading":
                elements[0] = replace(first, text=f"{first.text} {HIDDEN_MARK}")
            else:
                elements.insert(0, replace(heading(1), text=f"Slide {number} {HIDDEN_MARK}"))
        # What repeats is said once, on the first of a run of slides, and is a footer after that.
        before = _margin_texts(self._slide(number - 1)) if number > 1 else {}
        elements = [it for it in elements if it.layer != "footer"]
        for text in _margin_texts(slide):
            is_new = text not in before and any(map(str.isalpha, text))
            elements.append(
                Block(text=f"Footer: {text}") if is_new else Block(text=text, layer="footer")
            )
        if slide.notes:
            elements += [replace(heading(2), text="Speaker notes"), *slide.notes]
        return elements + slide.comments


def _margin_texts(slide: Slide) -> dict[str, None]:
    own = (it for shape in slide.shapes for it in shape.elements if it.layer == "footer")
    fixed = (it for shape in slide.backdrop for it in shape.elements if it.layer == "body")
    return dict.fromkeys(it.text for it in (*own, *fixed) if isinstance(it, Block))


def _placed(shape: Shape, frame: Box) -> list[Element]:
    elements, box = shape.elements, shape.box and shape.box.intersection(frame)
    if shape.box and not shape.box.touches(frame):
        return concealed(elements, "off_page")
    if shape.is_title:
        elements = _as_title(elements)
    return [replace(it, box=box if box and box.area else None) for it in elements]


def _as_title(elements: list[Element]) -> list[Element]:
    spans, others = Spans(), []
    for it in elements:
        if isinstance(it, Block) and it.layer == "body":
            spans.add(" ")
            spans.add_marked(it.text.replace("\n", " "), it.marks)
        else:
            others.append(it)
    text, marks = spans.finish()
    return [replace(heading(1), text=text, marks=marks), *others] if text else others
