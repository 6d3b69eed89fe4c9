import json
import subprocess
import sys

import pytest

import fixtures
from tests.front.pdf.driver import (
    chain,
    error,
    ok,
    ref_of,
    resource,
    resource_error,
    result_of,
    with_files,
)
from tests.support.servers import connect, connect_stdio, environment_for, program
from tests.support.tls import tls_server

pytestmark = pytest.mark.anyio

REPORT = "sample-report.pdf"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "docs").mkdir()
    return with_files(
        tmp_path / "docs", REPORT, "encrypted.pdf", "web-page.pdf", "decompression-bomb.pdf"
    )


def cached_generations(root):
    return list(root.with_name("docs-cache").glob("*/*/generations/*"))


async def render_uri(client, ref):
    return (await ok(client, "pdf_render_page", **ref, page=1, maxDimension=64))["data"]["uri"]


@pytest.mark.parametrize("start", ["auto", "spawn"])
async def test_a_partial_generation_grows_while_cursors_stay_pinned(root, start):
    async with connect(root, effort="fast", worker_start=start) as client:
        opened = await ok(client, "pdf_open", source=REPORT, pages=[{"start": 2, "end": 2}])
        ref, source_id = ref_of(opened), opened["data"]["sourceId"]
        early = await ok(client, "pdf_get_pages", **ref, pages=[2, 3], budget={"textBlocks": 1})
        info = (await ok(client, "pdf_document_info", **ref))["data"]
        assert list(opened["completion"].values()) == [False, True, True]
        assert list(early["completion"].values()) == [False, False, False]
        assert (info["partial"]["nextPage"], info["partial"]["remainingPages"]) == (1, 5)
        assert info["exports"]["markdown"] == {"status": "partial_generation", "resourceUri": None}
        assert await error(client, "pdf_render_page", **ref, page=3) == "page_unavailable"
        assert (
            await error(client, "pdf_open", **ref, cursor=opened["nextCursor"])
            == "invalid_cursor_context"
        )

        done = await ok(client, "pdf_open", **ref, cursor=opened["nextCursor"], sourceId=source_id)
        rest = await chain(client, "pdf_get_pages", ref, cursor=early["nextCursor"])

    assert (done["data"]["processedPages"], done["data"]["sourceId"], done["nextCursor"]) == (
        6,
        source_id,
        None,
    )
    assert {element["page"] for reply in rest for element in reply["data"]["elements"]} == {2}
    by_kernel = opened["diagnostics"]["enforcement"]["memory"] == "operating-system-enforced"
    assert by_kernel == (start == "auto" and sys.platform == "linux")


async def test_an_open_that_meets_its_deadline_still_advances(root):
    async with connect(root, effort="fast", extraction_timeout_ms=1) as client:
        reply = await ok(client, "pdf_open", source=REPORT)
        counts = [reply["data"]["processedPages"]]
        while cursor := reply["nextCursor"]:
            reply = await ok(
                client,
                "pdf_open",
                **ref_of(reply),
                cursor=cursor,
                sourceId=reply["data"]["sourceId"],
            )
            counts.append(reply["data"]["processedPages"])

    assert counts[0] > 0 and counts == sorted(set(counts)) and counts[-1] == 6


