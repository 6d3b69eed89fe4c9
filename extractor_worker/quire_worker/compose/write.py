"""A writing job from start to end."""

from collections.abc import Iterator

from quire_model.writing import (
    ImageList,
    ListImages,
    WriteDocument,
    WrittenDocument,
    WrittenHeading,
)
from quire_worker.assignment import Assignment
from quire_worker.compose.content import Content, Contents, Image, Paragraph, plain_text
from quire_worker.compose.markup.body import (
    opens_with_title,
    parse_body,
    put_title,
    settle_notes,
    without_controls,
)
from quire_worker.compose.markup.dialect import dialect

DESCRIPTION_LENGTH = 200


class DocumentWriter:
    """Base of the handlers that write a caller's body."""

    def __init__(self, assignment: Assignment) -> None:
        self.max_bytes = assignment.limits.max_decompressed_bytes

    @staticmethod
    def preload() -> None:
        dialect().parse("The first text compiles the parser's rules.")

    def list_images(self, job: ListImages) -> Iterator[ImageList]:
        bodies = without_controls(job, []).bodies
        inlines = (inline for body in bodies for inline in parse_body(body).inlines())
        paths = dict.fromkeys(inline.path[:2000] for inline in inlines if isinstance(inline, Image))
        yield ImageList(paths=tuple(paths))

    def write(self, job: WriteDocument) -> Iterator[WrittenDocument]:
        warnings: list[str] = []
        job = without_controls(job, warnings)
        title = job.properties.title
        content = parse_body(job.body)
        settle_notes([content], job.supplies.footnotes)
        description = job.properties.description or _opening(content) or title
        has_own_title = opens_with_title(content, title)
        put_title(content, title)
        if job.contents and not any(isinstance(block, Contents) for block in content.blocks):
            content.blocks.insert(1, Contents())
        yield WrittenDocument(
            data=self.encode(job, content, has_own_title),
            description=description[:2000],
            headings=tuple(
                WrittenHeading(level=h.level, text=h.text[:500]) for h in content.headings
            ),
            paragraph_count=content.paragraph_count,
            table_count=content.table_count,
            character_count=len(plain_text(content.inlines())),
            warnings=(*warnings, *content.warnings),
        )

    def encode(self, job: WriteDocument, content: Content, has_own_title: bool) -> bytes:
        raise NotImplementedError


def _opening(content: Content) -> str:
    texts = (b.text for b in content.blocks if isinstance(b, Paragraph) and b.role == "body")
    return next(filter(str.strip, texts), "")[:DESCRIPTION_LENGTH]
