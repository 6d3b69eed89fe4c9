"""What uv.lock installs, and whether it can do so anywhere."""

import sys
import tempfile
from collections.abc import Iterator
from urllib.parse import urlsplit

import msgspec

from release.project import ReleaseError, read_text, run

_PUBLIC_HOSTS = ("pypi.org", "files.pythonhosted.org")
_PLATFORMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
PYTHONS = ("3.11", "3.12", "3.13", "3.14")  # All that `requires-python` admits.
_OLDEST_MACOS = "15.0"  # The locked OpenCV and pikepdf have no wheels for 14.


class Reference(msgspec.Struct, frozen=True):
    name: str
    version: str | None = None  # Given only where the lock holds several.


class Download(msgspec.Struct, frozen=True):
    url: str = ""
    hash: str = ""


class Package(msgspec.Struct, frozen=True, rename="kebab"):
    name: str
    version: str
    source: dict[str, str]
    dependencies: list[Reference] = []
    optional_dependencies: dict[str, list[Reference]] = {}
    sdist: Download | None = None
    wheels: list[Download] = []


def read_lock() -> list[Package]:
    return msgspec.convert(msgspec.toml.decode(read_text("uv.lock"))["package"], list[Package])


def export_requirements() -> str:
    """Return the pins of every dependency on every platform, with the extras, without dev tools."""
    options = "--locked --all-extras --no-dev --no-emit-project --no-hashes --no-annotate"
    return run("uv", "export", "--no-header", *options.split())


def shipped_packages(lock: list[Package], requirements: str) -> list[Package]:
    pins = {line.partition(";")[0].strip() for line in requirements.splitlines()}
    return [package for package in lock if f"{package.name}=={package.version}" in pins]


def private_sources(lock: list[Package]) -> Iterator[str]:
    """Name the packages that the public could not fetch, but not where from: that may be secret."""
    for package in lock:
        if package.source == {"editable": "."}:
            continue
        downloads = filter(None, (package.sdist, *package.wheels))
        places = [*package.source.values(), *(download.url for download in downloads)]
        if any(urlsplit(place).netloc not in _PUBLIC_HOSTS for place in places):
            yield package.name


def check_lock(lock: list[Package], requirements: str) -> None:
    """Require public sources, and a wheel of everything for every platform."""
    if private := ", ".join(private_sources(lock)):
        raise ReleaseError(f"uv.lock does not take these from PyPI: {private}. Lock them again.")
    with tempfile.TemporaryDirectory() as empty:
        for platform in _PLATFORMS:
            for python in PYTHONS:
                run(
                    *("uv", "pip", "install", "--dry-run", "--only-binary", ":all:", "-r", "-"),
                    *("--python", sys.executable, "--target", empty),
                    *("--python-platform", platform, "--python-version", python),
                    stdin=requirements,
                    MACOSX_DEPLOYMENT_TARGET=_OLDEST_MACOS,
                )
