import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from quire_limits.locks import try_lock

pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or os.geteuid() != 0, reason="only root can act as a second user"
)
NOBODY = 65534


@pytest.fixture
def lock_path():
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # pytest's own is closed to others.
        Path(folder).chmod(0o777)
        yield Path(folder, "lock")
    os.umask(umask)


@contextmanager
def second_user():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


def test_two_users_take_turns_with_a_lock_that_is_not_private(lock_path):
    with try_lock(lock_path, private=False), second_user():
        assert try_lock(lock_path, private=False) is None
    with second_user():
        held = try_lock(lock_path, private=False)
    with held:
        assert try_lock(lock_path, private=False) is None


def test_a_lock_is_private_by_default(lock_path):
    try_lock(lock_path).close()
    with second_user(), pytest.raises(PermissionError):
        try_lock(lock_path)
