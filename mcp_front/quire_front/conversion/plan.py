"""Which output each source gets. No two sources share a name, and no source is an output."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path, PurePosixPath

import msgspec

from quire_limits.paths import PathPolicy, real_path
from quire_model.formats import format_of

# In a folder these are left alone: they need no conversion, and are often earlier output.
_ALREADY_TEXT = (".md", ".markdown", ".txt")


class Found(msgspec.Struct, frozen=True):
    path: Path
    name: str  # Below the folder that was named, with forward slashes; or the file's own name.


class Task(msgspec.Struct, frozen=True):
    found: Found
    output: str  # Below the output folder.


def find_sources(policy: PathPolicy, paths: Iterable[str]) -> tuple[list[Found], int]:
    """Return the documents, and how many other files the folders held."""
    found: dict[Path, Found] = {}
    passed_over = 0
    for path in map(Path, paths):
        if not path.is_dir():
            found.setdefault(real_path(path), Found(path, path.name))
            continue
        folder = policy.resolve(real_path(path))
        for file in policy.files_under(folder):
            is_lock_or_hidden = file.name.startswith(("~$", "."))
            if (
                is_lock_or_hidden
                or file.suffix.lower() in _ALREADY_TEXT
                or not format_of(file.name)
            ):
                passed_over += 1
            else:
                below = file.relative_to(folder)
                found.setdefault(file, Found(path / below, below.as_posix()))
    return list(found.values()), passed_over


def assign_outputs(
    sources: list[Found], out: Path, suffix: str, earlier: Mapping[str, str]
) -> list[Task]:
    """`earlier` maps outputs to their sources' names, so that no output changes hands."""
    real_out = real_path(out)
    reals = (real_path(found.path) for found in sources)
    # Without case, as on Windows and macOS.
    taken = {
        r.relative_to(real_out).as_posix().lower() for r in reals if r.is_relative_to(real_out)
    }
    owners = {output.lower(): name for output, name in earlier.items()}
    tasks = []
    for found in sources:
        output = next(
            name
            for name in _names_for(PurePosixPath(found.name), suffix)
            if name.lower() not in taken and owners.get(name.lower(), found.name) == found.name
        )
        taken.add(output.lower())
        tasks.append(Task(found, output))
    return tasks


def _names_for(name: PurePosixPath, suffix: str) -> Iterator[str]:
    yield f"{name.parent / name.stem}{suffix}"
    yield f"{name}{suffix}"
    yield from (f"{name}-{number}{suffix}" for number in count(2))
