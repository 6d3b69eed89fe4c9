"""The services work with no server and no tool call."""

import pytest

from quire_limits.settings import Settings
from quire_model.errors import Code, QuireError
from quire_model.formats import format_created_by
from quire_model.requests import CitationRequest, DocumentEditOptions, DocumentRequest
from quire_model.writing import Body, Edit, PageSetup
from quire_services.citations.claims import check_citations
from quire_services.editing.changing import edit_document
from quire_services.editing.creating import create_document
from quire_services.runtime import running_services


@pytest.mark.anyio
async def test_a_document_is_created_edited_and_checked(tmp_path):
    (tmp_path / "tides.md").write_text("The office records every tide.", encoding="utf-8")
    cited = CitationRequest(key="a", anchor="tides.md", quote="records every tide")
    request = DocumentRequest(title="Harbour Log", citations=(cited,))
    change = Edit(action="replace-text", body=Body(), find="Calm", text="Rough")

    async with running_services(Settings(allow_roots=(str(tmp_path),), cache_mode="none")) as it:
        created = await create_document(it, request, Body(entries=("Calm seas.[^a]",)), PageSetup())
        options = DocumentEditOptions(file_path=str(created.saved.path))
        _, edited = await edit_document(it, options, (change,))
        (tmp_path / "tides.md").write_text("Closed.", encoding="utf-8")
        (claim,) = await check_citations(it, None)
        with pytest.raises(QuireError) as refusal:
            await create_document(it, DocumentRequest(title="Harbour log"), Body(), PageSetup())

    assert edited.result.outcomes[0].matches == 1 and edited.saved.path == created.saved.path
    assert claim.is_stale
    assert refusal.value.code == Code.DUPLICATE_TITLE


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        (None, None, "docx"),
        (None, "a.PDF", "pdf"),
        (None, "a.md", "docx"),
        ("docx", "a.pdf", "docx"),
    ],
)
def test_a_format_is_picked_by_name_and_then_by_path(name, path, expected):
    assert format_created_by("create-doc", name, path).name == expected
