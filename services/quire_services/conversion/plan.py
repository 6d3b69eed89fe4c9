"""Which output each source gets. No two sources share a name, and no source is an output."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

import msgspec

from quire_limits.path_rules import folded
from quire_limits.paths import PathPolicy, real_path
from quire_limits.scopes import folder_of_glob, is_glob, scope_of
from quire_limits.walk import HIDDEN, LeftOut, walk
from quire_model.formats import format_of, is_already_text
from quire_services.conversion.journal import JournalLine, sha256_of


class Found(msgspec.Struct, frozen=True):
    path: Path
    name: str  # Below the folder that was named, with forward slashes; or the file's own name.


class Task(msgspec.Struct, frozen=True):
    found: Found
    output: str  # Below the output folder.
    origin: str  # As the journal has it.
    displaced_from: str | None  # The output's usual name, if another source has that.


class Listing(msgspec.Struct):
    sources: list[Found]
    left_out: list[LeftOut]
    other_types: int


def find_sources(policy: PathPolicy, paths: Iterable[str]) -> Listing:
    named = {real_path(path): Path(path) for path in paths}
    found: dict[Path, Found] = {}
    left_out: dict[LeftOut, Path] = {}
    other_types = 0
    items: Iterable[Path | LeftOut]
    for real, path in named.items():
        if is_glob(str(path)):  # Windows' shells leave these to the program.
            scope = scope_of(policy, str(real))
            real, path = scope.roots[0], Path(folder_of_glob(str(path)) or ".")
            items = (item for _, item in scope.walk(policy))
        elif real.is_dir():
            items = walk(policy, policy.resolve(real), list(named))
        else:
            found.setdefault(real, Found(path, path.name))
            continue
        for item in items:
            file = item if isinstance(item, Path) else item.path
            below = file.relative_to(real)
            if isinstance(item, LeftOut):
                left_out[item] = path / below
            elif is_already_text(file) or not format_of(file.name):
                other_types += 1  # Text needs no conversion, and is often earlier output.
            elif file.name.startswith("."):
                left_out[LeftOut(file, HIDDEN, is_expected=True)] = path / below
            else:
                found.setdefault(file, Found(path / below, below.as_posix()))
    unnamed = [
        LeftOut(shown, it.reason, it.is_expected or is_already_text(it.path))
        for it, shown in left_out.items()
        if it.path not in found and (shown not in named.values() or it.path in named)
    ]
    return Listing(list(found.values()), unnamed, other_types)


def assign_outputs(
    sources: list[Found], out: Path, suffix: str, earlier: Iterable[JournalLine]
) -> list[Task]:
    """Give each source the first of its names that no other has, in this run or an earlier one."""
    real_out = real_path(out)
    reals = [real_path(found.path) for found in sources]
    taken = {
        folded(r.relative_to(real_out).as_posix()) for r in reals if r.is_relative_to(real_out)
    }
    owners = {folded(entry.output): entry for entry in earlier}
    tasks = []
    for found, real in zip(sources, reals, strict=True):
        refused = []
        for output in _names_for(PurePosixPath(found.name), suffix):
            owner = owners.get(folded(output))
            if folded(output) not in taken and (
                owner is None or _is_source_of(owner, found.name, real, real_out)
            ):
                break
            refused.append(output)
        taken.add(folded(output))
        displaced_from = refused[0] if refused and owner is None else None
        tasks.append(Task(found, output, _origin(real, real_out), displaced_from))
    return tasks


def _is_source_of(entry: JournalLine, name: str, real: Path, real_out: Path) -> bool:
    if entry.origin is None:  # All that version 1 tells. The batch asks for proof.
        return entry.source == name
    if entry.origin == _origin(real, real_out):
        return True
    with suppress(OSError):
        earlier = real_path(real_out / entry.origin)
        if earlier.exists():
            return earlier.samefile(real)
        return sha256_of(real) == entry.source_sha256  # It was moved.
    return False


def _origin(real: Path, real_out: Path) -> str:
    """Relative, so that sources and outputs can move together."""
    try:
        return Path(os.path.relpath(real, real_out)).as_posix()
    except ValueError:  # They are on two drives.
        return real.as_posix()


def _names_for(name: PurePosixPath, suffix: str) -> Iterator[str]:
    yield f"{name.parent / name.stem}{suffix}"
    yield f"{name}{suffix}"
    yield from (f"{name}-{number}{suffix}" for number in count(2))
