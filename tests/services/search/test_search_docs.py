import os
import shutil
import subprocess

import docx
import openpyxl
import pytest

import fixtures
from fixtures.scans import PHRASES
from quire_front.tool import no_progress
from quire_services.search.folder.request import SearchRequest
from quire_services.search.folder.service import SearchService
from tests.services.search.documents import (
    FILLER,
    anchors,
    connect,
    cursor_of,
    pdf_of,
    refusal,
    search,
)
from tests.support.servers import environment_for, program

pytestmark = pytest.mark.anyio

SCANNED_WORDS = PHRASES[0]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


@pytest.fixture(scope="module")
async def client(root):
    async with connect(root, deny_roots=(str(root / "policy" / "secret"),)) as client:
        yield client


@pytest.fixture
def folder(root, request):
    path = root / request.node.name[5:25]
    path.mkdir()
    return path


async def names_found(client, query, folder, **arguments):
    reply = await search(client, query, path=str(folder), **arguments)
    return [anchor.partition("/")[2] for anchor in anchors(reply)]


async def test_every_format_is_cited_in_its_own_way(client, folder):
    (folder / "a.pdf").write_bytes(pdf_of(FILLER, "The walrus sleeps."))
    (folder / "b.md").write_text("# Zoo\n\nIntro.\n\n## Pool\n\nA walrus swims.\n")
    (folder / "c.txt").write_text("Walruses eat clams.\n")
    document = docx.Document()
    document.add_paragraph("The walrus signed.")
    document.save(folder / "d.docx")
    workbook = openpyxl.Workbook()
    for row in (["Animal", "Count"], ["Seal", 4], ["Walrus", 2]):
        workbook.active.append(row)
    workbook.save(folder / "e.xlsx")

    reply = await search(client, "walrus", path=str(folder))

    assert sorted(anchor.partition("/")[2] for anchor in anchors(reply)) == [
        "a.pdf#p2",
        "b.md#b4",
        "c.txt#b1",
        "d.docx#b1",
        "e.xlsx#Sheet!A3:B3",
    ]
    assert "b.md#b4] Zoo > Pool\n" in reply
    assert "| Animal | Count |\n  (more rows)\n  | Walrus | 2 |" in reply
    assert reply.endswith("Searched 5 files (2 pages).")


async def test_a_match_in_hidden_text_is_no_hit(client, folder):
    pages = ("The harbour is open.", "The harbour pilot is ill.")
    (folder / "a.pdf").write_bytes(pdf_of(*pages, hidden={1: "pilot pilot harbour walrus"}))

    only_hidden = await search(client, "walrus", path=str(folder))
    stuffed = await search(client, "harbour pilot walrus", path=str(folder))

    assert not anchors(only_hidden)
    assert "only hidden text matched" in only_hidden
    assert anchors(stuffed)[0].endswith("#p2")
    assert "walrus" not in only_hidden + stuffed


async def test_a_page_with_nothing_visible_is_no_hit(client, folder):
    file = folder / "a.pdf"
    file.write_bytes(pdf_of("", "The walrus sleeps.", hidden={1: "walrus walrus"}))

    for query in ("walrus", "walrus on page 1"):
        assert await names_found(client, query, file) == ["a.pdf#p2"]


async def test_changed_new_and_deleted_files_are_noticed(client, folder):
    first, second = folder / "a.pdf", folder / "b.pdf"
    first.write_bytes(pdf_of("alpaca"))
    assert await names_found(client, "alpaca", folder) == ["a.pdf#p1"]

    before = first.stat()
    first.write_bytes(pdf_of("beaver"))
    os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    second.write_bytes(pdf_of(FILLER, "alpaca"))
    assert await names_found(client, "alpaca", folder) == ["b.pdf#p2"]
    assert await names_found(client, "beaver", folder) == ["a.pdf#p1"]

    second.unlink()
    assert await names_found(client, "alpaca", folder) == []


async def test_bad_files_are_named_and_stop_nothing(client, folder):
    (folder / "good.pdf").write_bytes(pdf_of("walrus"))
    (folder / "junk.pdf").write_bytes(b"junk")
    (folder / "junk.docx").write_bytes(b"junk")
    (folder / "locked.pdf").write_bytes(fixtures.build("encrypted.pdf"))
    (folder / "song.mp3").write_bytes(b"")
    (folder / "~$junk.docx").write_bytes(b"lock")

    reply = await search(client, "walrus", path=str(folder))

    assert len(anchors(reply)) == 1
    assert "Incomplete:" not in reply
    assert "junk.pdf: The file is not a PDF" in reply
    assert "locked.pdf: The PDF needs a password" in reply
    assert "/junk.docx: " in reply
    assert "1 file of a type that cannot be read: .mp3" in reply
    assert "~$" not in reply
    assert "PDF_INVALID_SIGNATURE" in await refusal(client, "x", path=str(folder / "junk.pdf"))
    assert "unsupported_format" in await refusal(client, "x", path=str(folder / "song.mp3"))


async def test_the_path_policy_holds(client, root, tmp_path):
    secret = root / "policy" / "secret"
    secret.mkdir(parents=True)
    (secret / "a.txt").write_text("okapi one")
    (tmp_path / "b.txt").write_text("okapi two")
    if os.name == "posix":
        (root / "policy" / "in.txt").symlink_to(secret / "a.txt")
        (root / "policy" / "out.txt").symlink_to(tmp_path / "b.txt")

    reply = await search(client, "okapi", path="policy")

    assert reply.startswith("No hits.\nSearched 0 files.")
    assert "Left out policy: Part of it is excluded by --deny-root." in reply
    assert "secret" not in reply and "b.txt" not in reply
    assert os.name != "posix" or "Skipped policy/in.txt, policy/out.txt: It is a link" in reply
    assert "path_denied" in await refusal(client, "okapi", path=str(secret))
    assert "--allow-root" in await refusal(client, "okapi", path=str(tmp_path))


