"""Runs the manual's examples.

```console    each `$ quire` line runs, and must print what follows; `...` stands for any lines
```sh         each `quire` line runs, and must succeed
```json TOOL  the arguments of a call, which must succeed; "…" comes from the result before
"""

import json
import os
import re
import shlex

import pytest

import fixtures
from quire_front.catalog import load_tool
from quire_front.schemas import input_schema
from tests.docs.pages import PAGES, blocks_of, name_of
from tests.front.cli.commands import quire
from tests.support.office import docx, p
from tests.support.servers import connect, text_of

REPORT = "sample-report.pdf"


@pytest.fixture(scope="module")
def cache_folder(tmp_path_factory):
    return str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def home(tmp_path, monkeypatch, cache_folder):
    """The working and home folder, with the files that the examples name."""
    for name in ("Documents", "reports"):
        (tmp_path / name).mkdir()
    for path in (REPORT, f"reports/{REPORT}", "scan.pdf"):
        (tmp_path / path).write_bytes(fixtures.build(path.rpartition("/")[2]))
    clauses = [p(f"Clause {number}.") for number in range(1, 12)]
    (tmp_path / "offer.docx").write_bytes(docx("".join([*clauses, p("Pay within 30 days.")])))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUIRE_CACHE_DIR", cache_folder)
    return tmp_path


def run(line, home):
    program, *words = shlex.split(line, comments=True)
    assert program == "quire"
    ran = quire(*(f"{home}{os.sep}{word[2:]}" if word[:2] == "~/" else word for word in words))
    assert ran.status == 0, (line, ran)
    return ran.out + ran.err


def shows(shown, printed):
    lines = (r"(.*\n)*" if s == "..." else re.escape(s) + "\n" for s in shown.splitlines())
    return re.fullmatch("".join(lines), printed) is not None


def sessions_of(page):
    blocks = (text for text, _ in blocks_of(page, "console"))
    return [step.split("\n", 1) for text in blocks for step in re.split(r"(?m)^\$ ", text)[1:]]


def commands_of(page):
    lines = (line for text, _ in blocks_of(page, "sh") for line in text.splitlines())
    # A cluster's address is only an illustration; the tests of `convert` start a real one.
    return [line for line in lines if line.startswith("quire ") and "--scheduler" not in line]


def calls_of(page):
    return [(words[0], json.loads(text)) for text, words in blocks_of(page, "json") if words]


@pytest.mark.parametrize("page", list(filter(sessions_of, PAGES)), ids=name_of)
def test_sessions_print_what_is_shown(page, home):
    for line, shown in sessions_of(page):
        printed = run(line, home)
        assert shows(shown, printed), printed


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=name_of)
def test_commands_succeed(page, home):
    for line in commands_of(page):
        run(line, home)


@pytest.mark.anyio
@pytest.mark.parametrize("page", list(filter(calls_of, PAGES)), ids=name_of)
async def test_tool_calls_succeed(page, home, cache_folder):
    earlier = {}
    async with connect(home, cache_dir=cache_folder) as client:
        for tool, shown in calls_of(page):
            # A tool ignores an argument that it does not know.
            assert set(shown) <= set(input_schema(load_tool(tool).arguments)["properties"])
            arguments = {k: earlier[k] if value == "…" else value for k, value in shown.items()}
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, text_of(result)
            earlier = result.structured_content


def test_the_readme_has_a_session_and_a_wrong_one_would_be_noticed():
    (readme,) = (page for page in PAGES if page.name == "README.md")

    assert sessions_of(readme)
    assert shows("a\n...\nd\n", "a\nb\nc\nd\n")
    assert not shows("a\n", "a\nb\n") and not shows("a\n...\n", "ab\n")
