"""`quire doctor`, which takes the server's own flags and variables."""

import asyncio
from argparse import ArgumentParser, Namespace

from quire_front.cli.access import for_edition
from quire_front.cli.main import EXIT_ERROR
from quire_front.cli.operating.checks import examine
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags


def add_arguments(parser: ArgumentParser) -> None:
    add_flags(parser)
    parser.set_defaults(edition=None)


def run(arguments: Namespace, settings: Settings) -> int:
    is_ready = asyncio.run(_report(for_edition(settings, arguments.edition)))
    print("READY" if is_ready else "NOT READY")
    return 0 if is_ready else EXIT_ERROR


async def _report(settings: Settings) -> bool:
    is_ready = True
    async for finding in examine(settings):
        print(f"{finding.verdict:5} {finding.subject:11} {finding.text}", flush=True)
        is_ready &= finding.verdict != "FAIL"
    return is_ready