async def test_handles_are_closed_one_by_one(root):
    async with connect(root, effort="fast") as client:
        first = await ok(client, "pdf_open", source=REPORT, sourceLabel="Q3\n report")
        second = await ok(client, "pdf_open", source=REPORT)
        ref, one = ref_of(first), first["data"]["sourceId"]
        uri = await render_uri(client, ref)
        assert (first["data"]["cacheHit"], second["data"]["cacheHit"]) == (False, True)
        assert first["data"]["sourceDescriptor"]["sourceLabel"] == "Q3 report"
        assert await error(client, "pdf_open", source=REPORT, refresh=True) == "active_generation"
        assert await error(client, "pdf_close", **ref) == "SOURCE_HANDLE_REQUIRED"
        assert await error(client, "pdf_close", **ref, sourceId="other") == "SOURCE_HANDLE_UNKNOWN"
        assert (
            await error(client, "pdf_close", **ref, sourceId=one, deleteCache=True)
            == "CACHE_GENERATION_IN_USE"
        )
        assert (await ok(client, "pdf_close", **ref, sourceId=one))["data"]["remainingHandles"] == 1
        assert (
            await error(client, "pdf_close", **ref, sourceId=one) == "SOURCE_HANDLE_ALREADY_CLOSED"
        )
        await ok(client, "pdf_close", **ref)
        assert await error(client, "pdf_get_pages", **ref) == "closed_document"
        assert (await resource(client, uri)).mime_type == "image/png"

        assert not (await ok(client, "pdf_open", source=REPORT, refresh=True))["data"]["cacheHit"]
        closed = (await ok(client, "pdf_close", **ref, deleteCache=True))["data"]
        assert (closed["cacheDeleted"], closed["deletionVerified"], cached_generations(root)) == (
            True,
            True,
            [],
        )
        assert await resource_error(client, uri) == "deleted_generation"


async def test_a_second_server_uses_the_cache_and_respects_the_lease(root):
    async with connect(root, effort="fast") as first, connect(root, effort="fast") as second:
        ref = ref_of(await ok(first, "pdf_open", source=REPORT))
        cursor = (await ok(first, "pdf_get_pages", **ref))["nextCursor"]
        assert (await ok(second, "pdf_open", source=REPORT))["data"]["cacheHit"]
        assert (
            await error(second, "pdf_close", **ref, deleteCache=True) == "CACHE_GENERATION_IN_USE"
        )
        assert (await ok(second, "pdf_close", **ref))["data"]["closed"]
    (root / REPORT).unlink()

    async with connect(root, effort="fast") as restarted:
        assert (await ok(restarted, "pdf_get_pages", **ref, cursor=cursor))["data"]["elements"]
        uri = await render_uri(restarted, ref)
        other = ref | {"extractionFingerprint": "0" * 64}
        assert (
            await error(restarted, "pdf_search", **other, query="a") == "cache_generation_missing"
        )
        stale = uri.replace(ref["extractionFingerprint"], "0" * 64)
        assert await resource_error(restarted, stale) == "stale_extraction_fingerprint"


async def test_eviction_runs_once_the_lease_ends(root):
    async with connect(root, effort="fast", cache_max_bytes=1000) as client:
        ref = ref_of(await ok(client, "pdf_open", source=REPORT))
        uri = await render_uri(client, ref)
        await ok(client, "pdf_close", **ref)
        await client.services.library.close()

        assert await resource_error(client, uri) == "evicted_generation"


@pytest.mark.parametrize("mode", ["ephemeral", "none"])
async def test_private_modes_leave_nothing(root, mode):
    async with connect(root, effort="fast", cache_mode=mode) as client:
        opened = await ok(client, "pdf_open", source=REPORT)
        ref, scratch = ref_of(opened), client.services.library.scratch.path
        uri = await render_uri(client, ref)
        await ok(client, "pdf_close", **ref)
        assert opened["data"]["cache"]["processLocal"]
        assert not [
            *scratch.rglob("part-*"),
            *scratch.rglob("original"),
            *scratch.glob("documents/*"),
        ]
        assert await resource_error(client, uri) == "closed_document"
        unknown = ref | {"documentId": "doc_" + "0" * 64}
        assert await error(client, "pdf_get_pages", **unknown) == "expired_process_state"

    assert not scratch.exists() and not root.with_name("docs-cache").exists()


