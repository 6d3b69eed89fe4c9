"""`quire serve`, and the two servers that Quire replaces under their own names."""

from argparse import ArgumentParser, Namespace

import pydantic

from quire_front.catalog import DOC_PROCESSOR, PDF_DECOMPILER, QUIRE
from quire_front.cli.access import for_edition
from quire_front.stopping import run_until_stopped
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags

# The SDK defines hundreds of models and a server uses a dozen. Building each on first use, which
# must be asked for before the import, saves a fifth of start-up.
pydantic.BaseModel.model_config["defer_build"] = True

from quire_front.server import serve  # noqa: E402

_EDITIONS = {edition.name: edition for edition in (QUIRE, PDF_DECOMPILER, DOC_PROCESSOR)}


def add_arguments(parser: ArgumentParser) -> None:
    add_flags(parser)
    parser.set_defaults(edition=QUIRE.name)


def run(arguments: Namespace, settings: Settings) -> int:
    run_until_stopped(serve(_EDITIONS[arguments.edition], for_edition(settings, arguments.edition)))
    return 0
