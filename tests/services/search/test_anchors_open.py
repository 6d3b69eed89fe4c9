"""Every anchor that a reply gives opens its own file in every tool, whatever the name holds."""

import json
import sys
import tempfile
import unicodedata
from pathlib import Path

import docx
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from quire_limits.paths import PathPolicy
from quire_model.anchors import Anchor, names_file
from quire_model.places import BlockPlace, PagePlace, SheetPlace
from quire_services.documents.locating import anchor_of
from tests.services.search.documents import anchors, pdf_of, search
from tests.support.servers import connect, text_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold every name")

PIECES = [
    *"a #[]%?~\"'\\!\n\t\u00a0\u202e\u0308\u00fc\u212a\ud55c\udce9",
    *("u\u0308", "%20", "file:", ".pdf", ".xlsx", "#p1", "x/", ".pdf/"),
]
STEMS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
PLACES = {".pdf": PagePlace(2), ".docx": BlockPlace(3), ".xlsx": SheetPlace("Q3")}
AWKWARD = " [u\u0308]  caf\udce9.pdf#1"


def as_clients_send(text):
    forms = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    return {text, *forms, " ".join(text.split()), text.encode(errors="replace").decode()}


@settings(max_examples=200)
@given(STEMS, st.sampled_from(sorted(PLACES)), st.booleans())
@example("u\u0308", ".pdf", True)
@example(" a", ".pdf", True)
@example("a.xlsx#a", ".pdf", False)
def test_an_anchor_leads_back_to_its_file_among_files_that_look_alike(stem, suffix, has_twins):
    with tempfile.TemporaryDirectory() as folder:
        roots = [Path(folder).resolve() / name for name in ("one", "two")]
        stems = {stem, *(as_clients_send(stem) if has_twins else ())}
        files = [root / f"{it}{suffix}" for root in roots for it in sorted(stems)]
        files = [file for file in files if file.suffix and file.name != suffix]
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        policy = PathPolicy(roots)

        for file in files:
            given_out = str(Anchor(policy.shortest_name(file), PLACES[suffix]))
            assert anchors(f"[{given_out}] Heading") == [given_out]
            for text in as_clients_send(given_out):
                for anchor in (anchor_of(text, None), anchor_of("other.pdf", f"[{text}]")):
                    assert (policy.resolve(anchor.path), anchor.place) == (file, PLACES[suffix])
                    assert names_file(anchor.path, file)


def test_ordinary_names_stay_readable(tmp_path):
    names = {"Invoice #12 (50%).pdf": None, "Bu\u0308ro.pdf": "B\u00fcro.pdf"}
    for name, shown in (names | {" B\u00fcro.pdf": "file:%20B\u00fcro.pdf"}).items():
        (tmp_path / name).touch()
        assert PathPolicy([tmp_path]).shortest_name(tmp_path.resolve() / name) == (shown or name)


@pytest.mark.anyio
async def test_every_tool_takes_the_anchors_of_a_search(tmp_path):
    (tmp_path / f"{AWKWARD}.pdf").write_bytes(pdf_of("The walrus sleeps."))
    document, workbook = docx.Document(), openpyxl.Workbook()
    document.add_paragraph("The walrus sleeps.")
    document.save(tmp_path / f"{AWKWARD}.docx")
    workbook.active.title = "Bu\u0308ro  1"
    workbook.active.append(["The walrus sleeps."])
    workbook.save(tmp_path / f"{AWKWARD}.xlsx")
    (tmp_path / "junk\udce9.pdf").write_bytes(b"junk")
    (tmp_path / "other.\udce9").touch()

    async with connect(tmp_path) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, (tool, text_of(result))
            return text_of(result)

        reply = await search(client, "walrus")
        word, pdf, sheet = sorted(anchors(unicodedata.normalize("NFC", reply)))
        assert "Skipped file:junk%E9.pdf: " in reply
        for anchor in (word, pdf, sheet):
            path, quote = anchor.partition("#")[0], {"anchor": anchor, "quote": "walrus sleeps"}
            verdict = await call("verify-quotes", quotes=[quote])
            assert verdict.startswith("exact [")
            assert "walrus" in await call("read-doc", anchor=verdict.removeprefix("exact "))
            assert anchors(await search(client, "walrus", path=path))
            await call("read-doc", filePath=path, mode="summary")
            await call("drift-monitor", action="watch", filePath=path)
            cited = [quote | {"key": "k"}]
            await call(
                "create-doc", title=f"Zoo {path[-4:]}", content="Asleep.[^k]", citations=cited
            )
        for claim in json.loads(await call("drift-monitor", action="check-citations"))["claims"]:
            assert "walrus" in await call("read-doc", anchor=claim["anchor"])
        assert anchors(await call("view-page", anchor=pdf))[0] == pdf
        await call("pdf_open", source=pdf.partition("#")[0])
        path = word.partition("#")[0]
        await call("edit-doc", filePath=path, action="comment", anchor=word, text="Since when?")
        rows = {"action": "append-rows", "sheetName": workbook.active.title, "rows": [[1]]}
        await call("edit-excel", filePath=sheet.partition("#")[0], **rows)
