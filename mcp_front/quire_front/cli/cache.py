"""`quire cache status|prune|clear|rotate-key`. All are safe while servers are running."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from quire_cache.eviction import GenerationUsage
from quire_cache.keys import current_keys
from quire_cache.location import cache_folder, persistent_store
from quire_cache.store import Store
from quire_front.cli.main import EXIT_PARTIAL
from quire_limits.settings import MIB, Settings
from quire_limits.settings_input import add_flags
from quire_model.errors import invalid_arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("status", "prune", "clear", "rotate-key"),
        default="status",
        help="prune evicts what is expired or over the size limit; clear deletes all not in use, "
        "the versions kept for undo too.",
    )
    parser.add_argument(
        "--retire", action="store_true", help="With rotate-key: refuse cursors already given out."
    )
    add_flags(parser, only=("cache_dir",))


def run(arguments: Namespace, settings: Settings) -> int:
    if arguments.retire and arguments.action != "rotate-key":
        raise invalid_arguments("--retire goes with rotate-key only")
    store = persistent_store(settings)
    match arguments.action:
        case "status":
            _show_status(store, settings)
        case "prune":
            versions = store.versions.entries()
            _show_removal(store.entries(), store.sweep())
            _show_lost_versions(versions, store)
        case "clear":
            return _clear(store)
        case "rotate-key":
            current_keys(store.root, time.time(), rotate=True, retire=arguments.retire)
            fate = "are now refused" if arguments.retire else "work until they expire"
            print(f"New cursors are signed with a new key. Those of the last key {fate}.")
    return 0


def _amount(entries: Sequence[GenerationUsage]) -> str:
    noun = "entry" if len(entries) == 1 else "entries"
    return f"{len(entries):,} {noun}, {sum(entry.size for entry in entries) / MIB:,.1f} MiB"


def _show_status(store: Store, settings: Settings) -> None:
    print(f"Folder  {cache_folder(settings)}")
    print(f"Holds   {_amount(store.entries())}")
    print(f"Limits  {store.max_bytes / MIB:,.1f} MiB, {store.retention_days:g} days since last use")
    versions = store.versions
    print(
        f"Undo    {_amount(versions.entries())} of earlier versions; up to "
        f"{versions.max_bytes / MIB:,.1f} MiB, each for {versions.max_seconds / 86_400:.3g} days"
    )
    if settings.cache_mode != "persistent":
        print(f"The cache mode is {settings.cache_mode}, so servers add nothing to this folder.")


def _clear(store: Store) -> int:
    before, kept, versions = store.entries(), store.clear(), store.versions.entries()
    store.versions.sweep(everything=True)
    store.sweep()  # A process that was killed while deleting leaves text in the trash.
    _show_removal(before, kept)
    _show_lost_versions(versions, store)
    kept += store.versions.entries()
    if kept:
        print("What is left is in use or cannot be deleted. Close Quire's clients and clear again.")
    return EXIT_PARTIAL if kept else 0


def _show_lost_versions(before: Sequence[GenerationUsage], store: Store) -> None:
    if before:
        _show_removal(before, store.versions.entries(), "Earlier versions for undo: removed")


def _show_removal(
    before: Sequence[GenerationUsage], kept: Sequence[GenerationUsage], lead: str = "Removed"
) -> None:
    kept_keys = {entry.key for entry in kept}
    removed = [entry for entry in before if entry.key not in kept_keys]
    print(f"{lead} {_amount(removed)}. Left {_amount(kept)}.")
