"""What each dependency brings with it, read from its installed files."""

import re
from importlib.metadata import Distribution, PackageMetadata, distributions
from pathlib import Path, PurePosixPath

import msgspec
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from release.lock import Package

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.I)
_NATIVE_FILE = re.compile(r"\.(so(\.\d+)*|dylib|dll|pyd|exe)$")
_SOURCE_SUFFIXES = (".py", ".pyc", ".pyi")
# Wordings that name exactly one licence. "BSD" does not.
_SPDX_IDS = {
    "MIT License": "MIT",
    "Apache 2.0": "Apache-2.0",
    "Apache License 2.0": "Apache-2.0",
    "Dual Licensed - GNU AFFERO GPL 3.0 or Artifex Commercial License": "AGPL-3.0-only",
}


class Component(msgspec.Struct, frozen=True):
    package: Package
    licence: str | None = None  # In the package's own words.
    licence_texts: dict[str, str] = {}
    binaries: list[str] = []
    models: list[str] = []
    installed: bool = False  # False of what only another platform or Python needs.

    @property
    def spdx_licence(self) -> str | None:
        stated = self.licence or ""
        try:
            return canonicalize_license_expression(_SPDX_IDS.get(stated, stated))
        except InvalidLicenseExpression:
            return None


def component_of(package: Package) -> Component:
    found = (each for each in distributions(name=package.name) if each.version == package.version)
    if (installed := next(found, None)) is None:
        return Component(package)
    files = sorted(str(file) for file in installed.files or ())
    return Component(
        package,
        stated_licence(installed.metadata),
        {file: _text_of(installed, file) for file in files if is_licence_file(file)},
        binaries=[file for file in files if _NATIVE_FILE.search(file)],
        models=[file for file in files if file.endswith(".onnx")],
        installed=True,
    )


def stated_licence(metadata: PackageMetadata) -> str | None:
    fields = [*metadata.get_all("License-Expression", []), *metadata.get_all("License", [])]
    classified = [
        classifier.rpartition(" :: ")[2]
        for classifier in metadata.get_all("Classifier", [])
        if classifier.startswith("License ::")
    ]
    names = [field for field in fields if field and "\n" not in field]  # Some paste a whole text.
    return next(iter(names), ", ".join(classified)) or None


def is_licence_file(name: str) -> bool:
    path = PurePosixPath(name)
    is_named = ".dist-info/licenses/" in name or _LICENCE_FILE.search(path.name)
    return bool(is_named) and path.suffix not in _SOURCE_SUFFIXES


def _text_of(installed: Distribution, file: str) -> str:
    return Path(str(installed.locate_file(file))).read_text("utf-8", "replace").strip()
