"""The project folder: its one lock, and its JSON files.

Project files are the user's data. Code reads a typed view, but changes and writes the tree as it
was parsed, so keys that we do not know survive. A file that does not fit its type is never written.
"""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from quire_limits import locks
from quire_limits.files import clear_abandoned, storage_error, write_atomically
from quire_limits.paths import PathPolicy
from quire_model.errors import Code, QuireError
from quire_services.projects import json_text
from quire_services.projects.json_text import NotJson, Steps, Tree

T = TypeVar("T")

LOCK_NAME = ".quire.lock"
LOCK_WAIT_SECONDS = 20.0
MAX_FILE_BYTES = 256 * 2**20  # A registry of about 400,000 documents.

_STEP = re.compile(r"\.(\w+)|\[(\d+)\]|\[\.\.\.\]")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class Loaded(Generic[T]):
    """A project file's content. Lists have the same order in `value` and in `tree`."""

    name: str
    value: T
    tree: Tree
    text: str | None  # None if there is no such file.

    def where(self, *steps: str | int) -> str:
        return f"{self.name}, line {json_text.line_of(self.text or '{}', steps)}"


class Folder:
    def __init__(self, root: Path, policy: PathPolicy) -> None:
        self.root = root
        self.policy = policy
        self._threads = threading.RLock()
        self._held = False
        self._shared: dict[str, tuple[bytes | None, Loaded[Any]]] = {}

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude every other thread and server. A thread may take it again while it holds it."""
        with self._threads:
            if self._held:
                yield
                return
            with stored():
                path = self.path(LOCK_NAME)
                path.parent.mkdir(parents=True, exist_ok=True)
                held = locks.lock(
                    path, private=False, busy_code=Code.PROJECT_BUSY, wait_seconds=LOCK_WAIT_SECONDS
                )
            with held:
                self._held = True
                try:
                    yield
                finally:
                    self._held = False

    def path(self, name: str) -> Path:
        try:
            return self.policy.resolve_for_writing(self.root / name)
        except QuireError as error:
            raise QuireError(error.code, f"The project's {name}: {error.message}") from None

    def locate(self, stored_path: str) -> Path | None:
        """Return where a path found in a project file leads, or None if the policy refuses it."""
        try:
            return self.policy.resolve_for_writing(stored_path)
        except QuireError:
            return None

    def read(self, name: str, shape: type[T]) -> Loaded[T]:
        """Read a file. A missing one is read as an empty object."""
        return self._load(name, shape, self._bytes_of(name))

    def read_shared(self, name: str, shape: type[T]) -> Loaded[T]:
        """Read a large file, parsing it only if its bytes changed. Copy what you change of it."""
        data = self._bytes_of(name)
        known = self._shared.get(name)
        if known is None or known[0] != data:
            known = self._shared[name] = data, self._load(name, shape, data)
        return known[1]

    def write(self, name: str, tree: Tree) -> bytes:
        """Replace a file. The caller has held the lock since it read `tree`."""
        path, data = self.path(name), json_text.serialize(tree)
        with stored():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
            clear_abandoned(path.parent)
        return data

    def write_shared(self, name: str, tree: Tree, shape: type) -> None:
        """Replace a file, and spare the next `read_shared` the parsing. `tree` is given away."""
        value: object = msgspec.convert(tree, shape)
        data = self.write(name, tree)
        self._shared[name] = data, Loaded(name, value, tree, data.decode())

    def _load(self, name: str, shape: type[T], data: bytes | None) -> Loaded[T]:
        if data is None:
            return Loaded(name, msgspec.convert({}, shape), {}, None)
        try:
            text = json_text.decode_text(data)
            tree = json_text.parse(text)
            return Loaded(name, _typed(tree, shape, text), tree, text)
        except NotJson as fault:
            raise QuireError(
                Code.PROJECT_FILE_DAMAGED,
                f"{self.root / name}, line {fault.line}: {fault.problem}. The file was left as it "
                "is. Correct it, restore a copy, or move it away to start afresh.",
            ) from None

    def _bytes_of(self, name: str) -> bytes | None:
        path = self.path(name)
        # Windows cannot replace a file that is open, so there readers take turns with writers.
        takes_turns = sys.platform == "win32" and (self.root / LOCK_NAME).exists()
        with stored(), self.lock() if takes_turns else nullcontext():
            if not path.exists():
                return None
            with self.policy.open(path) as stream:
                if os.fstat(stream.fileno()).st_size <= MAX_FILE_BYTES:
                    return stream.read()
        raise QuireError(
            Code.PROJECT_FILE_TOO_LARGE,
            f"{path} is larger than {MAX_FILE_BYTES:,} bytes. Move it away to start afresh.",
        )


@contextmanager
def stored() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise storage_error(error) from None


def _typed(tree: Any, shape: type[T], text: str) -> T:
    try:
        return msgspec.convert(tree, shape)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        steps = _steps_to_fault(json_text.parse(text), shape, place)
        owner = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        problem = f"{problem} at {owner.lstrip('.')}" if owner else problem
        raise NotJson(json_text.line_of(text, steps), problem) from None


def _steps_to_fault(tree: Any, shape: type, place: str) -> Steps:
    """Follow a place such as `$.memories[...].text`, using up `tree` to find the unnamed keys."""
    steps: list[str | int] = []
    node = tree
    for name, index in _STEP.findall(place):
        if name or index:
            steps.append(name or int(index))
        else:
            steps.append(_first_faulty_key(tree, shape, node, place))
        node = node[steps[-1]]
    return steps


def _first_faulty_key(tree: Any, shape: type, mapping: Tree, place: str) -> str:
    members = dict(mapping)
    for key, member in members.items():
        mapping.clear()
        mapping[key] = member
        try:
            msgspec.convert(tree, shape)
        except msgspec.ValidationError as error:
            if str(error).endswith(place):
                break
    return key
