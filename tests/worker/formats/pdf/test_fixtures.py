import subprocess
import sys
from pathlib import Path

import pytest

import fixtures
from fixtures.catalogue import Geometry
from fixtures.manifest import read_manifest, stale_names
from quire_model.elements import type_of
from quire_model.errors import QuireError
from tests.worker.formats.pdf.reading import codes_of, text_of

ENTRIES = read_manifest().fixtures
UNREADABLE = [name for name, entry in ENTRIES.items() if not entry.expected.page_classes]


def test_the_manifest_is_current():
    assert stale_names() == []
    assert len(ENTRIES) >= 44


def test_another_process_generates_the_same_bytes(tmp_path):
    names = ["sample-report.pdf", "encrypted.pdf", "scan-skewed.pdf"]
    command = [sys.executable, "-m", "fixtures", "generate", tmp_path, *names]
    subprocess.run(command, check=True, cwd=Path(fixtures.__file__).parent.parent)

    assert [(tmp_path / name).read_bytes() for name in names] == list(map(fixtures.build, names))


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_fixture_gives_its_error(opened, name):
    with pytest.raises(QuireError) as refusal:
        opened(name)

    assert refusal.value.code == ENTRIES[name].expected.error_code


@pytest.mark.parametrize("name", sorted(set(ENTRIES) - set(UNREADABLE)))
def test_a_fixture_reads_as_it_was_meant_to(opened, name):
    entry = ENTRIES[name]
    expected = entry.expected
    document = opened(name, entry.password)
    info = document.info()
    assert info.part_count == len(expected.page_classes)

    pages = []
    for index, content_class in enumerate(expected.page_classes):
        if content_class == "error":
            with pytest.raises(QuireError) as failure:
                document.page(index + 1)
            assert failure.value.code == expected.error_code
            continue
        pages.append(page := document.page(index + 1))
        facts = page.page
        assert facts.content_class == content_class
        assert facts.visual_type == expected.visual_types[index]
        assert Geometry(facts.width, facts.height, facts.rotation) == expected.geometry[index]

    assert sorted({type_of(e) for page in pages for e in page.content}) == expected.element_types
    assert sorted({code for each in (info, *pages) for code in codes_of(each)}) == expected.warnings
    if entry.ocr_required or "figure" not in expected.element_types:  # A picture gets a glance.
        assert ("ocr" in document.announced) == entry.ocr_required
    remaining = text = text_of(*pages)
    for phrase in expected.text:
        assert phrase in remaining
        remaining = remaining.partition(phrase)[2]
    assert [phrase for phrase in expected.absent if phrase in text] == []