async def test_a_protected_document_never_enters_the_cache(root):
    async with connect(root, effort="fast") as client:
        refused = (await result_of(client, "pdf_open", source="encrypted.pdf")).structured_content
        ref = ref_of(await ok(client, "pdf_open", source="encrypted.pdf", password="open sesame"))

        assert refused["data"]["error"]["requiresPassword"]
        assert (await ok(client, "pdf_get_pages", **ref))["data"]["elements"]
        assert (
            await error(client, "pdf_open", source="encrypted.pdf", password="x")
            == "PDF_PASSWORD_REQUIRED"
        )
        assert await error(client, "pdf_open", source="encrypted.pdf") == "PDF_PASSWORD_REQUIRED"
        assert cached_generations(root) == []


async def test_limits_give_their_codes(root):
    size = (root / REPORT).stat().st_size
    async with connect(
        root, effort="fast", max_pages=5, max_document_bytes=size, markdown_max_elements=1
    ) as client:
        (root / "larger.pdf").write_bytes(bytes(size + 1))
        assert await error(client, "pdf_open", source="larger.pdf") == "document_too_large"
        assert await error(client, "pdf_open", source=REPORT) == "PDF_PAGE_LIMIT"
        assert await error(client, "pdf_open", source="web-page.pdf") == "PDF_INVALID_SIGNATURE"
        assert await error(client, "pdf_open", source="../absent.pdf") == "path_denied"
        assert await error(client, "pdf_open", source="http://files.test/a.pdf") == "url_denied"

        with_files(root, "headings.pdf")
        ref = ref_of(await ok(client, "pdf_open", source="headings.pdf"))
        status = (await ok(client, "pdf_document_info", **ref))["data"]["exports"]["markdown"]
        paged = await ok(client, "pdf_get_pages", **ref, outputFormat="markdown")
        assert status == {"status": "unavailable_limit", "resourceUri": None}
        assert (
            await resource_error(client, paged["data"]["resourceUris"][0])
            == "MARKDOWN_EXPORT_TOO_LARGE"
        )


async def test_a_download_keeps_only_its_host_and_name(root, tmp_path, monkeypatch):
    def respond(exchange):
        exchange.answer(fixtures.build(REPORT), 200 if exchange.path.startswith("/a/") else 404)

    with tls_server(respond, tmp_path, monkeypatch) as server:
        async with connect(root, effort="fast", allow_hosts=(server.host,)) as client:
            opened = await ok(client, "pdf_open", source=f"{server.url}/a/r.pdf?token=SECRET")
            assert await error(client, "pdf_open", source=f"{server.url}/b") == "fetch_failed"
            assert await render_uri(client, ref_of(opened))

    descriptor = opened["data"]["sourceDescriptor"]
    assert (descriptor["sourceKind"], descriptor["host"], descriptor["basename"]) == (
        "https",
        "127.0.0.1",
        "r.pdf",
    )
    assert "SECRET" not in json.dumps(opened)


async def test_over_stdio_with_progress_and_timing(root):
    reports = []

    async def on_progress(done, total, message):
        reports.append((done, total))

    async with connect_stdio(root, command="pdf-decompiler-mcp", QUIRE_TIMING="1") as client:
        result = await client.call_tool(
            "pdf_open", {"source": REPORT}, progress_callback=on_progress
        )
        closed = await ok(client, "pdf_close", **ref_of(result.structured_content))

    assert reports[-1] == (6, 6)
    assert {"document_lookup", "lease_release", "resource_cleanup"} <= closed["diagnostics"][
        "timing"
    ]["phasesMs"].keys()


@pytest.mark.parametrize(
    ("flags", "variables"), [(["--nonsense"], {}), ([], {"QUIRE_MAX_PAGES": "0"})]
)
def test_a_bad_start_exits_with_one_line(root, flags, variables):
    ended = subprocess.run(
        [program("quire-mcp"), *flags],
        env=environment_for(root, **variables),
        capture_output=True,
        input=b"",
    )

    assert (ended.returncode, ended.stdout, len(ended.stderr.splitlines())) == (1, b"", 1)
