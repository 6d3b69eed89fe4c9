"""Small documents to search, and the parts of a reply."""

import re
from functools import partial

from fixtures.sheet import WHITE, Pdf
from tests.support import servers
from tests.support.servers import text_of

connect = partial(servers.connect, tools="reading")

FILLER = "The committee met on schedule and approved the minutes without further discussion."


def pdf_of(*pages, hidden=None, bookmarks=()):
    """Each page is a paragraph or a list of them. `hidden` maps page numbers to white text."""
    pdf = Pdf()
    for number, page in enumerate(pages, 1):
        sheet = pdf.sheet()
        for position, paragraph in enumerate([page] if isinstance(page, str) else page):
            sheet.paragraph(72, 160 + 70 * position, 460, paragraph)
        if hidden and number in hidden:
            sheet.text(72, 600, hidden[number], color=WHITE)
    if bookmarks:
        pdf.bookmarks(bookmarks)
    return bytes(pdf)


def anchors(reply):
    return re.findall(r"(?m)^\[([^\]]+)\]", reply)


def cursor_of(reply):
    found = re.search(r'cursor: "([^"]+)"', reply)
    return found and found[1]


async def search(client, query, **arguments):
    result = await client.call_tool("search-docs", {"query": query, **arguments})
    assert not result.is_error, text_of(result)
    assert result.structured_content is None
    return text_of(result)


async def refusal(client, query, **arguments):
    result = await client.call_tool("search-docs", {"query": query, **arguments})
    assert result.is_error
    return text_of(result)
