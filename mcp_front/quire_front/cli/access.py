"""What a command may reach besides its allow roots. Naming a path allows it."""

import os
from pathlib import Path

from quire_front.catalog import DOC_PROCESSOR
from quire_limits.path_rules import is_too_broad
from quire_limits.paths import real_path, root_setting
from quire_limits.scopes import folder_of_glob, is_glob
from quire_limits.settings import Settings
from quire_model.anchors import split_attachment


def allowing(settings: Settings, *paths: str | Path) -> Settings:
    """Return settings that reach these paths too. Deny roots still win."""
    named = tuple(root_setting(_holder_of(str(path))) for path in paths)
    return settings.replace(allow_roots=(*settings.allow_roots, *named), project_root=None)


def _holder_of(spelled: str) -> str:
    """To name a glob is to name its folder, and to name an attachment its file."""
    if is_glob(spelled):
        return folder_of_glob(spelled) or "."
    return spelled if os.path.lexists(real_path(spelled)) else split_attachment(spelled)[0]


def for_edition(settings: Settings, edition: str | None) -> Settings:
    """MCP Document Processor's configurations pass no flags, and mean the working directory."""
    if edition != DOC_PROCESSOR.name or settings.allow_roots:
        return settings
    here = real_path(Path.cwd())
    is_safe = not is_too_broad(here, real_path("~"))
    return settings.replace(allow_roots=(root_setting(Path.cwd()),)) if is_safe else settings
