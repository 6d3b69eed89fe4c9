"""The watched documents and their baselines, which the registry holds."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from quire_model.errors import Code, QuireError
from quire_services.projects.drift import DriftReport
from quire_services.projects.folder import Folder, now
from quire_services.projects.records import Fingerprint, Watch
from quire_services.projects.registry import Registry


class Watchlist:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def watch(self, path: Path, name: str | None, fingerprint: Fingerprint) -> str:
        """Store or reset a baseline, and return the name that the document goes by."""
        with self._folder.lock():
            registry = Registry(self._folder)
            tree = registry.edit_watch(registry.watch_index_of(path))
            name = name or tree.get("name") or path.name
            tree.pop("baselineWords", None)
            tree |= {
                "filePath": str(path),
                "name": name,
                "fingerprint": tree.get("fingerprint", {}) | msgspec.to_builtins(fingerprint),
                "baselineWordSetHash": fingerprint.word_set_hash,
                "baselineUniqueWordCount": fingerprint.unique_word_count,
                "watchedAt": now(),
                "lastChecked": None,
                "lastDrift": None,
            }
            registry.save()
        return name

    def select(self, path: Path | None) -> tuple[Watch, ...]:
        """Return the watch of `path`, or all watches."""
        registry = Registry(self._folder)
        if path is None:
            return registry.watchlist
        index = registry.watch_index_of(path)
        if index is None:
            raise QuireError(
                Code.NOT_WATCHED,
                f'{path} is not watched. Take a baseline with action "watch" first.',
            )
        return (registry.watchlist[index],)

    def note_checks(self, reports: Sequence[DriftReport]) -> None:
        """Record when each document was checked and last drifted. Baselines never move."""
        drifted = {(r.file_path, r.watched_at): r.has_drift for r in reports if not r.error}
        if not drifted:
            return
        with self._folder.lock():
            registry = Registry(self._folder)
            for index, watch in enumerate(registry.watchlist):
                if (key := (watch.file_path, watch.watched_at)) in drifted:
                    tree = registry.edit_watch(index)
                    tree["lastChecked"] = now()
                    tree["lastDrift"] = now() if drifted[key] else tree.get("lastDrift")
            registry.save()
