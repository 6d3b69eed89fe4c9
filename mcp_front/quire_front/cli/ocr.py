"""`quire ocr IN OUT`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from quire_front.cli.access import allowing
from quire_front.stopping import run_until_stopped
from quire_limits.files import create_atomically, write_atomically
from quire_limits.paths import real_path
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags
from quire_model.errors import Code, QuireError
from quire_model.formats import PDF
from quire_model.jobs import MakeSearchable, SearchablePdf
from quire_services.runtime import running_services


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN")
    parser.add_argument("output", type=Path, metavar="OUT")
    parser.add_argument("--password")
    parser.add_argument("--overwrite", action="store_true", help="Replace OUT if it exists.")
    add_flags(parser, only=("ocr_language", "allow_unc", "debug"))


def run(arguments: Namespace, settings: Settings) -> int:
    taken = QuireError(
        Code.OUTPUT_EXISTS, f"{arguments.output} exists. Choose another name, or pass --overwrite."
    )
    if arguments.output.exists() and not arguments.overwrite:
        raise taken
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    settings = allowing(settings, arguments.input).replace(cache_mode="none")
    result = run_until_stopped(_recognise(arguments, settings))
    if arguments.overwrite:
        write_atomically(arguments.output, result.data)
    elif not create_atomically(arguments.output, result.data):
        raise taken
    print(f"{arguments.output}: {len(result.recognised_pages)} page(s) gained a text layer.")
    return 0


async def _recognise(arguments: Namespace, settings: Settings) -> SearchablePdf:
    async with running_services(settings) as services:
        source = await services.library.locate(real_path(arguments.input))
        async with services.library.open(source, arguments.password, format=PDF) as document:
            # One job covers the whole file, so it gets every page's deadline and one to save in.
            seconds = (document.info.part_count + 1) * settings.slow_page_timeout_ms / 1000
            job = MakeSearchable(language=settings.ocr_language)
            subject = await document.stored.subject()
            return await services.pool.run(job, SearchablePdf, subject, step_seconds=seconds)
