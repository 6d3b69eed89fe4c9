import hashlib
import re
from datetime import UTC, datetime
from email import message_from_string

import msgspec
import pytest
from packaging.specifiers import SpecifierSet

from quire_front.catalog import GROUPS
from release.archives import checksums, faults
from release.bundle import manifest
from release.components import Component, component_of, stated_licence
from release.lock import (
    PYTHONS,
    Download,
    Package,
    Reference,
    private_sources,
    read_lock,
    shipped_packages,
)
from release.notices import notices
from release.project import read_project
from release.sbom import sbom

PYPI = {"registry": "https://pypi.org/simple"}


def test_the_lock_names_only_public_sources():
    assert list(private_sources(read_lock())) == []


@pytest.mark.parametrize(
    "package",
    [
        Package("a", "1", {"registry": "https://index.example/simple"}),
        Package("a", "1", {"registry": "https://user:secret@pypi.org/simple"}),
        Package("a", "1", {"editable": "../a"}),
        Package("a", "1", PYPI, wheels=[Download("https://pypi.org.example/a.whl")]),
    ],
)
def test_a_private_source_is_found(package):
    assert list(private_sources([package])) == ["a"]


def test_only_pythons_that_are_checked_for_wheels_are_admitted():
    project = read_project()
    in_bundle = manifest(project)["compatibility"]["runtimes"]["python"]
    for bounds in (project.requires_python, in_bundle):
        assert tuple(SpecifierSet(bounds).filter(f"3.{minor}" for minor in range(99))) == PYTHONS


def test_only_exported_pins_ship():
    lock = [Package("a", "1", PYPI), Package("a", "2", PYPI), Package("pytest", "1", PYPI)]
    assert shipped_packages(lock, "a==2 ; sys_platform == 'win32'\n") == [lock[1]]


def test_an_archive_is_faulted_for_what_it_holds_and_lacks():
    names = ["a/b.py", "a/Report.PDF", "tests/test_b.py", "a/.env"]
    assert list(faults(names, ["a/b.py", "a/c.py"], with_tests=True)) == [
        "must not hold a/Report.PDF",
        "must not hold a/.env",
        "lacks a/c.py",
    ]
    assert "must not hold tests/test_b.py" in faults(names, [], with_tests=False)


def test_checksums_are_in_the_format_of_sha256sum(tmp_path):
    (tmp_path / "a.whl").write_bytes(b"a")
    assert checksums(tmp_path.iterdir()) == f"{hashlib.sha256(b'a').hexdigest()}  a.whl\n"


def test_the_bundle_lists_every_tool_and_requires_folders():
    bundle = manifest(read_project())
    assert {tool["name"] for tool in bundle["tools"]} == set().union(*GROUPS.values())
    arguments = bundle["server"]["mcp_config"]["args"]
    assert arguments[-2:] == ["--allow-root", "${user_config.allowed_directories}"]
    folders = bundle["user_config"]["allowed_directories"]
    assert (folders["type"], folders["multiple"], folders["required"]) == ("directory", True, True)


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ("License-Expression: MIT OR Apache-2.0\nLicense: other", "MIT OR Apache-2.0"),
        ("License: A whole\n text\nClassifier: License :: OSI Approved :: MIT License", "MIT"),
        ("License: BSD", None),
        ("Name: a", None),
    ],
)
def test_a_licence_is_never_guessed(metadata, expected):
    stated = stated_licence(message_from_string(metadata))
    assert Component(Package("a", "1", PYPI), stated).spdx_licence == expected


def test_the_sbom_links_only_what_it_lists():
    root = Package(
        "quire-mcp", "1", {}, [Reference("a_b", "2+x")], {"extra": [Reference("c"), Reference("d")]}
    )
    packages = [Package("a_b", "1", PYPI), Package("a_b", "2+x", PYPI), Package("c", "1", PYPI)]
    document = sbom(read_project(), root, list(map(Component, packages)), datetime.now(UTC))
    assert all(re.fullmatch(r"SPDXRef-[a-z0-9.-]+", p["SPDXID"]) for p in document["packages"])
    assert [tuple(link.values()) for link in document["relationships"]] == [
        ("SPDXRef-DOCUMENT", "DESCRIBES", "SPDXRef-quire-mcp-1"),
        ("SPDXRef-a-b-2-x", "DEPENDENCY_OF", "SPDXRef-quire-mcp-1"),
        ("SPDXRef-c-1", "OPTIONAL_DEPENDENCY_OF", "SPDXRef-quire-mcp-1"),
    ]


def test_the_notices_give_binaries_models_and_licence_texts():
    package = next(package for package in read_lock() if package.name == "pymupdf")
    absent = msgspec.structs.replace(package, version="0")
    text = notices(read_project(), [component_of(package), component_of(absent)])
    assert "Native binaries:\n  pymupdf/" in text
    assert "Models:\n  pymupdf/layout/" in text
    assert re.search(r"^--- .*dist-info/", text, re.M)
    assert "pymupdf 0: not installed here" in text
