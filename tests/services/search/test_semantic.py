from importlib.util import find_spec

import pytest

from quire_services.search.semantic.model import REPOSITORY, REVISION, TOKENIZER, WEIGHTS
from tests.services.search.documents import anchors, pdf_of, search
from tests.support.servers import connect

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(not find_spec("tokenizers"), reason="needs the semantic extra"),
]

PAGES = (
    "Quarterly dividends are paid to shareholders by bank transfer.",
    "The physician examined the patient and prescribed antibiotics.",
    "Ferries leave the harbour twice a day in winter.",
)


@pytest.fixture
def root(tmp_path):
    hidden = {3: "A doctor gives medicine to sick people in the hospital."}
    (tmp_path / "a.pdf").write_bytes(pdf_of(*PAGES, hidden=hidden))
    return tmp_path


@pytest.fixture(scope="module")
def model_folder():
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(REPOSITORY, revision=REVISION, local_files_only=True)
    except OSError:
        pytest.skip("the pinned model is not in the Hugging Face cache")


async def pdf_search(client, **arguments):
    opened = (await client.call_tool("pdf_open", {"source": "a.pdf"})).structured_content
    ref = {name: opened[name] for name in ("documentId", "extractionFingerprint")}
    return (await client.call_tool("pdf_search", ref | arguments)).structured_content


async def test_meaning_finds_what_words_do_not(root, model_folder):
    async with connect(root, semantic_enabled=True, semantic_model_dir=model_folder) as client:
        by_words = await search(client, "doctor medicine", strategy="full_text")
        by_meaning = await search(client, "doctor medicine", strategy="semantic")
        by_default = await search(client, "doctor medicine")
        quoted = await search(client, 'doctor "bank transfer"')
        elements = await pdf_search(client, query="doctor medicine", strategy="hybrid")

    assert anchors(by_words) == []
    assert anchors(by_meaning) == anchors(by_default) == ["a.pdf#p2"]
    assert "prescribed antibiotics" in by_meaning
    assert "Fallback:" not in by_default
    assert anchors(quoted) == ["a.pdf#p1"]
    assert elements["data"]["results"][0]["id"] == "block:2:1"
    assert elements["warnings"] == []


async def test_a_model_that_is_not_the_pinned_one_is_refused(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "onnx").mkdir()
    for name in (WEIGHTS, TOKENIZER):
        (folder / name).write_bytes(b"something else")

    async with connect(root, semantic_enabled=True, semantic_model_dir=str(folder)) as client:
        reply = await search(client, "ferries")
        elements = await pdf_search(client, query="ferries", strategy="semantic")

    assert anchors(reply) == ["a.pdf#p3"]
    assert "\nFallback: " in reply
    assert "not the pinned file" in reply
    assert [warning["code"] for warning in elements["warnings"]] == ["semantic_unavailable"]
    assert (elements["data"]["strategy"], len(elements["data"]["results"])) == ("semantic", 1)


async def test_nothing_is_downloaded_without_leave(root, monkeypatch):
    import huggingface_hub

    downloads = []
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *it, **_: downloads.append(it))

    async with connect(root, semantic_enabled=True) as client:
        reply = await search(client, "ferries")

    assert "QUIRE_SEMANTIC_ALLOW_DOWNLOAD" in reply
    assert downloads == []
