"""`read-doc` on a folder, a glob or nothing."""

import re

import pytest

from tests.support import slides
from tests.support.driver import code_of, driving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("listing") / "root"
    (root / "private").mkdir(parents=True)
    with driving(root, deny_roots=(str(root / "private"),)) as driver:
        for name in ("bills/2025/a.PDF", "bills/b.pdf", "song.mp3", "~$lock.docx", "private/x.pdf"):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            driver.put(name, b"x")
        driver.put("talk.pptx", slides.pptx(slides.title("Tides"), slides.title("Winds")))
        yield driver


def names_in(reply):
    return re.findall(r"(?m)^(\S+) \| (?!not read)", reply)


def test_the_roots_are_listed_without_a_worker(server):
    server.jobs.clear()

    reply = server.text("read-doc")

    assert names_in(reply) == ["bills/", "song.mp3", "talk.pptx", "bills/b.pdf", "bills/2025/a.PDF"]
    assert (
        "2 file(s): 2 PDF" in reply and "song.mp3 | a type that cannot be read | 1 KB | 20" in reply
    )
    assert "private" not in reply.split("\n", 1)[1] and not server.jobs


def test_pages_and_title_are_given_once_known(server):
    server.text("read-doc", filePath="talk.pptx")
    assert '2 page(s) | "Tides"' in server.text("read-doc", filePath="*.pptx")


@pytest.mark.parametrize(
    ("glob", "names"),
    [
        ("bills/*.pdf", ["bills/b.pdf"]),
        ("**/*.pdf", ["bills/", "bills/b.pdf", "bills/2025/a.PDF"]),
        ("*.{mp3,pptx}", ["song.mp3", "talk.pptx"]),
        ("*.pdf", []),
    ],
)
def test_globs(server, glob, names):
    assert names_in(server.text("read-doc", filePath=glob)) == names


def test_a_glob_reaches_nothing_outside(server):
    assert code_of(server.call("read-doc", filePath="../*")) == "path_denied"
    assert code_of(server.call("read-doc", filePath="private/*")) == "path_denied"
    assert not names_in(server.text("read-doc", filePath="*/../../*"))


def test_a_long_listing_gives_each_file_once(server):
    (server.root / "many").mkdir()
    names = [server.put(f"many/{number:03}.txt", b"x") for number in range(100)]

    replies = [server.text("read-doc", filePath="many", maxBytes=1000)]
    while cursor := re.search(r'cursor: "(.*)"', replies[-1]):
        replies.append(server.text("read-doc", filePath="many", maxBytes=1000, cursor=cursor[1]))

    assert names_in("\n".join(replies)) == names and max(map(len, replies)) <= 1000
    assert "many/000.txt" not in server.text("read-doc")
