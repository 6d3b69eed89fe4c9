import os
import subprocess
import sys

import pytest

from quire_cache.keys import ROTATE_AFTER_SECONDS, current_keys
from quire_cache.location import persistent_store
from quire_cache.store import Store
from quire_limits.settings import Settings
from quire_model.errors import QuireError
from quire_model.identity import Ref

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
A, B, C = (Ref(letter * 64, "f" * 64) for letter in "abc")

HOLD_A_LEASE = """
import sys, pathlib
from quire_cache.store import Store
from quire_model.identity import Ref
lease = Store(pathlib.Path(sys.argv[1]), 1, 30).lease(Ref("a" * 64, "f" * 64))
print("leased", flush=True)
sys.stdin.read()
"""


def fill(store, ref, last_used=None):
    generation = store.lease(ref)
    generation.write("page-1", b"x" * 1000)
    generation.release()
    if last_used:
        os.utime(generation.path, (last_used, last_used))
    return generation


def test_a_record_is_written_once(tmp_path):
    generation = Store(tmp_path, 10**6, 30).lease(A)

    assert generation.write("page-1", b"first")
    assert not generation.write("page-1", b"second")
    assert generation.read("page-1") == b"first"


def test_a_damaged_or_misplaced_record_is_dropped_and_can_be_written_again(tmp_path):
    store = Store(tmp_path, 10**6, 30)
    one, other = fill(store, A), fill(store, B)
    stored = (one.path / "page-1").read_bytes()
    (one.path / "page-2").write_bytes(stored)
    (other.path / "page-1").write_bytes(stored)
    (one.path / "page-1").write_bytes(stored[:-1] + b"y")

    assert [one.read("page-1"), one.read("page-2"), other.read("page-1")] == [None] * 3
    assert one.write("page-1", b"anew")


def test_the_expired_go_first_then_the_least_recently_used(tmp_path):
    store = Store(tmp_path, 10**6, 30)
    now = fill(store, A).path.stat().st_mtime
    fill(store, B, now - 100)
    fill(store, C, now - 31 * 86_400)

    store.sweep()
    assert [store.holds(ref) for ref in (A, B, C)] == [True, True, False]
    store.max_bytes = 1500
    store.sweep()
    assert [store.tombstone(ref) for ref in (A, B, C)] == [None, "evicted", "evicted"]


def test_another_process_s_lease_holds_until_that_process_is_killed(tmp_path):
    store = Store(tmp_path, 1, 30)
    fill(store, A)
    command = [sys.executable, "-c", HOLD_A_LEASE, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"leased"
        store.sweep()
        assert not store.remove(A, "deleted")
        assert store.holds(A)
        holder.kill()
    store.lease(A).release()
    store.sweep()

    assert not store.holds(A)


@posix_only
def test_everything_in_the_cache_is_its_owner_s_alone(tmp_path):
    store = persistent_store(Settings(cache_dir=str(tmp_path / "cache")))
    fill(store, A)
    fill(store, B)
    store.remove(B, "deleted")
    current_keys(store.root, 0)

    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o700, 0o600}


@posix_only
def test_a_cache_that_others_could_replace_stops_the_start(tmp_path):
    tmp_path.chmod(0o777)
    settings = Settings(cache_dir=str(tmp_path))

    with pytest.raises(QuireError) as caught:
        persistent_store(settings)
    assert caught.value.code == "unsafe_cache_permissions"
    assert persistent_store(settings.replace(allow_shared_cache_root=True)).entries() == []


def test_keys_persist_rotate_with_age_and_retire(tmp_path):
    (first,) = current_keys(tmp_path, 0)
    assert current_keys(tmp_path, 1) == [first]

    second, kept = current_keys(tmp_path, ROTATE_AFTER_SECONDS + 1)
    assert kept == first

    _, *retired = current_keys(tmp_path, 0, rotate=True, retire=True)
    assert [(key.id, key.secret) for key in retired] == [(second.id, None), (first.id, None)]
