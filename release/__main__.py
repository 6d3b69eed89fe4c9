"""`python -m release`: build and inspect everything that a release holds, into dist/."""

import json
import shutil
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from release.archives import build_distributions, checksums, inspect, package_files
from release.bundle import ENTRY_POINT, PROJECT_FILES, build_bundle
from release.components import Component, component_of
from release.lock import check_lock, export_requirements, read_lock, shipped_packages
from release.notices import notices
from release.project import ROOT, ReleaseError, read_project
from release.sbom import sbom


def build(folder: Path) -> list[Component]:
    project, lock, requirements = read_project(), read_lock(), export_requirements()
    check_lock(lock, requirements)

    files = package_files()
    sources = [str(file) for file in files]
    wheel, sdist = build_distributions(folder)
    inspect(wheel, ["/".join(file.parts[1:]) for file in files])
    inspect(sdist, [*sources, *PROJECT_FILES], with_tests=True)

    stem = f"{project.name}-{project.version}"
    components = [component_of(package) for package in shipped_packages(lock, requirements)]
    root = next(package for package in lock if package.name == project.name)
    document = sbom(project, root, components, datetime.now(UTC))
    _write(folder / f"{stem}.spdx.json", json.dumps(document, indent=1) + "\n")
    notices_path = _write(folder / "THIRD-PARTY-NOTICES.txt", notices(project, components))

    bundle = folder / f"{stem}.mcpb"
    build_bundle(project, sources, notices_path, bundle)
    inspect(bundle, [*sources, *PROJECT_FILES, ENTRY_POINT, notices_path.name])

    _write(folder / "checksums.sha256", checksums(folder.iterdir()))
    return components


def main() -> None:
    with tempfile.TemporaryDirectory() as staging:  # A failed build leaves dist/ as it was.
        try:
            components = build(Path(staging))
        except ReleaseError as error:
            sys.exit(f"release: {error}")
        (ROOT / "dist").mkdir(exist_ok=True)
        for path in sorted(Path(staging).iterdir()):
            shutil.copy(path, ROOT / "dist")
            print(f"{path.stat().st_size:>12,}  dist/{path.name}")
    if unclear := [each.package for each in components if not each.spdx_licence]:
        names = ", ".join(f"{package.name} {package.version}" for package in unclear)
        print(f"Read these licences by hand: {names}.")


def _write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8", newline="\n")
    return path


if __name__ == "__main__":
    main()
