"""The project as pyproject.toml describes it, and the programs that build it."""

import os
import shutil
import subprocess
from pathlib import Path

import msgspec

ROOT = Path(__file__).parent.parent


class ReleaseError(Exception):
    """What is wrong with the release, in words for whoever makes it."""


class Project(msgspec.Struct, frozen=True, rename="kebab"):
    name: str
    version: str
    description: str
    license: str
    requires_python: str
    keywords: list[str]


def read_project() -> Project:
    return msgspec.convert(msgspec.toml.decode(read_text("pyproject.toml"))["project"], Project)


def read_text(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8")


def run(program: str, *arguments: str | Path, stdin: str = "", **variables: str) -> str:
    """Run a program in the checkout, and return its output."""
    # `uv run` names itself in UV, which matters where the Makefile installed it off the PATH.
    found = shutil.which(os.environ.get("UV", "uv") if program == "uv" else program)
    if found is None:
        raise ReleaseError(f"{program} is needed, and is not on the PATH.")
    done = subprocess.run(
        [found, *arguments],
        cwd=ROOT,
        env=os.environ | variables,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        command = " ".join(map(str, (program, *arguments)))
        raise ReleaseError(f"`{command}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout
