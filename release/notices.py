"""Third-party notices: every dependency, with its native binaries, models and licence texts."""

import sys
from collections.abc import Iterator, Sequence

from quire_services.search.semantic.model import REPOSITORY, REVISION
from release.components import Component
from release.project import Project

_INTRODUCTION = """\
Third-party notices for {project.name} {project.version} ({project.license})

Quire's own archives hold none of the software below: installing Quire fetches it from PyPI.
The list covers all extras and platforms. Licences and files are those of the {platform} wheels.
Native binaries and models come under the licence texts of the package that holds them.

Fetched only when semantic search is turned on:
  {repository}, revision {revision}: Apache-2.0

Run if the user has installed it:
  Tesseract and its language data: Apache-2.0
"""


def notices(project: Project, components: Sequence[Component]) -> str:
    introduction = _INTRODUCTION.format(
        project=project, platform=sys.platform, repository=REPOSITORY, revision=REVISION
    )
    summary = (f"  {_heading(component)}" for component in components)
    details = (line for each in components if each.installed for line in _details(each))
    return "\n".join([introduction, "Packages:", *summary, *details, ""])


def _heading(component: Component) -> str:
    unknown = "none stated" if component.installed else "not installed here; see its page on PyPI"
    return f"{component.package.name} {component.package.version}: {component.licence or unknown}"


def _details(component: Component) -> Iterator[str]:
    yield from ("", "=" * 80, _heading(component))
    for title, files in (("Native binaries", component.binaries), ("Models", component.models)):
        if files:
            yield from ("", f"{title}:", *(f"  {file}" for file in files))
    for name, text in component.licence_texts.items():
        yield from ("", f"--- {name}", "", text)
