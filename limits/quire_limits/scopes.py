"""The files that an argument means: all of the roots, a file, a folder or a glob."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from quire_limits.path_rules import folded
from quire_limits.paths import PathPolicy, real_path
from quire_limits.walk import LeftOut, walk
from quire_model.errors import Code, QuireError

MAX_GLOB_CHARS = 500
MAX_ALTERNATIVES = 64
_WILDCARD = re.compile(r"[*?]|\{[^{}]*,")
_CHOICE = re.compile(r"\{([^{}]*)\}")


class Scope(msgspec.Struct, frozen=True):
    roots: tuple[Path, ...]
    globs: tuple[tuple[str, ...], ...] = ()  # Each as its steps below a root. Any one must match.

    @property
    def is_one_file(self) -> bool:
        return len(self.roots) == 1 and not self.roots[0].is_dir()

    def walk(self, policy: PathPolicy) -> Iterator[tuple[Path, Path | LeftOut]]:
        """Yield each file once, with its root."""
        seen: set[Path | LeftOut] = set()  # One root may lie in another.
        for root in self.roots:
            for found in walk(policy, root, self.roots) if root.is_dir() else [root]:
                if found not in seen and self._takes(root, found):
                    seen.add(found)
                    yield root, found

    def _takes(self, root: Path, found: Path | LeftOut) -> bool:
        if not self.globs:
            return True
        path = found if isinstance(found, Path) else found.path
        names = [folded(name) for name in path.parts[len(root.parts) :]]
        may_hold_more = isinstance(found, LeftOut) and path.is_dir()
        return any(_matches(glob, names, may_hold_more) for glob in self.globs)


def scope_of(policy: PathPolicy, spelled: str | None) -> Scope:
    """A name that exists is never taken for a glob. A glob matches in any case."""
    if not spelled:
        if not policy.roots:
            raise QuireError(
                Code.PATH_DENIED,
                "No folder is allowed. Pass a path, or start the server with --allow-root FOLDER.",
            )
        return Scope(tuple(filter(policy.allows, policy.roots)))
    try:
        return Scope((policy.resolve(spelled),))
    except QuireError:
        if (folder := folder_of_glob(spelled)) is None:
            raise
    spelled_out = _spelled_out(spelled.removeprefix(folder))
    globs = tuple(tuple(re.split(r"[/\\]+", folded(it))) for it in spelled_out)
    return Scope(scope_of(policy, folder).roots, globs)


def folder_of_glob(spelled: str) -> str | None:
    """Return what stands before the first step with a wildcard, if there is such a step."""
    if not (wildcard := _WILDCARD.search(spelled)) or len(spelled) > MAX_GLOB_CHARS:
        return None
    return spelled[: max(spelled.rfind(sign, 0, wildcard.start()) for sign in "/\\") + 1]


def is_glob(spelled: str) -> bool:
    """For the command line, where whatever is named may be looked at."""
    return folder_of_glob(spelled) is not None and not os.path.lexists(real_path(spelled))


def _spelled_out(glob: str) -> list[str]:
    globs = [glob]
    while _CHOICE.search(globs[0]) and len(globs) <= MAX_ALTERNATIVES:
        found = ((it, _CHOICE.search(it)) for it in globs)
        globs = [
            it[: choice.start()] + option + it[choice.end() :] if choice else it
            for it, choice in found
            for option in (choice[1].split(",") if choice else [""])
        ]
    if len(globs) > MAX_ALTERNATIVES:
        raise QuireError(Code.INVALID_SOURCE, "The glob has too many alternatives. Shorten it.")
    return globs


def _matches(glob: tuple[str, ...], names: list[str], is_prefix: bool) -> bool:
    """`**` stands for any number of folders. With `is_prefix`, the names only start a match."""

    def onward(steps: set[int]) -> set[int]:
        for at, step in enumerate(glob):
            if at in steps and step == "**":
                steps.add(at + 1)
        return steps

    steps = onward({0})
    for name in names:
        open_steps = (at for at in steps if at < len(glob))
        steps = onward(
            {at + (glob[at] != "**") for at in open_steps if fnmatchcase(name, glob[at])}
        )
    return any(at < len(glob) for at in steps) if is_prefix else len(glob) in steps
