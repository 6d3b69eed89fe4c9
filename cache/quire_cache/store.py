"""A cache folder, shared by any number of processes.

generations/KEY/   records, and the original where it is kept
leases/KEY         locked shared by readers, exclusively to remove; never unlinked
tombstones/KEY     why a generation is gone
trash/             generations on their way out, so that none is ever seen half deleted
versions/          what files held before Quire changed them
"""

import hashlib
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from quire_cache.eviction import GenerationUsage, evict
from quire_cache.generation import Generation, make_private_folders, within_folder
from quire_cache.versions import Versions
from quire_limits.files import clear_abandoned
from quire_limits.locks import lock, try_lock
from quire_limits.scratch import remove_tree
from quire_model.identity import Ref

Reason = Literal["deleted", "evicted", "corrupt"]

_DAY_SECONDS = 86_400
_TOMBSTONE_SECONDS = 90 * _DAY_SECONDS
_SWEEP_SECONDS = 3600
# Other processes' writes are unseen between sweeps, so each may add only this share of the limit.
_UNSWEPT_SHARE = 1 / 16
# Versions have room of their own, so that no amount of reading can push one out.
_VERSIONS_SHARE = 1 / 4
_MIN_VERSION_SECONDS = 3600


class Store:
    """All methods block."""

    def __init__(self, root: Path, max_bytes: int, retention_days: float) -> None:
        self.root = root
        self.max_bytes = max_bytes
        self.retention_days = retention_days
        self.versions = Versions(
            root / "versions",
            int(max_bytes * _VERSIONS_SHARE),
            max(retention_days * _DAY_SECONDS, _MIN_VERSION_SECONDS),
        )
        self._size_at_sweep = 0
        self._written_since_sweep = 0
        self._next_sweep = 0.0

    def lease(self, ref: Ref) -> Generation:
        """Lease a generation, which need not exist: its first write creates it."""
        key, leases = key_of(ref), self.root / "leases"
        held = within_folder(leases, lambda: lock(leases / key, shared=True))
        return Generation(self.root / "generations" / key, held, self._note_written)

    def remove(self, ref: Ref, reason: Reason) -> bool:
        """Remove a generation, unless any process has it leased."""
        return self._remove(key_of(ref), reason)

    def holds(self, ref: Ref) -> bool:
        return (self.root / "generations" / key_of(ref)).exists()

    def holds_other_fingerprint(self, ref: Ref) -> bool:
        found = (self.root / "generations").glob(f"{ref.sha256[:16]}-*")
        return any(path.name != key_of(ref) for path in found)

    def tombstone(self, ref: Ref) -> Reason | None:
        with suppress(OSError):
            written = (self.root / "tombstones" / key_of(ref)).read_bytes()
            return next((word for word in get_args(Reason) if word.encode() == written), None)
        return None

    def entries(self) -> list[GenerationUsage]:
        entries = []
        for folder in (self.root / "generations").glob("*"):
            with suppress(OSError):
                entries.append(
                    GenerationUsage(folder.name, _size_of(folder), folder.stat().st_mtime)
                )
        return entries

    def sweep_is_due(self, *, lease_ended: bool) -> bool:
        size = self._size_at_sweep + self._written_since_sweep
        return (
            self._written_since_sweep > self.max_bytes * _UNSWEPT_SHARE
            or time.time() > self._next_sweep
            or (lease_ended and (size > self.max_bytes or self.retention_days == 0))
        )

    def sweep(self) -> list[GenerationUsage]:
        """Evict, clear what killed processes left, and return the generations that remain."""
        now = time.time()
        self._written_since_sweep, self._next_sweep = 0, now + _SWEEP_SECONDS
        expired_before = now - self.retention_days * _DAY_SECONDS
        kept = evict(
            self.entries(), self.max_bytes, expired_before, lambda key: self._remove(key, "evicted")
        )
        self._size_at_sweep = sum(entry.size for entry in kept)
        with suppress(OSError):
            self._clear_leftovers(now)
        self.versions.sweep()
        return kept

    def clear(self) -> list[GenerationUsage]:
        """Delete every generation, and return those that stay because they are leased."""
        return [entry for entry in self.entries() if not self._remove(entry.key, "deleted")]

    def _remove(self, key: str, reason: Reason) -> bool:
        try:
            held = try_lock(self._place("leases", key))
            if held is None:
                return False
            with held:
                trashed = self._place("trash", secrets.token_hex(8))
                with suppress(FileNotFoundError):
                    (self.root / "generations" / key).rename(trashed)
                remove_tree(trashed)
                with suppress(OSError):  # A full disk must not stop what would free it.
                    tombstone = self._place("tombstones", key)
                    tombstone.touch(0o600)
                    tombstone.write_bytes(reason.encode())
        except OSError:
            return False
        return True

    def _clear_leftovers(self, now: float) -> None:
        for trashed in (self.root / "trash").glob("*"):
            remove_tree(trashed)
        for tombstone in (self.root / "tombstones").glob("*"):
            if now - tombstone.stat().st_mtime > _TOMBSTONE_SECONDS:
                tombstone.unlink()
        for folder in {path.parent for path in self.root.glob("generations/*/.quire-*")}:
            # With no lease out, nobody is writing: any temporary file is a dead process's.
            if held := try_lock(self._place("leases", folder.name)):
                with held:
                    clear_abandoned(folder, older_than=0)

    def _place(self, folder: str, name: str) -> Path:
        make_private_folders(self.root / folder)
        return self.root / folder / name

    def _note_written(self, size: int) -> None:
        self._written_since_sweep += size


def key_of(ref: Ref) -> str:
    """Name a generation's folder, shortly enough for Windows' 260-character paths."""
    both = hashlib.sha256(f"{ref.sha256}/{ref.fingerprint}".encode()).hexdigest()
    return f"{ref.sha256[:16]}-{both[:32]}"


def _size_of(folder: str | Path) -> int:
    size = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                is_folder = entry.is_dir(follow_symlinks=False)
                size += _size_of(entry.path) if is_folder else entry.stat().st_size
    return size