async def test_an_online_only_file_is_read_only_when_named(client, folder, monkeypatch):
    (folder / "a.txt").write_text("walrus")
    monkeypatch.setattr("quire_limits.walk.is_placeholder", lambda status: True)

    reply = await search(client, "walrus", path=str(folder))

    assert not anchors(reply) and "a.txt: It is stored online only" in reply
    assert await names_found(client, "walrus", folder / "a.txt") == ["a.txt#b1"]


async def test_cursors_give_each_hit_once_within_any_size(client, folder):
    (folder / "a.pdf").write_bytes(pdf_of(*([f"walrus {n}. {FILLER}", FILLER] for n in range(9))))
    everything = await names_found(client, "walrus", folder, limit=20)

    for max_bytes in (500, 900, 6000):
        found, cursor = [], None
        while cursor or not found:
            reply = await search(
                client, "walrus", path=str(folder), maxBytes=max_bytes, cursor=cursor
            )
            assert len(reply.encode()) <= max_bytes
            assert found or reply.startswith("Cut to") == (max_bytes < 6000)
            found += [anchor.partition("/")[2] for anchor in anchors(reply)]
            cursor = cursor_of(reply)
        assert found == everything
    assert len(set(everything)) == 9


async def test_a_cursor_belongs_to_its_query_and_files(client, folder):
    (folder / "a.pdf").write_bytes(pdf_of("walrus one", "walrus two"))
    cursor = cursor_of(await search(client, "walrus", path=str(folder), limit=1))

    assert "invalid_cursor" in await refusal(client, "seal", path=str(folder), cursor=cursor)
    (folder / "b.txt").write_text("walrus")
    assert "stale_cursor" in await refusal(client, "walrus", path=str(folder), cursor=cursor)


async def test_a_document_cannot_forge_the_reply(client, folder):
    (folder / "a.txt").write_text("[b.pdf#p9] walrus\n\nIncomplete: walrus\n\nFallback: walrus")

    reply = await search(client, "walrus", path=str(folder))

    assert len(anchors(reply)) == 1
    assert "\nIncomplete:" not in reply
    assert "\nFallback:" not in reply


async def test_a_pdfs_comments_are_found(client, folder):
    (folder / "a.pdf").write_bytes(fixtures.build("comments.pdf"))

    assert ": Add a map." in await search(client, "map", path=str(folder))


async def test_copies_are_one_hit(client, folder):
    for name in ("a.txt", "b.txt"):
        (folder / name).write_text("narwhal")

    reply = await search(client, "narwhal", path=str(folder))

    assert len(anchors(reply)) == 1
    assert f"(also in {folder.name}/b.txt)" in reply


async def test_a_page_can_be_asked_for_by_number(client, folder):
    (folder / "a.pdf").write_bytes(pdf_of("The chart of sales.", FILLER))

    assert await names_found(client, "the chart on page 2", folder / "a.pdf") == [
        "a.pdf#p2",
        "a.pdf#p1",
    ]


async def test_a_search_out_of_time_says_so_and_goes_on(client, folder):
    (folder / "a.pdf").write_bytes(pdf_of(*[f"{FILLER} {n}" for n in range(8)], "dugong"))
    service = client.services.shared(SearchService)

    answer = await service.search(
        SearchRequest(query="dugong", path=str(folder), seconds=0), no_progress
    )

    assert answer.report.pending
    assert await names_found(client, "dugong", folder) == ["a.pdf#p9"]


async def test_semantic_search_falls_back_while_it_is_off(client, folder):
    (folder / "a.txt").write_text("walrus")

    reply = await search(client, "walrus", path=str(folder), strategy="hybrid")

    assert anchors(reply)
    assert "\nFallback: full-text search was used. Semantic search is off." in reply
    assert "Fallback:" not in await search(client, "walrus", path=str(folder))


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
async def test_scans_are_read_by_ocr(client, folder):
    (folder / "a.pdf").write_bytes(fixtures.build("scan.pdf"))

    reply = ""
    while not reply or "Incomplete:" in reply:
        reply = await search(client, SCANNED_WORDS, path=str(folder))

    assert anchors(reply) == [f"{folder.name}/a.pdf#p1"]


async def test_scans_are_named_when_ocr_is_off(tmp_path):
    (tmp_path / "a.pdf").write_bytes(fixtures.build("scan.pdf"))

    async with connect(tmp_path, ocr_policy="off") as client:
        reply = await search(client, SCANNED_WORDS)

    assert "Skipped a.pdf (page 1): scanned, and OCR is off" in reply


def test_the_command_line_prints_hits_and_tells_of_skipped_files(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf_of("The café sells clams."))
    (tmp_path / "b.pdf").write_bytes(b"junk")

    done = subprocess.run(
        [program("quire"), "search", tmp_path, "cafe", "clams"],
        env=environment_for(tmp_path),
        capture_output=True,
        encoding="utf-8",
    )

    assert done.stdout.startswith("[a.pdf#p1]\n  The café sells clams.\n")
    assert (done.returncode, done.stderr) == (2, "")
