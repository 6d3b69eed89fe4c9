"""Where the persistent cache lives, and the check that it is this user's alone."""

import sys
from pathlib import Path

import platformdirs

from quire_cache.generation import make_private_folders
from quire_cache.store import Store
from quire_limits.ownership import others_can_replace_entries, restrict_to_owner, user_namespace
from quire_limits.paths import real_path
from quire_limits.settings import Settings
from quire_model.errors import Code, QuireError

# A later layout gets another folder. All but `versions/` can be made again from the documents.
_LAYOUT = "quire-1"
_DEFAULT_NAME = "pdf-decompiler-mcp"

PERMISSION_STATUS = (
    "windows-acl-owner-restricted" if sys.platform == "win32" else "verified-owner-only"
)


def cache_folder(settings: Settings) -> Path:
    default = platformdirs.user_cache_path(_DEFAULT_NAME, appauthor=False, opinion=False)
    return real_path(settings.cache_dir or default)


def persistent_store(settings: Settings) -> Store:
    folder = cache_folder(settings)
    namespace = folder / user_namespace()
    try:
        make_private_folders(namespace)
        is_private = restrict_to_owner(namespace) and not others_can_replace_entries(folder)
    except OSError as error:
        raise QuireError(
            Code.UNSAFE_CACHE_PERMISSIONS,
            f"The cache folder cannot be used: {error.strerror}. Choose another with "
            "--cache-directory, or use --cache-mode ephemeral.",
        ) from None
    if not is_private and not settings.allow_shared_cache_root:
        raise QuireError(
            Code.UNSAFE_CACHE_PERMISSIONS,
            "Other users could read or replace the cache. Choose a private folder with "
            "--cache-directory, or set QUIRE_ALLOW_SHARED_CACHE_ROOT=1.",
        )
    return Store(namespace / _LAYOUT, settings.cache_max_bytes, settings.cache_retention_days)
