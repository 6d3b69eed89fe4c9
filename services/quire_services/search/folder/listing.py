"""Which documents a search covers now. The index knows contents; only this knows their paths."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path, PurePath

import msgspec
from msgspec.structs import replace

from quire_limits.paths import PathPolicy, real_path
from quire_limits.scopes import Scope
from quire_limits.walk import LeftOut
from quire_model.anchors import attachment_path, split_attachment
from quire_model.errors import Code, QuireError
from quire_model.formats import Format, format_named, format_of, require_format
from quire_model.parts import MAX_ATTACHMENT_DEPTH
from quire_services.documents.library import too_deep
from quire_services.documents.sources import FileVersion, LocalSources, Source
from quire_services.search.shard import Coverage


class File(msgspec.Struct, frozen=True):
    path: Path
    format: Format
    sha256: str
    version: FileVersion
    settled: bool  # Whether `version` can stand for the hash.
    real: Path | None = None  # None for an attachment.

    @property
    def turn(self) -> tuple[bool, int]:
        """Small files are read first, and pictures last."""
        return self.format.is_picture, self.version.size

    @property
    def key(self) -> str:
        return f"{self.sha256}.{self.format.name}"


class Listing(msgspec.Struct):
    is_one_file: bool = False
    copies: dict[str, list[File]] = {}  # The files that hold each document, by its key.
    refused: dict[Path, QuireError] = {}
    left_out: list[LeftOut] = []  # As expected: what is hidden or excluded.
    other_types: Counter[str] = msgspec.field(default_factory=Counter)
    names: dict[str, str] = {}  # Each document's first path below its root, by its key.
    finished: bool = False
    _unpacked: set[Path] = set()  # The files whose attachments are listed.

    @property
    def documents(self) -> list[File]:
        return [files[0] for files in self.copies.values()]

    def add(self, file: File, name: str) -> None:
        self.copies.setdefault(file.key, []).append(file)
        self.names.setdefault(file.key, name)

    def add_attachments(self, coverage: Mapping[str, Coverage]) -> bool:
        """List the attachments that indexing has found, and tell whether any are new."""
        found = [
            (file, self.names[key], coverage[key].attachments)
            for key, files in self.copies.items()
            if key in coverage and coverage[key].attachments
            for file in files
            if file.path not in self._unpacked
        ]
        for file, name, attachments in found:
            self._unpacked.add(file.path)
            outer, depth = split_attachment(str(file.path))
            for number, it in enumerate(attachments, 1):
                path = Path(attachment_path(str(real_path(outer)), (*depth, number)))
                if len(depth) == MAX_ATTACHMENT_DEPTH:
                    self.refused[path] = too_deep()
                elif it.format:
                    version = replace(file.version, size=it.byte_count)
                    attached = File(path, format_named(it.format), it.sha256, version, False)
                    self.add(attached, f"{name}/{it.name}")
                else:
                    self.other_types[PurePath(it.name).suffix.lower()] += 1
        return bool(found)


def listing_of_attachment(source: Source) -> Listing:
    version = FileVersion(0, 0, source.size, 0, 0)  # It has only a size of its own.
    listing = Listing(is_one_file=True, finished=True)
    listing.add(File(Path(source.spelled), source.format, source.sha256, version, False), "")
    return listing


class FileLister:
    """Lists and hashes files under the path policy. It blocks."""

    def __init__(self, policy: PathPolicy, max_bytes: int) -> None:
        self._policy = policy
        # Not the library's: these also take the cache's word for a file that has not changed.
        self.sources = LocalSources(policy, max_bytes)

    def list_files(
        self, scope: Scope, must_stop: Callable[[], bool], picture_seconds: float
    ) -> Listing:
        """Pictures are hashed last, and only for so long: a folder may hold gigabytes of them."""
        listing = Listing(is_one_file=scope.is_one_file)
        pictures = []
        if listing.is_one_file:
            listing.add(self._file(scope.roots[0], scope.roots[0]), "")
        else:
            for root, found in scope.walk(self._policy):
                if must_stop():
                    return listing
                if isinstance(found, Path) and (row := format_of(found)) and row.is_picture:
                    pictures.append((root, found))
                elif isinstance(found, Path):
                    self._visit(listing, root, found)
                elif found.is_expected:
                    listing.left_out.append(found)
                else:
                    listing.refused[found.path] = QuireError(Code.PATH_DENIED, found.reason)
        deadline = time.monotonic() + picture_seconds
        for root, found in pictures:
            if must_stop() or time.monotonic() > deadline:
                return listing
            self._visit(listing, root, found)
        listing.finished = True
        return listing

    def _file(self, path: Path, real: Path) -> File:
        named = require_format(real)
        (sha256, held), version, settled = self.sources.identify(path)
        return File(path, held or named, sha256, version, settled, real)

    def _visit(self, listing: Listing, root: Path, path: Path) -> None:
        if format_of(path) is None and path != root:
            listing.other_types[path.suffix.lower()] += not path.name.startswith(".")
            return
        try:
            # Every tool takes a link for what its target is.
            real = self._policy.resolve(path) if path == root or path.is_symlink() else path
            file = self._file(path, real)
        except QuireError as error:
            listing.refused[path] = error
        except OSError as error:
            listing.refused[path] = QuireError(
                Code.PATH_DENIED, f"It cannot be read: {error.strerror}."
            )
        else:
            listing.add(file, str(path)[len(str(root)) :])
