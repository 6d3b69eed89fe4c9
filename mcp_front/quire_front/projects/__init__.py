"""What the tools that keep a project's documents in order share."""

from typing import TYPE_CHECKING

from quire_services.runtime import Services

if TYPE_CHECKING:
    from quire_services.projects.project import Project


def project_of(services: Services) -> "Project":
    """Return the server's project. Its methods block, so call them in a thread."""
    return services.shared(_open_project)


def _open_project(services: Services) -> "Project":
    from quire_services.projects.project import Project

    return Project(services.policy.project_root, services.policy)
