"""The software bill of materials, as an SPDX 2.3 document."""

import re
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from release.components import Component
from release.lock import Package
from release.project import Project

_UNKNOWN = "NOASSERTION"


def sbom(
    project: Project, root: Package, components: Sequence[Component], created: datetime
) -> dict[str, Any]:
    everything = [Component(root, project.license), *components]
    packages = [component.package for component in everything]
    links = [("SPDXRef-DOCUMENT", "DESCRIBES", _identifier(root)), *_dependencies(packages)]
    return {
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": "SPDXRef-DOCUMENT",
        "name": f"{project.name}-{project.version}",
        "documentNamespace": f"https://spdx.org/spdxdocs/{project.name}-{uuid.uuid4()}",
        "creationInfo": {
            "created": created.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "creators": [f"Tool: {project.name}-release-{project.version}"],
        },
        "packages": [_entry(component) for component in everything],
        "relationships": [
            {"spdxElementId": subject, "relationshipType": kind, "relatedSpdxElement": other}
            for subject, kind, other in dict.fromkeys(links)
        ],
    }


def _entry(component: Component) -> dict[str, Any]:
    package = component.package
    purl = f"pkg:pypi/{package.name}@{package.version}"
    entry: dict[str, Any] = {
        "SPDXID": _identifier(package),
        "name": package.name,
        "versionInfo": package.version,
        "downloadLocation": package.sdist.url if package.sdist else _UNKNOWN,
        "filesAnalyzed": False,
        "licenseDeclared": component.spdx_licence or _UNKNOWN,
        "externalRefs": [
            {
                "referenceCategory": "PACKAGE-MANAGER",
                "referenceType": "purl",
                "referenceLocator": purl,
            }
        ],
    }
    if package.sdist:
        digest = package.sdist.hash.removeprefix("sha256:")
        entry["checksums"] = [{"algorithm": "SHA256", "checksumValue": digest}]
    if component.licence and component.licence != component.spdx_licence:
        entry["licenseComments"] = f"The package states: {component.licence}"
    return entry


def _dependencies(packages: Sequence[Package]) -> Iterator[tuple[str, str, str]]:
    for package in packages:
        groups = [("DEPENDENCY_OF", package.dependencies)]
        groups += [("OPTIONAL_DEPENDENCY_OF", of) for of in package.optional_dependencies.values()]
        for kind, references in groups:
            yield from (
                (_identifier(other), kind, _identifier(package))
                for wanted in references
                for other in packages
                if other.name == wanted.name and wanted.version in (None, other.version)
            )


def _identifier(package: Package) -> str:
    return re.sub(r"[^A-Za-z0-9.]", "-", f"SPDXRef-{package.name}-{package.version}")
