"""One PDF page to its canonical form."""

import pymupdf

from quire_model.elements import Block
from quire_model.pages import ExtractionOptions, Page
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.pdf.content import read_content


def extract_page(
    page: pymupdf.Page, profile: Profile, options: ExtractionOptions, assignment: Assignment
) -> Page:
    content = read_content(page)
    return Page(
        number=page.number + 1,
        width=content.width,
        height=content.height,
        rotation=page.rotation,
        elements=tuple(Block(text=line.text, box=line.box) for line in content.lines),
    )
