"""The project tools through a client, with real workers."""

import asyncio
import json

import mcp
import pymupdf
import pytest

from quire_front.catalog import DOC_PROCESSOR
from quire_services import deadlines
from tests.services.projects import legacy
from tests.services.projects.support import DNA, REGISTRY, call, read, refusal, write
from tests.support.servers import connect, environment_for, program

pytestmark = pytest.mark.anyio

OWN_TOOLS = {
    "detect-format",
    "list-documents",
    "list-templates",
    "dna",
    "blueprint",
    "drift-monitor",
    "get-lineage",
}


async def test_an_older_project_opens_whole_under_the_older_command(root):
    report, workbook = legacy.build(root)
    before = read(root, REGISTRY)
    command = mcp.StdioServerParameters(
        command=program("mcp-doc-processor"), env=environment_for(root), cwd=root
    )
    async with mcp.Client(command) as client:
        tools = (await client.list_tools()).tools
        documents = await call(client, "search-registry")
        dna = await call(client, "get-dna")
        blueprints = await call(client, "list-blueprints")
        lineage = await call(client, "get-lineage", filePath="docs/business/harbour-report.docx")
        drift = await call(client, "check-drift")
        evolved = await call(client, "evolve-dna")

    assert len(tools) == 13
    listed = [[t.name, t.description, t.input_schema] for t in tools if t.name in OWN_TOOLS]
    assert len(listed) == 7 and len(json.dumps(listed, separators=(",", ":"))) < 3500
    assert documents == before["documents"]
    assert (dna["memoriesCount"], dna["projectProfile"]["dominantStylePct"]) == (1, 100)
    assert [b["autoLearned"] for b in blueprints["blueprints"]] == [True, False]
    assert [node["title"] for node in lineage["upstream"] + lineage["downstream"]] == [
        "(external)",
        "Quay Report",
    ]
    assert {r["filePath"]: r["hasDrift"] for r in drift["reports"]} == {
        str(report): True,
        str(workbook): False,
    }
    assert drift["reports"][0]["changes"][-1]["diff"] == ["+ A crane is late."]
    assert [b["name"] for b in evolved["autoLearnedBlueprints"]] == ["auto-business-2h"]
    after = read(root, REGISTRY)["watchlist"]
    assert [w["fingerprint"] for w in after] == [w["fingerprint"] for w in before["watchlist"]]
    assert [(bool(w["lastChecked"]), bool(w["lastDrift"])) for w in after] == [(1, 1), (1, 0)]


async def test_a_new_document_follows_an_older_project(root):
    report, _ = legacy.build(root)
    body = "# Overview\n\nCalm.\n\n# Outlook\n\nFair."
    async with connect(root, DOC_PROCESSOR) as client:
        await client.call_tool("get-doc-summary", {"filePath": str(report)})
        invalid = await refusal(
            client, "create-doc", title="Tides", content=body, blueprint="pilots"
        )
        duplicate = await refusal(client, "create-doc", title="harbour_report", content=body)
        created = await call(
            client, "create-doc", title="Quay Report", content=body, blueprint="auto-business-2h"
        )

    assert [e["expectedPattern"] for e in invalid["blueprintValidation"]["errors"]] == ["Tides"]
    assert duplicate["existingPath"] == str(report)
    assert sorted(path.stem for path in root.rglob("*.docx")) == ["harbour-report", "quay-report"]
    assert created["blueprintMatch"]["name"] == "auto-business-2h"
    assert (created["header"]["text"], created["memoriesApplied"]) == ("Port Office", 1)
    assert created["lineage"]["sources"] == [str(report)]
    usage = read(root, DNA)["usage"]
    assert (usage["totalDocs"], usage["overrides"]) == (7, {})  # The DNA's own footer is none.


async def test_dna_and_its_aliases(root):
    async with connect(root, DOC_PROCESSOR) as client:
        assert (await call(client, "dna", action="get"))["config"] is None
        assert (await call(client, "evolve-dna"))["ready"] is False
        saved = await call(client, "save-memory", memory="Use metric units")
        config = (await call(client, "init-dna", companyName="Acme", stylePreset="odd"))["config"]
        overruled = await call(client, "init-dna", action="save", memory="No jargon", key="tone")
        deleted = await call(client, "delete-memory", key=saved["key"])
        unknown = await call(client, "dna", action="delete", key="nothing")
        incomplete = await refusal(client, "save-memory")
        (root / DNA).write_text('{\n"memories": [}', encoding="utf-8")
        damaged = await refusal(client, "init-dna")

    assert config["header"] == {"enabled": True, "text": "Acme", "alignment": "right"}
    assert config["defaults"]["stylePreset"] == "minimal"
    assert [r["totalMemories"] for r in (saved, overruled, deleted, unknown)] == [1, 2, 1, 1]
    assert (deleted["success"], unknown["success"]) == (True, False)
    assert "`memory`" in incomplete["message"]
    assert f"{DNA}, line 2" in damaged["message"]


