"""`quire view FILE --page N [--boxes]`."""

import hashlib
import os
import zlib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from quire_front.cli.access import allowing
from quire_front.stopping import run_until_stopped
from quire_limits.files import create_atomically, write_atomically
from quire_limits.paths import real_path
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags
from quire_model.elements import Block, Element, Link, type_of
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.formats import PDF
from quire_model.jobs import Outline, Picture, RenderPage
from quire_model.parts import Part
from quire_services.runtime import running_services

_SIZES = range(64, 4097)
_PNG_END_BYTES = 12


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--page", type=int, default=1, metavar="N")
    parser.add_argument("--boxes", action="store_true", help="Draw elements and reading order.")
    parser.add_argument("--out", type=Path, metavar="PNG", help="By default <stem>-p<N>.png, here.")
    parser.add_argument("--size", type=int, default=1400, help="Pixels on the longer side.")
    parser.add_argument("--password")
    parser.add_argument("--overwrite", action="store_true", help="Replace any file of that name.")
    add_flags(parser, only=("effort", "ocr_policy", "ocr_language", "allow_unc", "debug"))


def run(arguments: Namespace, settings: Settings) -> int:
    out = arguments.out or Path(f"{arguments.file.stem}-p{arguments.page}.png")
    if out.suffix.lower() != ".png":
        raise invalid_arguments("--out must name a .png file")
    if arguments.size not in _SIZES:
        raise invalid_arguments(f"--size must be from {_SIZES[0]} to {_SIZES[-1]}")
    settings = allowing(settings, arguments.file).replace(cache_mode="none")
    source = real_path(arguments.file)
    picture = _stamped(run_until_stopped(_draw(arguments, settings)).data, source)
    if arguments.overwrite or _was_drawn_from(source, out):
        write_atomically(out, picture)
    elif not create_atomically(out, picture):
        raise QuireError(
            Code.OUTPUT_EXISTS,
            f"{out} was edited or not drawn from this file. Choose another --out, or pass "
            "--overwrite.",
        )
    print(out)
    return 0


def _stamped(png: bytes, source: Path) -> bytes:
    """Add a text chunk with a hash of the picture and its source's path, to know it again by."""
    text = b"Quire\0" + hashlib.sha256(os.fsencode(source) + png).hexdigest().encode()
    chunk = len(text).to_bytes(4) + b"tEXt" + text + zlib.crc32(b"tEXt" + text).to_bytes(4)
    return png[:-_PNG_END_BYTES] + chunk + png[-_PNG_END_BYTES:]


def _was_drawn_from(source: Path, out: Path) -> bool:
    if not out.is_file():
        return False
    png, stamp_bytes = out.read_bytes(), len(_stamped(b"", source))
    return png == _stamped(png[: -_PNG_END_BYTES - stamp_bytes] + png[-_PNG_END_BYTES:], source)


async def _draw(arguments: Namespace, settings: Settings) -> Picture:
    async with running_services(settings) as services:
        source = await services.library.locate(real_path(arguments.file))
        async with services.library.open(source, arguments.password, format=PDF) as document:
            outlines: tuple[Outline, ...] = ()
            if arguments.boxes:
                (page,) = await document.read([arguments.page])
                if page.failure:
                    raise page.failure
                outlines = tuple(_outlines(page))
            job = RenderPage(page=arguments.page, max_dimension=arguments.size, outlines=outlines)
            return await document.render(job)


def _outlines(page: Part) -> Iterator[Outline]:
    """Number the body as anchors do, and name what is left out of it."""
    number = 0
    for element in page.elements:
        number += element.layer == "body"
        if element.box and not isinstance(element, Link):
            kind = _kind_of(element)
            label = f"{number} {kind}" if element.layer == "body" else kind
            yield Outline(box=element.box, label=label, kind=kind)


def _kind_of(element: Element) -> str:
    if element.layer != "body":
        return element.layer
    return element.role if isinstance(element, Block) else type_of(element)
