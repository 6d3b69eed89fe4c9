"""Learns a document's body text, heading levels and running lines from a sample of its pages."""

from collections import defaultdict
from collections.abc import Callable

import pymupdf

from quire_model.profile import MAX_BOOKMARKED_PAGES, Bookmark, Profile
from quire_worker.formats.pdf.content import PageContent
from quire_worker.formats.pdf.content_reader import read_lines
from quire_worker.formats.pdf.layout.blocks import draft_page
from quire_worker.formats.pdf.layout.furniture import (
    SampledPage,
    learn_furniture,
    learn_stamps,
    take_furniture,
)
from quire_worker.formats.pdf.layout.headings import body_style, title_key
from quire_worker.formats.pdf.layout.levels import MAX_LEVEL, learn_levels
from quire_worker.formats.pdf.layout.orientation import MIN_AXIS_COSINE, turn_upright
from quire_worker.formats.pdf.layout.overlays import without_overprints
from quire_worker.formats.pdf.layout.rows import build_rows
from quire_worker.formats.pdf.outline import read_outline

SAMPLE_RUNS = 6
# Three pages in a row show a header twice even where odd and even pages differ.
PAGES_IN_A_RUN = 3


def build_profile(
    document: pymupdf.Document, is_readable: Callable[[int], bool] = lambda number: True
) -> Profile:
    profile = Profile(bookmarks=_bookmarks_by_page(document))
    if document.page_count == 1:
        return profile
    sample = filter(is_readable, sample_pages(document.page_count))
    contents = {n: _upright_text(document[n - 1]) for n in sample}
    pages = [_sampled(number, content) for number, content in contents.items() if content.lines]
    profile.body = body = body_style(row for page in pages for row in page.rows)
    if body is None:
        return profile
    profile.running_lines, profile.page_number_offsets = learn_furniture(pages, body.size)
    profile.running_stamps = learn_stamps([content.lines for content in contents.values()])
    headings = []
    for number, content in contents.items():
        _, lines = take_furniture(content.lines, number, content.height, profile)
        draft = draft_page(lines, [], content.height, body, profile.bookmarks.get(number, ()))
        headings.append([p for p in draft.paragraphs if p.role == "heading"])
    profile.heading_styles, profile.numbering_offset = learn_levels(
        headings, body if len(contents) < document.page_count else None
    )
    return profile


def sample_pages(page_count: int) -> list[int]:
    """Return evenly spread runs of pages, the first of them at the start."""
    if page_count <= SAMPLE_RUNS * PAGES_IN_A_RUN:
        return list(range(1, page_count + 1))
    starts = (1 + run * page_count // SAMPLE_RUNS for run in range(SAMPLE_RUNS))
    return [start + step for start in starts for step in range(PAGES_IN_A_RUN)]


def _upright_text(page: pymupdf.Page) -> PageContent:
    frame = page.rect
    return turn_upright(
        PageContent(frame.width, frame.height, without_overprints(read_lines(page)), [])
    )


def _sampled(number: int, content: PageContent) -> SampledPage:
    level = (line for line in content.lines if line.direction[0] >= MIN_AXIS_COSINE)
    return SampledPage(number, content.height, build_rows(level))


def _bookmarks_by_page(document: pymupdf.Document) -> dict[int, tuple[Bookmark, ...]]:
    by_page: defaultdict[int, list[Bookmark]] = defaultdict(list)
    for entry in read_outline(document)[:MAX_BOOKMARKED_PAGES]:
        if entry.part and (key := title_key(entry.title)):
            by_page[entry.part].append(Bookmark(key=key, level=min(entry.level, MAX_LEVEL)))
    return {page: tuple(bookmarks) for page, bookmarks in by_page.items()}
