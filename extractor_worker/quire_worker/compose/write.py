"""A writing job from start to end."""

from collections.abc import Iterable
from contextlib import suppress

from quire_model.errors import QuireError
from quire_model.writing import Body, WriteDocument, WrittenDocument, WrittenHeading
from quire_worker.compose.content import Content, Contents, Image, Paragraph, plain_text
from quire_worker.compose.markup.body import opens_with_title, parse_body, put_title, settle_notes
from quire_worker.compose.pictures import Picture, load_pictures
from quire_worker.formats.docx.write.create import write_docx
from quire_worker.formats.markdown.writer import write_markdown

DESCRIPTION_LENGTH = 200


def image_paths(bodies: Iterable[Body]) -> list[str]:
    inlines = (inline for body in bodies for inline in parse_body(body).inlines())
    return list(dict.fromkeys(inline.path for inline in inlines if isinstance(inline, Image)))


def write_document(job: WriteDocument, max_bytes: int) -> WrittenDocument:
    title, citations = job.properties.title, job.supplies.footnotes
    content = parse_body(job.body)
    settle_notes([content], citations)
    description = job.properties.description or _opening(content) or title
    has_own_title = opens_with_title(content, title)
    put_title(content, title)
    if job.contents and not any(isinstance(block, Contents) for block in content.blocks):
        content.blocks.insert(1, Contents())

    if job.format == "markdown":
        data = write_markdown(None if has_own_title else title, job.body, citations)
        content.warnings.clear()  # They are about rendering, and Markdown is passed on unchanged.
    elif job.format == "pdf":
        from quire_worker.formats.pdf.write.writer import write_pdf

        data = write_pdf(job, content, load_pictures(job.supplies.images))
    else:
        pictures = load_pictures(job.supplies.images)
        _estimate_pages(job, content, pictures)
        data = write_docx(job, content, pictures, max_bytes)
    return WrittenDocument(
        data=data,
        description=description[:2000],
        headings=tuple(WrittenHeading(level=h.level, text=h.text[:500]) for h in content.headings),
        paragraph_count=content.paragraph_count,
        table_count=content.table_count,
        character_count=len(plain_text(content.inlines())),
        warnings=tuple(content.warnings),
    )


def _estimate_pages(job: WriteDocument, content: Content, pictures: dict[str, Picture]) -> None:
    """Give a contents table page numbers for the viewers that, unlike Word, never work them out."""
    tables = [block for block in content.blocks if isinstance(block, Contents)]
    if not tables:
        return
    content.warn("The contents table's page numbers are final once Word has updated its fields.")
    if job.template is None:
        from quire_worker.formats.pdf.write.writer import heading_pages

        with suppress(QuireError):  # Word can set what does not fit our own layout.
            tables[0].pages = heading_pages(job, content, pictures)


def _opening(content: Content) -> str:
    texts = (b.text for b in content.blocks if isinstance(b, Paragraph) and b.role == "body")
    return next(filter(str.strip, texts), "")[:DESCRIPTION_LENGTH]
