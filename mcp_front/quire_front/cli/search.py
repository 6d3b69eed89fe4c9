"""`quire search PATH QUERY`: what `search-docs` answers, once all is indexed."""

import argparse
import sys
from pathlib import Path
from typing import get_args

from quire_front.cli.access import allowing
from quire_front.cli.main import EXIT_PARTIAL
from quire_front.searching.reply import search_text
from quire_front.stopping import run_until_stopped
from quire_limits.paths import PathPolicy, real_path
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags
from quire_model.errors import invalid_arguments
from quire_model.formats import format_of
from quire_services.runtime import running_services
from quire_services.search.folder.request import SearchRequest
from quire_services.search.folder.service import SearchService
from quire_services.search.semantic.model import Strategy

BYTES_PER_HIT = 1200
_PATIENCE_SECONDS = 365 * 86_400
_FLAGS = (
    "deny_roots",
    "allow_unc",
    "ocr_policy",
    "ocr_language",
    "workers",
    "cache_mode",
    "cache_dir",
    "debug",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, a folder or a quoted glob")
    parser.add_argument(
        "query", metavar="QUERY", nargs="+", help='a question, keywords or a "phrase"'
    )
    parser.add_argument("--limit", type=int, default=5, help="how many hits to print (default: 5)")
    parser.add_argument(
        "--strategy", choices=get_args(Strategy), help="hybrid needs semantic search"
    )
    add_flags(parser, only=_FLAGS)


def run(arguments: argparse.Namespace, settings: Settings) -> int:
    if arguments.limit < 1:
        raise invalid_arguments("--limit must be 1 or more")
    word, *rest = arguments.query
    if rest and Path(arguments.path).is_file() and format_of(word) and Path(word).is_file():
        raise invalid_arguments(
            f"{word} would be taken for a word of the query. To search several files, give their "
            'folder or a glob in quotes, such as "*.pdf"'
        )
    request = SearchRequest(
        query=" ".join(arguments.query),
        path=str(real_path(arguments.path)),
        count=arguments.limit,
        strategy=arguments.strategy,
        seconds=_PATIENCE_SECONDS,
        patient=True,
    )
    return run_until_stopped(_search(request, allowing(settings, arguments.path)))


async def _search(request: SearchRequest, settings: Settings) -> int:
    # Only for the names in the reply, which start where the user is.
    naming = PathPolicy(settings.allow_roots, allow_unc=settings.allow_unc, project_root=".")
    async with running_services(settings) as services:
        try:
            answer = await services.shared(SearchService).search(request, _show_progress)
        finally:
            await _show_progress(0, None, "")
        print(
            search_text(
                answer,
                naming,
                settings,
                max_bytes=max(settings.search_max_bytes, request.count * BYTES_PER_HIT),
                more=lambda _: "For more, raise --limit.",
            ),
            flush=True,
        )
    return EXIT_PARTIAL if answer.report.skipped or answer.found.failed else 0


async def _show_progress(done: float, total: float | None, message: str | None) -> None:
    if sys.stderr.isatty():
        print(f"\r{message:40}\r", end="", file=sys.stderr, flush=True)
