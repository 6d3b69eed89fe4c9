"""The manual's links lead somewhere, and its lists keep up with the code."""

import json
import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import msgspec
import pytest

from quire_front.catalog import GROUPS, load_tool
from quire_front.cli.main import COMMANDS
from quire_front.cli.operating.entries import CLIENTS
from quire_front.pdf.budget import CEILINGS, Budget
from quire_limits.settings_input import all_settings
from tests.docs.pages import PAGES, ROOT, blocks_of, name_of, tokens_of


def text_of(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def links_of(page):
    inlines = (child for token in tokens_of(page) for child in token.children or ())
    targets = (token.attrGet("href") or token.attrGet("src") for token in inlines)
    return [link for link in map(urlsplit, filter(None, targets)) if not link.scheme]


def fragments_of(page):
    titles = (b.content for a, b in pairwise(tokens_of(page)) if a.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    for link in links_of(page):
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in fragments_of(target), link.geturl()


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.path for link in links_of(ROOT / "README.md")}

    assert set(ROOT.glob("docs/*.md")) <= linked


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_variables_exist_and_json_parses(page):
    known = {variable for setting in all_settings() for variable in setting.variables}

    assert set(re.findall(r"\bQUIRE_[A-Z_]*[A-Z]\b", page.read_text("utf-8"))) <= known
    assert all(json.loads(text) for text, _ in blocks_of(page, "json"))


def test_the_table_of_tools_is_whole_and_marks_those_that_write():
    rows = re.findall(r"(?m)^\|[ `a-z]*\| \[?`([\w-]+)`.*\|( yes)? \|$", text_of("tools.md"))
    tools = [(group, load_tool(name)) for group, names in GROUPS.items() for name in names]

    expected = [(tool.name, group != "pdf" and not tool.read_only) for group, tool in tools]
    assert [(name, bool(writes)) for name, writes in rows[: len(tools)]] == expected


def test_the_table_of_budgets_is_current():
    ceilings = msgspec.to_builtins(CEILINGS)
    for key, default in msgspec.to_builtins(Budget()).items():
        assert f"| `{key}` | {default:,} | {ceilings[key]:,} |" in text_of("tools.md")


def test_every_command_and_client_is_described():
    assert [name for name in COMMANDS if f"`{name}" not in text_of("command-line.md")] == []
    assert [name for name in CLIENTS if f"| `{name}` |" not in text_of("clients.md")] == []
