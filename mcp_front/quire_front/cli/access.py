"""What a command may reach besides its allow roots. Naming a path allows it."""

from pathlib import Path

from quire_front.catalog import DOC_PROCESSOR
from quire_limits.path_rules import is_too_broad
from quire_limits.paths import real_path, root_setting
from quire_limits.settings import Settings


def allowing(settings: Settings, *paths: str | Path) -> Settings:
    """Return settings that reach these paths too. Deny roots still win."""
    named = tuple(map(root_setting, paths))
    return settings.replace(allow_roots=(*settings.allow_roots, *named), project_root=None)


def for_edition(settings: Settings, edition: str | None) -> Settings:
    """MCP Document Processor's configurations pass no flags, and mean the working directory."""
    if edition != DOC_PROCESSOR.name or settings.allow_roots:
        return settings
    here = real_path(Path.cwd())
    is_safe = not is_too_broad(here, real_path("~"))
    return settings.replace(allow_roots=(root_setting(Path.cwd()),)) if is_safe else settings
