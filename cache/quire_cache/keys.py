"""The keys that sign cursors. They live in the cache, so a cursor outlives a restart."""

import secrets
from pathlib import Path

import msgspec

from quire_cache.generation import Generation, within_folder
from quire_limits.files import clear_abandoned
from quire_limits.locks import lock

ROTATE_AFTER_SECONDS = 30 * 86_400
_REMEMBERED_KEYS = 16
_RECORD = "cursor-keys"


class Key(msgspec.Struct, frozen=True):
    id: str
    created: float
    secret: bytes | None  # None once retired.


def current_keys(
    root: Path, now: float, *, rotate: bool = False, retire: bool = False
) -> list[Key]:
    """Return the keys, newest first, with a new one if the newest is old or is to `rotate`.

    Cursors of the one before still work, unless it is to `retire`.
    """
    with within_folder(root, lambda: lock(root / "keys.lock")) as held:
        # Checksummed like any record: damaged keys are replaced, and old cursors refused.
        records = Generation(root / "keys", held, lambda size: None)
        stored = records.read(_RECORD)
        keys = msgspec.msgpack.decode(stored, type=list[Key]) if stored else []
        if rotate or not keys or now - keys[0].created > ROTATE_AFTER_SECONDS:
            usable = 0 if retire else 1
            retired = [Key(key.id, key.created, None) for key in keys[usable:_REMEMBERED_KEYS]]
            keys = [
                Key(secrets.token_hex(6), now, secrets.token_bytes(32)),
                *keys[:usable],
                *retired,
            ]
            clear_abandoned(records.path, older_than=0)
            records.replace(_RECORD, msgspec.msgpack.encode(keys))
        return keys
