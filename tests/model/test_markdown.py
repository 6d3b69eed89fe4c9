"""A document's text stays text, whatever it spells."""

import html
import re
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from quire_model.elements import Block, Cell, ListItem, Table
from quire_model.markdown import block_markdown, join_elements, table_markdown
from quire_model.marks import Mark

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"*_`~<>[]()!#&;\\|-+=.:^ \n", "a", "1", "é", "amp", "img", "--", "http://a.test", "~~"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)
kinds = st.sampled_from(["bold", "italic", "code", "strike", "underline", "link"])
marks = st.builds(Mark, kinds, st.integers(0, 8), st.integers(0, 16), st.just("https://b.test/(x)"))


def shown(markdown):
    """Return the tags that a renderer makes, and the text that a reader sees."""
    rendered = RENDERER.render(markdown)
    text = html.unescape(re.sub("<[^>]*>", "", rendered))
    return set(re.findall("<([^/ >]+)", rendered)), "".join(text.split())


def squeezed(text):
    return "".join(unicodedata.normalize("NFC", text).split())


@settings(max_examples=300)
@given(text=texts, role=st.sampled_from(["text", "heading", "code"]))
def test_plain_text_reads_as_itself(text, role):
    tags, seen = shown(block_markdown(Block(text=text, role=role)))

    assert seen == squeezed(text)
    assert tags <= {"text": {"p", "br"}, "heading": {"h1"}, "code": {"pre", "code"}}[role]


@settings(max_examples=400)
@given(text=texts, styles=st.lists(marks, max_size=3))
def test_marks_add_only_their_own_formatting(text, styles):
    markdown = block_markdown(Block(text=text, marks=tuple(styles)))
    tags, seen = shown(markdown)

    assert seen == squeezed(text)
    assert tags <= {"p", "br", "strong", "em", "code", "s", "u", "a"}
    assert set(re.findall('href="([^"]*)"', RENDERER.render(markdown))) <= {
        "https://b.test/%28x%29"
    }


@settings(max_examples=150)
@given(left=texts, right=texts, span=st.sampled_from([1, 2]))
def test_a_cell_cannot_leave_its_table(left, right, span):
    cells = (Cell(1, 1, left, row_span=span), Cell(1, 2, right))
    markdown = table_markdown(Table(cells=cells, row_count=2, column_count=2))
    tags, seen = shown(markdown)

    assert seen == squeezed(left + right)
    assert tags <= {"table", "thead", "tbody", "tr", "th", "td", "br"}


def test_brackets_are_escaped_only_where_they_could_link():
    split = Block(text="[a](b)", marks=(Mark("link", 3, 6, "javascript:x"),))

    assert block_markdown(Block(text="Ouch.[^1]")) == "Ouch.[^1]"
    assert shown(block_markdown(split)) == ({"p"}, "[a](b)")


def test_only_safe_addresses_become_links():
    def linked(url):
        return block_markdown(Block(text="here", marks=(Mark("link", 0, 4, url),)))

    assert linked("https://a.test/a b") == "[here](https://a.test/a%20b)"
    assert {linked(url) for url in ("javascript:x()", "file:///a", "https://u:p@a.test")} == {
        "here"
    }


def test_a_list_that_starts_nested_does_not_become_code():
    def item(text, level, marker=""):
        return Block(
            text=text,
            role="list",
            list_item=ListItem(ordered=bool(marker), level=level, marker=marker),
        )

    markdown = "".join(
        join_elements([item("deep", 2), item("clause", 1, "(b)"), item("top", 0, "3.")])
    )

    assert markdown.startswith("- deep\n")
    assert "code" not in shown(markdown)[0] and "(b) clause" in markdown and "\n3. top" in markdown
