"""`quire serve`, and the two servers that Quire replaces under their own names."""

import asyncio
from argparse import ArgumentParser, Namespace
from pathlib import Path

from quire_front.catalog import DOC_PROCESSOR, PDF_DECOMPILER, QUIRE
from quire_front.server import serve
from quire_limits.path_rules import is_too_broad
from quire_limits.paths import real_path
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags

_EDITIONS = {edition.name: edition for edition in (QUIRE, PDF_DECOMPILER, DOC_PROCESSOR)}


def add_arguments(parser: ArgumentParser) -> None:
    add_flags(parser)
    parser.set_defaults(edition=QUIRE.name)


def run(arguments: Namespace, settings: Settings) -> int:
    edition = _EDITIONS[arguments.edition]
    if edition is DOC_PROCESSOR and not settings.allow_roots:
        # Its old configurations pass no flags, and mean the working directory.
        here = real_path(Path.cwd())
        if not is_too_broad(here, real_path("~")):
            settings = settings.replace(allow_roots=(str(here),))
    asyncio.run(serve(edition, settings))
    return 0
