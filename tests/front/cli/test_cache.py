import os
import time

import pytest

from quire_cache.keys import current_keys
from quire_cache.location import persistent_store
from quire_limits.settings import MIB, Settings
from quire_model.identity import Ref
from tests.front.cli.commands import quire

OLD, NEW = Ref("a" * 64, "0" * 64), Ref("b" * 64, "0" * 64)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("QUIRE_CACHE_DIR", str(tmp_path))
    store = persistent_store(Settings(cache_dir=str(tmp_path)))
    for ref, days in ((OLD, 40), (NEW, 1)):
        generation = store.lease(ref)
        generation.write("page", bytes(MIB))
        generation.release()
        os.utime(generation.path, (time.time() - days * 86_400,) * 2)
    return store


def test_status_counts_and_removes_nothing(store, tmp_path):
    ran = quire("cache")

    assert str(tmp_path) in ran.out and "2 entries, 2.0 MiB" in ran.out
    assert store.holds(OLD) and store.holds(NEW)


def test_prune_evicts_the_expired_then_down_to_the_limit(store):
    assert quire("cache", "prune").out == "Removed 1 entry, 1.0 MiB. Left 1 entry, 1.0 MiB.\n"
    assert store.holds(NEW)

    quire("cache", "prune", QUIRE_CACHE_MAX_BYTES="1000")

    assert store.tombstone(NEW) == "evicted"


def test_clear_spares_what_is_in_use_and_says_so(store):
    held = store.lease(NEW)
    partly = quire("cache", "clear")
    assert (partly.status, store.holds(OLD), store.holds(NEW)) == (2, False, True)
    assert "in use" in partly.out

    held.release()
    assert quire("cache", "clear").status == 0
    assert store.entries() == []


def test_clear_empties_the_trash_of_a_killed_process(store):
    leftover = store.root / "trash" / "half-deleted"
    leftover.mkdir(parents=True)

    quire("cache", "clear")

    assert not leftover.exists()


@pytest.mark.parametrize(("flags", "still_signs"), [((), True), (("--retire",), False)])
def test_rotation_keeps_or_retires_the_last_key(store, flags, still_signs):
    (before,) = current_keys(store.root, time.time())

    assert quire("cache", "rotate-key", *flags).status == 0

    new, last = current_keys(store.root, time.time())
    assert new.id != last.id == before.id
    assert (last.secret == before.secret) is still_signs


def test_retire_with_another_action_does_nothing(store):
    assert quire("cache", "clear", "--retire").status == 1
    assert len(store.entries()) == 2


def test_versions_for_undo_are_shown_and_only_clear_removes_fresh_ones(store, tmp_path):
    with store.versions.history(tmp_path) as history, history.keeping(bytes(2**20), b"", b""):
        pass

    quire("cache", "prune")
    assert "Undo    1 entry, 1.0 MiB" in quire("cache").out
    assert "undo: removed 1 entry, 1.0 MiB. Left 0" in quire("cache", "clear").out
    assert store.versions.entries() == []
