"""`quire convert PATH... [--out DIR]`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import BinaryIO

from quire_front.cli.access import allowing
from quire_front.cli.main import EXIT_ERROR, EXIT_PARTIAL
from quire_front.cli.progress import ProgressBar
from quire_front.stopping import run_until_stopped
from quire_limits.paths import real_path
from quire_limits.scopes import is_glob
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_services.conversion.batch import Batch, BatchReport, Converter
from quire_services.conversion.document import ConvertRequest, Outcome, convert_document
from quire_services.conversion.plan import assign_outputs, find_sources
from quire_services.documents import Source
from quire_services.runtime import Services, running_services

_FLAGS = ("effort", "ocr_policy", "ocr_language", "workers", "deny_roots", "allow_unc", "debug")
_MAX_REMARKS = 20
_NO_DOCUMENTS = "Found no document to convert. A text file is converted only if it is named itself."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="Files, folders or globs.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="Else one file goes to stdout.")
    parser.add_argument("--format", choices=("md", "json"), default="md")
    parser.add_argument("--password", help="For encrypted PDFs.")
    parser.add_argument(
        "--overwrite", action="store_true", help="Convert again, and replace edited outputs too."
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    add_flags(parser, only=_FLAGS)


def run(arguments: Namespace, settings: Settings) -> int:
    first, *others = arguments.paths
    if arguments.out is None and (others or Path(first).is_dir() or is_glob(first)):
        raise invalid_arguments("Several files need --out DIR")
    settings = allowing(settings, *arguments.paths).replace(cache_mode="none")
    report = run_until_stopped(_convert(arguments, settings))
    _print(report, with_totals=arguments.out is not None)
    if not report.failures and not report.skipped:
        return 0
    return EXIT_PARTIAL if report.converted or report.up_to_date else EXIT_ERROR


async def _convert(arguments: Namespace, settings: Settings) -> BatchReport:
    request = ConvertRequest(arguments.format, arguments.password)
    async with running_services(settings) as services:
        with ProgressBar(shown=arguments.out is not None or not sys.stdout.isatty()) as bar:
            async with _converter(services, request, arguments.scheduler, bar) as (convert, width):
                if arguments.out is None:
                    return await _to_stdout(services, arguments.paths[0], convert)
                listing = find_sources(services.policy, arguments.paths)
                batch = Batch(
                    services.library, convert, request, arguments.out, arguments.overwrite
                )
                batch.report.record_listing(listing)
                if not listing.sources:
                    _print(batch.report, with_totals=False)
                    raise QuireError(Code.SOURCE_NOT_FOUND, _NO_DOCUMENTS)
                tasks = assign_outputs(
                    listing.sources, arguments.out, f".{request.format}", batch.journal.latest
                )
                bar.count_files(len(tasks))
                await batch.run(tasks, width, bar.finish_file)
                return batch.report


@asynccontextmanager
async def _converter(
    services: Services, request: ConvertRequest, scheduler: str | None, bar: ProgressBar
) -> AsyncIterator[tuple[Converter, int]]:
    if scheduler:
        from quire_services.conversion.cluster import cluster_converter

        async with cluster_converter(scheduler, services.settings, request) as remote:
            yield remote
        return

    async def convert(source: Source, target: BinaryIO) -> Outcome:
        return await convert_document(services.library, source, request, target, bar.count_pages)

    services.pool.warm_up()
    # One more than the workers, so that none waits while a file is hashed or written.
    yield convert, services.pool.capacity + 1


async def _to_stdout(services: Services, path: str, convert: Converter) -> BatchReport:
    report = BatchReport()
    report.record(
        path, await convert(await services.library.locate(real_path(path)), sys.stdout.buffer)
    )
    sys.stdout.flush()
    return report


def _print(report: BatchReport, *, with_totals: bool) -> None:
    remarks = sorted(report.remarks)
    lines = [f"note: {name}: {message}" for name, message in remarks[:_MAX_REMARKS]]
    if len(remarks) > _MAX_REMARKS:
        lines.append(f"{len(remarks) - _MAX_REMARKS} more notes; --format json holds them all.")
    lines += [f"note: {name}: {message}" for name, message in sorted(report.displaced)]
    lines += [f"left out: {name}: {reason}" for name, reason in sorted(report.left_out)]
    lines += [f"skipped: {name}: {reason}" for name, reason in sorted(report.skipped)]
    lines += [f"failed: {name}: {message}" for name, message in sorted(report.failures)]
    if with_totals:
        totals = {
            "converted": report.converted,
            "up to date": report.up_to_date,
            "with failures": len(report.failures),
            "skipped": len(report.skipped),
            "of other types left alone": report.passed_over,
        }
        lines.append(", ".join(f"{count} {label}" for label, count in totals.items() if count))
    sys.stderr.writelines(f"{line}\n" for line in lines)