def write_handbook_pdf(path):
    with pymupdf.open() as pdf:
        page, y = pdf.new_page(), 80
        body = ["Invoices fall due a month after the day on which the goods arrive here."] * 3
        for size, lines in [
            (26, ["Supplier Handbook"]),
            (17, ["Payment terms"]),
            (11, body),
            (17, ["Delivery"]),
            (11, body),
        ]:
            page.insert_text(
                (72, y), lines, fontsize=size, fontname="hebo" if size > 11 else "helv"
            )
            y += 30 + 15 * len(lines)
        pdf.save(path)


async def test_blueprints_are_learned_from_every_format(root):
    legacy.build(root)
    write_handbook_pdf(root / "handbook.pdf")
    (root / "notes.md").write_text("# Notes\n\n## Done\n\nAll.\n", encoding="utf-8")
    sources = ["docs/business/harbour-report.docx", "tonnage.xlsx", "handbook.pdf", "notes.md"]
    async with connect(root, DOC_PROCESSOR, effort="fast") as client:
        learned = [await call(client, "learn-blueprint", filePath=s, name=s) for s in sources]
        deleted = [await call(client, "blueprint", action="delete", name="pilots") for _ in "12"]
        filtered = await call(client, "list-templates", category="BUSINESS")
        advice = await call(client, "detect-format", userQuery="an Excel budget")

    assert [
        [(s["heading"], s["pattern"]) for s in r["blueprint"]["sections"]] for r in learned
    ] == [
        [("title", "Harbour Report"), ("heading1", "Overview"), ("heading1", "Outlook")],
        [("heading1", "Tonnage")],
        [("title", "Supplier Handbook"), ("heading1", "Payment terms"), ("heading1", "Delivery")],
        [("title", "Notes"), ("heading2", "Done")],
    ]
    assert [reply["success"] for reply in deleted] == [True, False]
    assert [template["tag"] for template in filtered["templates"]] == ["business-report"]
    assert [blueprint["name"] for blueprint in filtered["blueprints"]] == [
        "auto-business-2h",
        "docs/business/harbour-report.docx",
    ]
    assert advice["suggestedTool"] == "create-excel"


async def test_watching_needs_no_docs_folder_and_takes_relative_paths(root):
    notes = root / "notes.md"
    notes.write_text("# Plan\n\nDig.\n", encoding="utf-8")
    async with connect(root, DOC_PROCESSOR) as client:
        unwatched = await refusal(client, "check-drift", filePath="notes.md")
        await call(client, "watch-document", filePath="notes.md")
        same = await call(client, "check-drift", filePath="./notes.md")
        notes.write_text("# Plan\n\nDig.\n\n## Risks\n", encoding="utf-8")
        changed = [await call(client, "check-drift", filePath="notes.md") for _ in "12"]
        notes.unlink()
        gone = await call(client, "check-drift", filePath="notes.md")

    assert unwatched["error"] == "NOT_WATCHED"
    assert same["reports"][0]["severity"] == "none"
    assert changed[0] == changed[1]
    assert {"sections": ["Risks"]}.items() <= changed[0]["reports"][0]["changes"][1].items()
    assert gone["reports"][0]["hasDrift"] is None and "no such file" in gone["reports"][0]["error"]


async def test_paths_in_the_registry_are_subject_to_the_policy(root):
    private = root.parent / "private.md"
    private.write_text("The code is 7731.", encoding="utf-8")
    citation = {"key": "a", "quote": "The code is 0000.", "filePath": str(private)}
    registry = {
        "documents": [{"filePath": str(root / "a.md"), "lineage": {"citations": [citation]}}],
        "watchlist": [{"filePath": str(private), "fingerprint": {"paragraphs": []}}],
    }
    write(root, REGISTRY, registry)
    async with connect(root, DOC_PROCESSOR) as client:
        replies = [
            await call(client, "drift-monitor", action=a) for a in ("check", "check-citations")
        ]

    for text in map(json.dumps, replies):
        assert "--allow-root" in text and "7731" not in text


async def test_a_slow_watch_answers_early_and_finishes_in_the_background(root, monkeypatch):
    (root / "notes.md").write_text("Dig.", encoding="utf-8")
    monkeypatch.setattr(deadlines, "ANSWER_SECONDS", 0)
    async with connect(root, DOC_PROCESSOR) as client, asyncio.timeout(60):
        early = await refusal(client, "watch-document", filePath="notes.md")
        while not (root / REGISTRY).exists():  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    assert early["error"] == "STILL_READING"
    assert read(root, REGISTRY)["watchlist"][0]["name"] == "notes.md"
