"""From a search to a cited memo to a stale claim."""

import hashlib
import zipfile

import pymupdf
import pytest

import fixtures
from quire_services.citations.source_titles import meant_title
from tests.services.projects.support import call, refusal
from tests.support.servers import connect, connect_stdio, text_of

pytestmark = pytest.mark.anyio

REVENUE = "Revenue from freight reached 480 million in the year."
STAFF = "The company employed 1,200 people at the end of December."
FLEET = "Two new ferries joined the northern fleet in the spring."
LEASE = "Our lease on the eastern warehouse runs until 2041."


def write_annual_report(path, *pages):
    with pymupdf.open() as pdf:
        for sentence in pages:
            pdf.new_page().insert_text((72, 200), sentence)
        pdf.set_metadata({"title": "Harbour Lines Annual Report"})
        pdf.set_page_labels([{"startpage": 0, "style": "D", "firstpagenum": 38}])
        pdf.save(path)


def citing(anchor, quote, key="a"):
    return {"content": f"So it is.[^{key}]", "citations": [cite(key, anchor, quote)]}


def cite(key, anchor, quote):
    return {"key": key, "anchor": anchor, "quote": quote}


async def check_citations(client, **arguments):
    return await call(client, "drift-monitor", action="check-citations", **arguments)


async def test_a_revised_source_makes_a_claim_stale(root):
    source = root / "annual.pdf"
    write_annual_report(source, STAFF, REVENUE, FLEET, LEASE)
    first_hash = hashlib.sha256(source.read_bytes()).hexdigest()
    async with connect_stdio(root, QUIRE_EFFORT="fast") as client:
        hits = text_of(await client.call_tool("search-docs", {"query": "freight revenue"}))
        assert "[annual.pdf#p2]" in hits
        memo = await call(
            client,
            "create-doc",
            title="Freight Memo",
            content="We earned 480 million[^rev] with staff[^staff], ships[^fleet], sheds[^lease].",
            citations=[
                cite("staff", "annual.pdf#p1", STAFF),
                cite("rev", "annual.pdf#p2", REVENUE),
                cite("fleet", "annual.pdf#p3", FLEET),
                cite("lease", "annual.pdf#p4", LEASE),
            ],
        )
        sheets = [{"name": "Freight", "data": [["Revenue"], [480]]}]
        await call(client, "create-excel", title="Freight Memo", sheets=sheets)
        lineage = await call(client, "get-lineage", filePath=memo["filePath"])
        before = await check_citations(client)
        write_annual_report(source, STAFF, REVENUE.replace("480", "430"), "Notes.", FLEET)
        after = await check_citations(client, filePath=memo["filePath"])

    with zipfile.ZipFile(memo["filePath"]) as package:
        footnotes = package.read("word/footnotes.xml").decode()
    assert f"Harbour Lines Annual Report, p. 39: “{REVENUE}”" in footnotes
    assert [citation["sourceHash"] for citation in lineage["citations"]] == [first_hash] * 4
    assert (before["totalChecked"], before["totalStale"], after["totalStale"]) == (4, 0, 2)
    claims = {claim["key"]: claim for claim in after["claims"]}
    assert {key: claim["verdict"] for key, claim in claims.items()} == {
        "rev": "differs",
        "lease": "missing",
        "staff": "exact",
        "fleet": "moved",
    }
    assert "430 million" in claims["rev"]["currentText"]
    assert claims["fleet"]["currentAnchor"].startswith(f"{source}#p4")


async def test_a_quote_that_is_not_there_stops_the_write(root):
    (root / "notes.md").write_text(f"{STAFF}\n\n{REVENUE}\n", encoding="utf-8")
    wrong = citing("notes.md#b2", REVENUE.replace("480", "840"))
    twice = citing("notes.md", STAFF) | {"citations": [cite("a", "notes.md", STAFF)] * 2}
    async with connect(root) as client:
        for tool in ("create-doc", "create-markdown"):
            failure = await refusal(client, tool, title="Memo", **wrong)
            assert failure["error"] == "CITATION_NOT_FOUND"
            assert "[^a]" in failure["message"] and "480 million" in failure["message"]
        repeated = await refusal(client, "create-doc", title="Memo", **twice)
        empty = await refusal(client, "create-doc", title="Memo", **citing("notes.md", " "))

    assert 'the key "a"' in repeated["message"] and "[^a]" in empty["message"]
    assert [path.name for path in root.iterdir()] == ["notes.md"]


async def test_claims_stay_stale_in_every_format_until_they_are_edited_out(root):
    notes = root / "notes.md"
    notes.write_text(f"{STAFF}\n\n{REVENUE}\n", encoding="utf-8")
    misplaced = citing("notes.md#b1", REVENUE)
    revised = REVENUE.replace("480", "430")
    async with connect(root, effort="fast") as client:
        memo = await call(client, "create-doc", title="Memo", **misplaced)
        printed = await call(client, "create-doc", title="Print", format="pdf", **misplaced)
        text = await call(client, "create-markdown", title="Text", **misplaced)
        fresh = await check_citations(client)
        notes.write_text(f"{STAFF}\n\n{revised}\n", encoding="utf-8")
        stale = await check_citations(client)
        edit = {"filePath": memo["filePath"], "action": "replace"}
        await call(client, "edit-doc", **edit, **citing("notes.md#b2", revised))
        (root / text["filePath"]).write_text("No claims.", encoding="utf-8")
        mended = await check_citations(client)
        notes.unlink()
        gone = await check_citations(client, filePath=printed["filePath"])

    assert [(c["verdict"], c["anchor"]) for c in fresh["claims"]] == [("exact", f"{notes}#b2")] * 3
    assert (stale["totalStale"], mended["totalStale"]) == (3, 1)
    assert [(claim["verdict"], "withdrawn" in claim) for claim in mended["claims"]] == [
        ("differs", False),
        ("exact", False),
        ("differs", True),
    ]
    assert [claim["verdict"] for claim in gone["claims"]] == ["missing"]


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (" Annual\nReport ", "Annual Report"),
        ("Learning Node.js", "Learning Node.js"),
        (None, "a.pdf"),
        ("Untitled", "a.pdf"),
        ("Microsoft Word - draft3", "a.pdf"),
        ("final_v2.indd", "a.pdf"),
        ("0001-23-000456", "a.pdf"),
    ],
)
def test_a_title_that_a_program_made_up_is_not_cited(declared, expected):
    assert (meant_title(declared) or "a.pdf") == expected


async def test_an_unchanged_source_holds_however_it_is_read_now_and_checks_need_no_writing(root):
    (root / "scan.pdf").write_bytes(fixtures.build("scan.pdf"))
    async with connect(root) as client:
        read = await client.call_tool("read-doc", {"filePath": "scan.pdf"})
        quote = text_of(read).split("Content Preview:\n")[1].splitlines()[0]
        await call(client, "create-markdown", title="Scan Memo", **citing("scan.pdf#p1", quote))
        await call(client, "drift-monitor", action="watch", filePath="scan.pdf")
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}

    async with connect(root, ocr_policy="off", read_only=True) as client:
        (claim,) = (await check_citations(client))["claims"]
        (report,) = (await call(client, "drift-monitor", action="check"))["reports"]
        watch = await client.call_tool("drift-monitor", {"action": "watch", "filePath": "scan.pdf"})

    assert (claim["verdict"], claim["sourceChanged"], report["hasDrift"]) == ("exact", False, False)
    assert watch.is_error
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before
