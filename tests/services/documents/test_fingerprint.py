"""Whatever is installed is in the fingerprint, without being named anywhere."""

import sys
import tomllib
from pathlib import Path

import pytest

from quire_limits.settings import Settings
from quire_services.documents import fingerprint as module
from quire_services.search.folder.archive import index_fingerprint

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))
PACKAGES = [
    Path(it).name for it in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
]


def forget():
    for cached in (module.dependency_fingerprint, module._source_fingerprint, index_fingerprint):
        cached.cache_clear()


@pytest.fixture
def keys(tmp_path, monkeypatch):
    def read():
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", [str(tmp_path), str(tmp_path / "absent")])
            patch.setattr(module, "tesseract_program", lambda: tmp_path / "bin" / "tesseract")
            forget()
            return module.fingerprint(), index_fingerprint(Settings())

    yield read
    forget()


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    "changed",
    [
        *(f"{package}/deep/reader.py" for package in PACKAGES),
        "quire_worker/table.json",
        "any_parser-2.0.dist-info/METADATA",
        "bin/tesseract",
        "bin/tessdata/deu.traineddata",
        "share/tesseract-ocr/5/tessdata/deu.traineddata",
    ],
)
def test_any_change_to_the_installation_changes_both_keys(tmp_path, keys, changed):
    for package in PACKAGES:
        put(tmp_path / package / "__init__.py", "")
    before = keys()
    put(tmp_path / "quire_worker" / "__pycache__" / "reader.pyc", "compiled")
    assert keys() == before

    put(tmp_path / changed, "new")

    assert not set(keys()) & set(before)


def test_the_packages_that_are_running_are_found():
    found = {it.parent.name for it in module._on_import_path("quire_*/__init__.py")}

    assert found == set(PACKAGES)


def test_the_index_depends_on_how_scans_are_read():
    assert index_fingerprint(Settings(ocr_policy="required")) != index_fingerprint(Settings())
