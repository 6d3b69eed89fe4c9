"""On the command line, naming a path allows it."""

from pathlib import Path

from quire_limits.paths import real_path
from quire_limits.settings import Settings


def allowing(settings: Settings, *paths: str | Path) -> Settings:
    """Return settings that reach these paths too. Deny roots still win."""
    named = tuple(str(real_path(path)) for path in paths)
    return settings.replace(allow_roots=(*settings.allow_roots, *named), project_root=None)
