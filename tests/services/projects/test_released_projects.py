"""What a released version stored opens whole, with no drift and no stale claim."""

import subprocess
from functools import partial

import pytest

from fixtures.released import ARCHIVES, unpack
from quire_limits.settings import Settings
from quire_services.conversion.journal import JOURNAL_NAME, sha256_of
from quire_services.conversion.version_1 import recipe_of_version_1
from tests.services.projects.support import call
from tests.support.servers import connect, environment_for, program

pytestmark = pytest.mark.anyio
SOURCES, CLAIMS = 5, 14


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def released(request, root):
    unpack(request.param, root)
    return root


def test_there_is_a_released_project():
    assert "3c77caf" in [archive.stem for archive in ARCHIVES]


async def test_unchanged_files_have_no_drift_and_no_stale_claim(released):
    async with connect(released) as client:
        drift = await call(client, "drift-monitor", action="check")
        claims = await call(client, "drift-monitor", action="check-citations")

    assert [report["hasDrift"] for report in drift["reports"]] == [False] * SOURCES
    assert [claim["verdict"] for claim in claims["claims"]] == ["exact"] * CLAIMS


async def test_its_baselines_and_citations_still_notice_a_change(released):
    async with connect(released) as client:
        edit = {"action": "replace-text", "find": "30 days of", "text": "60 days of"}
        await call(client, "edit-doc", filePath="terms.docx", **edit)
        drift = await call(client, "drift-monitor", action="check", filePath="terms.docx")
        claims = await call(client, "drift-monitor", action="check-citations")

    (change,) = drift["reports"][0]["changes"]
    assert (change["added"], change["removed"]) == (1, 1)
    stale = {claim["quote"] for claim in claims["claims"] if claim["verdict"] != "exact"}
    assert stale == {"Payment is due within 30 days"}


async def test_its_documents_style_and_blueprints_are_all_there(released):
    async with connect(released) as client:
        documents = await call(client, "list-documents")
        dna = await call(client, "dna", action="get")
        blueprints = await call(client, "blueprint", action="list")

    assert sorted(document["title"] for document in documents) == ["Brief", "Memo"]
    assert "Northwind Ferries" in str(dna) and "Write plainly." in str(dna)
    assert [blueprint["name"] for blueprint in blueprints["blueprints"]] == ["terms"]


def test_its_convert_journal_lets_outputs_be_renewed(released):
    command = [program("quire"), "convert", "terms.docx", "plan.xlsx", "--out", "converted"]
    run = partial(subprocess.run, cwd=released, env=environment_for(released), text=True)
    journal = (released / "converted" / JOURNAL_NAME).read_text()
    # Its recipes hold the libraries' versions, and with others they prove no source.
    is_proven = recipe_of_version_1(sha256_of(released / "plan.xlsx"), Settings(), "md") in journal

    report = run(command, capture_output=True).stderr
    if not is_proven:
        assert report.count("may have been made from another") == 2
        report = run([*command, "--overwrite"], capture_output=True).stderr

    assert report.endswith("2 converted\n")
    outputs = sorted(path.name for path in (released / "converted").glob("*.md"))
    assert outputs == ["plan.md", "terms.md"]
    assert "Sound" in (released / "converted/plan.md").read_text()
