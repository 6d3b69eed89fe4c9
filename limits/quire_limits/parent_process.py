"""Linux: starts a fork parent. It imports little, so that a command can do that first of all."""

import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from quire_limits.worker_environment import WORKER_COMMAND, worker_environment

assert sys.platform == "linux"


class ParentProcess:
    """Takes one-line requests. It never answers, and so is never awaited."""

    def __init__(self, command: Sequence[str], show_stderr: bool) -> None:
        self._preloaded: set[str] = set()
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        with theirs:
            self.process = subprocess.Popen(
                [*command, "--fork-parent"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=None if show_stderr else subprocess.DEVNULL,
                env=worker_environment(),
                cwd="/",
                start_new_session=True,
            )

    def preload(self, name: str) -> None:
        if name not in self._preloaded:
            self._preloaded.add(name)
            self.request(f"preload {name}")

    def request(self, line: str, descriptors: Sequence[int] = ()) -> None:
        # A dead parent shows as a worker that never says HELLO, and its workers die with it.
        with suppress(OSError):
            socket.send_fds(self._control, [line.encode()], descriptors)

    def hang_up(self) -> None:
        """Have it kill its workers and exit."""
        self._control.close()


_early: list[ParentProcess] = []


def start_early(handler: str) -> None:
    """Have a parser loaded while this process imports its own code, which takes as long.

    A parent that no pool takes ends with this process.
    """
    _early.append(ParentProcess(WORKER_COMMAND, show_stderr=False))
    _early[-1].preload(handler)


def take_early(*, is_wanted: bool) -> ParentProcess | None:
    early = _early.pop() if _early else None
    if early is None or is_wanted:
        return early
    early.hang_up()
    early.process.kill()
    early.process.wait()
    return None
