"""The manual's pages, parsed."""

from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


@cache
def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def blocks_of(page, language):
    """Return each fenced block's text, and the words after its language."""
    fences = (token for token in tokens_of(page) if token.type == "fence")
    return [(f.content, f.info.split()[1:]) for f in fences if f.info.split()[:1] == [language]]


def name_of(page):
    return page.name
