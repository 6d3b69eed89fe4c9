"""A hash of everything but the file that decides what extraction gives.

Nothing is listed by name, so nothing can be forgotten: it takes in the source of every Quire
package, since a revision number is only as good as the memory to raise it, and the version of
every installed distribution.
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from quire_limits.worker_environment import tesseract_program


def fingerprint(*settings: object) -> str:
    """Hash the installed software with `settings`. The first call blocks for some milliseconds."""
    return _hash([dependency_fingerprint(), _source_fingerprint(), *settings])


@cache
def dependency_fingerprint() -> str:
    # A distribution's folder has its version in its name, which spares reading its metadata.
    distributions = {path.name for path in _on_import_path("*.*-info")}
    tesseract = {(file.name, file.stat().st_size) for file in _tesseract_files() if file.is_file()}
    return _hash([sys.hexversion, sorted(distributions), sorted(tesseract)])


@cache
def _source_fingerprint() -> str:
    packages = {it.parent.name: it.parent for it in _on_import_path("quire_*/__init__.py")}
    digest = hashlib.sha256()
    for name, package in sorted(packages.items()):
        for folder, folders, files in os.walk(package):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for file in sorted(files):
                with suppress(OSError):  # Such as an editor's lock, which is a link to nothing.
                    content = Path(folder, file).read_bytes()
                    digest.update(msgspec.msgpack.encode((name, os.fsencode(file), content)))
    return digest.hexdigest()


def _on_import_path(pattern: str) -> Iterator[Path]:
    """Yield the matches, with those that an import would prefer last."""
    for entry in reversed(sys.path):
        with suppress(OSError):
            yield from Path(entry).glob(pattern)


def _tesseract_files() -> Iterator[Path]:
    """Yield the program and its languages, where its installers put them."""
    if found := tesseract_program():
        program = Path(found)
        yield program
        yield from program.parent.glob("tessdata/*.traineddata")
        yield from program.parent.parent.glob("share/tess*/**/*.traineddata")
        if folder := os.environ.get("TESSDATA_PREFIX"):
            yield from Path(folder).glob("*.traineddata")


def _hash(values: list[object]) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values)).hexdigest()
