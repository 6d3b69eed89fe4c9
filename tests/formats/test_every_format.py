"""One document, one text: what holds for every row of the format table, through the tools."""

import io
import re
import unicodedata
from functools import cache

import pytest
from markdown_it import MarkdownIt

from quire_limits.pool.pool import WorkerPool
from quire_model.formats import FORMATS
from quire_services.conversion.document import ConvertRequest, convert_document
from tests.formats.samples import FILLERS, HIDDEN, MAKERS, PASSAGES, SECTION, TITLE, as_html
from tests.services.search.documents import cursor_of
from tests.support.servers import connect, text_of

pytestmark = pytest.mark.anyio

_PLACE = re.compile(r" ?\[([pb]\d[\d.]*|(?:Q3|Sheet1)(?:![A-Z\d:]+)?)\] ?")
_MARKDOWN = MarkdownIt("commonmark").enable("strikethrough")


@cache
def sample_of(name):
    return MAKERS[name].make()


class Sample:
    def __init__(self, client, row):
        self.client, self.row = client, row
        self.name = f"sample{row.extensions[0]}"
        self.passages = [it for it in PASSAGES if it.key not in MAKERS[row.name].unmarked]

    def save(self, name, data):
        (self.client.root / name).write_bytes(data)
        return name

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, text_of(result)
        return text_of(result)

    async def read(self, **arguments):
        return await self.call("read-doc", filePath=self.name, **{"mode": "indepth"} | arguments)

    async def search(self, query):
        return await self.call("search-docs", query=query, path=self.name)

    async def verdict(self, anchor, quote):
        return await self.call("verify-quotes", quotes=[{"anchor": anchor, "quote": quote}])

    async def converted(self):
        library, output = self.client.services.library, io.BytesIO()
        await convert_document(library, await library.locate(self.name), ConvertRequest(), output)
        return output.getvalue().decode()

    def html_of(self, passage, markdown):
        """Return what a Markdown parser makes of the paragraph, item or cell with a passage."""
        shown = rest_of(passage, markdown)
        if line_with(passage, markdown).startswith("|"):
            shown = re.match(r"(?:\\.|[^|\\])*", shown)[0]
        return _MARKDOWN.renderInline(shown.strip().removesuffix("."))


def nfc(text):
    return unicodedata.normalize("NFC", text)


def line_with(passage, reply):
    (line,) = (line for line in reply.splitlines() if passage.key in line)
    return _PLACE.sub("", line)


def rest_of(passage, reply):
    line = line_with(passage, reply)
    return line[line.index(passage.key) :]


def anchors_in(reply, name):
    whole = re.findall(rf"\[({re.escape(name)}#[^\]]+)\]", reply)
    return {*whole, *(f"{name}#{place}" for place in _PLACE.findall(reply))}


@pytest.fixture(scope="module")
async def client(tmp_path_factory, anyio_backend):
    root = tmp_path_factory.mktemp("formats")
    async with connect(root, effort="fast") as connected:
        connected.root = root
        yield connected


@pytest.fixture(
    scope="module", params=[it for it in FORMATS if not it.is_picture], ids=lambda row: row.name
)
def sample(request, client):
    sample = Sample(client, request.param)
    sample.save(sample.name, sample_of(sample.row.name))
    return sample


def test_every_format_has_a_sample():
    assert set(MAKERS) == {row.name for row in FORMATS if not row.is_picture}


async def test_what_is_shown_is_what_was_written(sample):
    shown = await sample.read()

    assert TITLE in shown and SECTION in shown
    if sample.row.is_verbatim:
        found = [nfc(rest_of(it, shown)) for it in sample.passages]
        assert found == [nfc(it.text) for it in sample.passages]
    else:
        found = [sample.html_of(it, shown) for it in sample.passages]
        assert found == [nfc(as_html(it)) for it in sample.passages]


async def test_convert_writes_what_is_shown(sample):
    written = await sample.converted()

    assert TITLE in written and SECTION in written
    found = [sample.html_of(it, written) for it in sample.passages]
    assert found == [nfc(as_html(it)) for it in sample.passages]


async def test_what_is_shown_is_found_and_is_exact_at_the_anchor_found(sample):
    shown = await sample.read()
    quotes = []

    for passage in sample.passages:
        hit = await sample.search(passage.key)
        (anchor,) = re.findall(r"(?m)^\[([^\]]+)\]", hit)
        assert passage.key in await sample.call("read-doc", anchor=anchor)
        copies = {line_with(passage, shown), rest_of(passage, shown), rest_of(passage, hit)}
        quotes += ({"anchor": anchor, "quote": quote} for quote in sorted(copies))
    verdicts = (await sample.call("verify-quotes", quotes=quotes)).splitlines()

    assert [it for it in zip(quotes, verdicts, strict=True) if "exact [" not in it[1]] == []


async def test_every_script_and_spelling_is_searched(sample):
    for sought in dict.fromkeys(it.sought for it in sample.passages):
        hits = await sample.search(sought)
        assert [
            it.key for it in sample.passages if it.sought == sought and it.key not in hits
        ] == []


