"""`quire config CLIENT --allow-root DIR`: the entry on stdout, and where it goes on stderr."""

import sys
from argparse import ArgumentParser, Namespace

from quire_front.cli.operating.entries import CLIENTS, directions_for, entry_for
from quire_front.cli.operating.launch import launch_with
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags, path_policy
from quire_model.errors import Code, QuireError, invalid_arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("client", choices=CLIENTS, metavar="CLIENT", help=", ".join(CLIENTS))
    add_flags(parser)


def run(arguments: Namespace, settings: Settings) -> int:
    policy = path_policy(settings)
    if not policy.roots and not policy.unrestricted:
        raise invalid_arguments("Name the folders that the assistant may use: --allow-root FOLDER")
    for root in policy.roots:
        if not root.exists():
            raise QuireError(Code.SOURCE_NOT_FOUND, f"{root} does not exist. Check the spelling.")
    launch = launch_with(settings)
    print(entry_for(arguments.client, launch), flush=True)
    print(directions_for(arguments.client, launch, sys.platform), file=sys.stderr)
    return 0
