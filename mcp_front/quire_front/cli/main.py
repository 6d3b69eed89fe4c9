"""Entry points. Only the chosen subcommand is imported, and one place words every failure.

Exit status: 0 success, 1 an error, 2 some files or pages failed, 130 interrupted.
"""

import argparse
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from quire_front import __version__

COMMANDS = {
    "serve": "Run the MCP server on stdio.",
    "convert": "Convert files or folders to Markdown or JSON.",
    "search": "Search a file or a folder, and print cited passages.",
    "view": "Draw a PDF page, optionally with its elements and reading order.",
    "ocr": "Write a searchable copy of a scanned PDF.",
    "config": "Print a ready entry for an MCP client.",
    "doctor": "Check the installation, and give a remedy for each failure.",
    "cache": "Show, prune or clear the cache, or rotate its cursor key.",
}
_READING_COMMANDS = ("convert", "search", "view", "ocr")
EXIT_ERROR, EXIT_PARTIAL, EXIT_INTERRUPTED = 1, 2, 130
# Pages and cells are many and hold no cycles. The default of 700 walks them again and again.
_ALLOCATIONS_PER_COLLECTION = 50_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_ERROR, f"{self.prog}: {message}. See --help.\n")


def quire() -> NoReturn:
    parser = _Parser(
        prog="quire",
        description="Find, read, check and write documents, with citations that hold.",
        epilog="\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    command = parser.parse_args(sys.argv[1:2]).command
    if sys.platform == "linux" and command in _READING_COMMANDS:
        from quire_limits.parent_process import start_early

        start_early("pdf.reader")
    _run(f"quire {command}", command, sys.argv[2:])


def quire_mcp() -> NoReturn:
    _serve_as("quire-mcp")


def pdf_decompiler_mcp() -> NoReturn:
    _serve_as("pdf-decompiler-mcp")


def mcp_doc_processor() -> NoReturn:
    _serve_as("mcp-doc-processor")


def _serve_as(edition: str) -> NoReturn:
    if sys.argv[1:2] == ["doctor"]:
        _run(f"{edition} doctor", "doctor", sys.argv[2:], edition=edition)
    _run(edition, "serve", sys.argv[1:], edition=edition)


def _run(program: str, command: str, words: Sequence[str], **defaults: str) -> NoReturn:
    gc.disable()  # Imports make no garbage, and collecting during them costs a tenth of start-up.
    from quire_limits.settings_input import load_settings
    from quire_services.failures import as_quire_error

    module = import_module(f"quire_front.cli.{command}")
    parser = _Parser(prog=program, description=COMMANDS[command], allow_abbrev=False)
    module.add_arguments(parser)
    parser.set_defaults(**defaults)
    arguments = parser.parse_args(words)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    gc.enable()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would use its ANSI code page in a pipe.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        settings = load_settings(os.environ, arguments)
        logging.basicConfig(format="%(name)s: %(message)s")
        logging.getLogger("quire").setLevel(logging.DEBUG if settings.debug else logging.INFO)
        sys.exit(module.run(arguments, settings))
    except BrokenPipeError:
        os._exit(EXIT_ERROR)  # The reader left, as `head` does; flushing would only fail again.
    except Exception as error:
        sys.exit(f"{program}: {as_quire_error(error).line}")
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
