"""What a footnote calls its source."""

import re

from quire_model.elements import Block
from quire_services.documents import Document
from quire_services.projects.placement import is_generic_title

# What programs put into a file's properties: its former name, their own default, a serial number.
_MACHINE_MADE = re.compile(
    r".*\.(docx?|xlsx?|pptx?|pdf|rtf|odt|txt|html?|dvi|tex|indd|qxd|fm|ps)|microsoft \w+ - .*"
    r"|(word|powerpoint) (document|presentation)|(document|book|slide|untitled)\W*\d+|[\W\d_]*",
    re.IGNORECASE,
)
MAX_TITLE_CHARS = 200
OPENING_ELEMENTS = 5


async def title_of(document: Document, file_name: str) -> str:
    """Return the first title that means something: the file's own, the printed one, or its name."""
    info = document.info
    title = meant_title(info.metadata.title) or meant_title(info.opening_title)
    if not title and document.format.has_pages:
        (page,) = await document.read([1])
        opening = (it for it in page.content[:OPENING_ELEMENTS] if isinstance(it, Block))
        title = meant_title(next((it.text for it in opening if it.heading_level == 1), None))
    return title or file_name


def meant_title(declared: str | None) -> str:
    title = " ".join((declared or "").split())
    is_void = is_generic_title(title) or _MACHINE_MADE.fullmatch(title)
    return "" if is_void or len(title) > MAX_TITLE_CHARS else title