async def test_marks_never_run_two_figures_together(sample):
    for passage in (it for it in sample.passages if it.mark):
        assert passage.text not in await sample.search(passage.key)
        assert (await sample.verdict(sample.name, passage.text)).startswith("differs")
        if passage.mark == "strike" and not sample.row.on_demand:  # Else found by plain text.
            assert passage.key in await sample.search("45")


async def test_what_is_shown_is_found_by_find(sample):
    if sample.row.edited_by != "edit-doc":
        pytest.skip("its editor, if any, has no `find`")

    for passage in sample.passages:
        edit = {"action": "replace-text", "find": nfc(passage.text), "text": "x", "dryRun": True}
        assert passage.key in await sample.call("edit-doc", filePath=sample.name, **edit)
    edit = {"action": "replace-text", "find": HIDDEN, "text": "x", "dryRun": True}
    assert (await sample.client.call_tool("edit-doc", {"filePath": sample.name, **edit})).is_error


async def test_every_anchor_opens(sample):
    replies = [
        await sample.read(),
        await sample.read(mode="summary"),
        await sample.read(mode="focused", userQuery="limit"),
        await sample.read(only="tables"),
        await sample.search("committee"),
        await sample.verdict(sample.name, FILLERS[-1]),
    ]
    anchors = anchors_in("\n".join(replies), sample.name)

    assert len(anchors) > 2
    for anchor in anchors:
        assert re.search(
            "Filler|Para|Cell|Item|Supply|Sched|StrikeOut",
            await sample.call("read-doc", anchor=anchor),
        )


async def test_hidden_text_is_shown_only_when_asked_for(sample):
    word = HIDDEN.split()[0]
    replies = [
        await sample.read(),
        await sample.read(mode="summary"),
        await sample.search(HIDDEN.split()[1]),
        await sample.converted(),
    ]

    assert not any(word in reply for reply in replies)
    if MAKERS[sample.row.name].hides:
        assert HIDDEN in await sample.read(only="hidden")
        assert (await sample.verdict(sample.name, HIDDEN)).startswith("hidden")


async def test_paging_gives_everything_once(sample):
    replies = [await sample.read(maxBytes=2000)]
    while cursor := cursor_of(replies[-1]):
        replies.append(await sample.read(maxBytes=2000, cursor=cursor))
    keys = [*(it.key for it in sample.passages), *(line.split()[0] for line in FILLERS)]

    assert len(replies) > 2
    assert re.findall("|".join(keys), "\n".join(replies)) == keys


@pytest.mark.parametrize("fault", ["empty", "truncated"])
async def test_a_bad_file_is_refused_with_its_cause(sample, fault):
    whole = sample_of(sample.row.name)
    data = {"empty": b"", "truncated": whole[: len(whole) // 3]}[fault]
    name = sample.save(f"{fault}{sample.row.extensions[0]}", data)

    result = await sample.client.call_tool("read-doc", {"filePath": name, "mode": "indepth"})

    reply, is_text = text_of(result).replace(name, ""), sample.row.media_type.startswith("text/")
    assert "internal_error" not in reply
    if is_text:  # Any start of a text is a text.
        assert (TITLE if data else "There is no text") in reply
    elif fault == "truncated":
        assert re.search("damaged|cut short", reply)
    else:
        assert result.is_error and re.search("is (empty|not)", reply)


@pytest.mark.parametrize("held", ["docx", "xlsx", "pdf"])
async def test_a_misnamed_file_is_read_as_what_it_holds(sample, held):
    name = sample.save(f"holds-{held}{sample.row.extensions[0]}", sample_of(held))

    hit = await sample.call("search-docs", query="Itemone", path=name)

    (anchor,) = re.findall(r"(?m)^\[([^\]]+)\]", hit)
    assert "apples and pears" in await sample.call("read-doc", anchor=anchor)
    assert (await sample.verdict(anchor, "apples and pears")).startswith("exact")


async def test_a_place_of_another_format_is_refused(sample):
    if not sample.row.places.match(place := "p1" if sample.row.places.match("b1") else "b1"):
        result = await sample.client.call_tool("read-doc", {"anchor": f"{sample.name}#{place}"})
        assert result.is_error and "such as" in text_of(result)


async def test_view_page_does_as_the_row_says(sample):
    result = await sample.client.call_tool("view-page", {"filePath": sample.name, "page": 1})

    assert result.is_error != sample.row.can_render
    assert any(block.type == "image" for block in result.content) == sample.row.can_render
    assert sample.row.can_render or "read-doc" in text_of(result)


async def test_search_then_read_parses_once(sample, tmp_path, monkeypatch):
    if sample.row.on_demand:
        pytest.skip("its parts are parsed singly, when they are wanted")
    (tmp_path / sample.name).write_bytes(sample_of(sample.row.name))
    jobs, stream = [], WorkerPool.stream

    def counted(pool, job, *arguments, **options):
        jobs.append(job)
        return stream(pool, job, *arguments, **options)

    monkeypatch.setattr(WorkerPool, "stream", counted)
    async with connect(tmp_path) as client:
        fresh = Sample(client, sample.row)
        await fresh.search("limit")
        await fresh.read()

    assert len(jobs) == 1


async def test_a_quote_may_spell_raised_digits(sample):
    for passage in (it for it in sample.passages if it.mark == "superscript"):
        quote = f"{passage.before}³{passage.after}"
        assert (await sample.verdict(sample.name, quote)).startswith("exact")
