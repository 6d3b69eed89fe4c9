"""Which documents a search covers now. The index knows contents; only this knows their paths."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from quire_limits.paths import PathPolicy
from quire_limits.walk import LeftOut, walk
from quire_model.errors import Code, QuireError
from quire_model.formats import Format, format_of, require_format
from quire_services.documents.sources import FileVersion, LocalSources


class File(msgspec.Struct, frozen=True):
    path: Path
    format: Format
    sha256: str
    version: FileVersion
    settled: bool  # Whether `version` can stand for the hash.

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

    @property
    def documents(self) -> list[File]:
        return [files[0] for files in self.copies.values()]

    def add(self, file: File, name: str) -> None:
        self.copies.setdefault(file.key, []).append(file)
        self.names.setdefault(file.key, name)


class FileLister:
    """Lists and hashes files under the path policy. It blocks."""

    def __init__(self, policy: PathPolicy, max_bytes: int) -> None:
        self._policy = policy
        # Not the library's: these also take the cache's word, which that one checks before a read.
        self.sources = LocalSources(policy, max_bytes)

    def roots_of(self, spelled: str | None) -> Sequence[Path]:
        if spelled:
            return [self._policy.resolve(spelled)]
        if not self._policy.roots:
            raise QuireError(
                Code.PATH_DENIED,
                "There is no folder to search. Pass `path`, or start the server with "
                "--allow-root FOLDER.",
            )
        return [root for root in self._policy.roots if self._policy.allows(root)]

    def list_files(self, roots: Sequence[Path], must_stop: Callable[[], bool]) -> Listing:
        listing = Listing(is_one_file=len(roots) == 1 and not roots[0].is_dir())
        if listing.is_one_file:
            file = File(roots[0], require_format(roots[0]), *self.sources.identify(roots[0]))
            listing.add(file, "")
        else:
            for root, found in self._walk(roots):
                if must_stop():
                    return listing
                if isinstance(found, Path):
                    self._visit(listing, root, found)
                elif found.is_expected:
                    listing.left_out.append(found)
                else:
                    listing.refused[found.path] = QuireError(Code.PATH_DENIED, found.reason)
        listing.finished = True
        return listing

    def _walk(self, roots: Sequence[Path]) -> Iterator[tuple[Path, Path | LeftOut]]:
        seen: set[Path | LeftOut] = set()  # One root may lie in another.
        for root in roots:
            for found in walk(self._policy, root, roots) if root.is_dir() else [root]:
                if found not in seen:
                    seen.add(found)
                    yield root, found

    def _visit(self, listing: Listing, root: Path, path: Path) -> None:
        if format_of(path) is None and path != root:
            listing.other_types[path.suffix.lower()] += not path.name.startswith(".")
            return
        try:
            # Every tool takes a link for what its target is.
            real = self._policy.resolve(path) if path == root or path.is_symlink() else path
            file = File(path, require_format(real), *self.sources.identify(path))
        except QuireError as error:
            listing.refused[path] = error
        except OSError as error:
            listing.refused[path] = QuireError(
                Code.PATH_DENIED, f"It cannot be read: {error.strerror}."
            )
        else:
            listing.add(file, str(path)[len(str(root)) :])
