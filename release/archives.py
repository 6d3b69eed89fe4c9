"""The wheel and the sdist, and what an archive must and must not hold."""

import hashlib
import tarfile
import zipfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from release.project import ROOT, ReleaseError, run

_DOCUMENT_SUFFIXES = (".pdf", ".docx", ".xlsx", ".xls")
_LITTER = frozenset((".env", ".git", ".venv", "__pycache__", "node_modules"))


def build_distributions(folder: Path) -> tuple[Path, Path]:
    """Return the wheel and the sdist. The wheel is built from the sdist, which proves that too."""
    run("uv", "build", "--out-dir", folder, "--no-create-gitignore")
    (wheel,), (sdist,) = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return wheel, sdist


def package_files() -> list[PurePosixPath]:
    """Return the files of the packages, as paths in the checkout."""
    files = (path.relative_to(ROOT) for path in ROOT.glob("*/quire_*/**/*") if path.is_file())
    return sorted(PurePosixPath(*path.parts) for path in files if _LITTER.isdisjoint(path.parts))


def inspect(archive: Path, required: Iterable[str], *, with_tests: bool = False) -> None:
    if found := list(faults(_names_in(archive), required, with_tests=with_tests)):
        raise ReleaseError(f"{archive.name} {'; '.join(found)}.")


def faults(names: Collection[str], required: Iterable[str], *, with_tests: bool) -> Iterator[str]:
    unwanted = _LITTER if with_tests else _LITTER | {"tests"}
    for name in names:
        if name.lower().endswith(_DOCUMENT_SUFFIXES) or not unwanted.isdisjoint(name.split("/")):
            yield f"must not hold {name}"
    yield from (f"lacks {name}" for name in required if name not in names)


def checksums(files: Iterable[Path]) -> str:
    """Return the lines that `sha256sum --check` reads."""
    return "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in sorted(files)
    )


def _names_in(archive: Path) -> list[str]:
    if archive.name.endswith(".tar.gz"):
        with tarfile.open(archive) as sdist:
            return [name.partition("/")[2] for name in sdist.getnames()]
    with zipfile.ZipFile(archive) as zipped:
        return zipped.namelist()
