"""Linux: the preloaded, single-threaded parent of all workers. It never sees a document.

It reaps a worker only when told to kill it, so a process ID that it holds is never somebody
else's. When the front hangs up or dies, it kills them all.
"""

import gc
import os
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress

from quire_limits.sandbox import landlock, seccomp
from quire_worker import huge_pages
from quire_worker.handlers import preload
from quire_worker.serving import prepare, serve

assert sys.platform == "linux"

_MAX_REQUEST_BYTES = 256
_REAP_SECONDS = 0.05
_FORKS_BEFORE_COLLAPSE = 16  # It takes about 0.1 s, and saves each later worker 3 to 10 ms.


def serve_forks() -> None:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    landlock.software_rules()
    seccomp.compiled_filter()
    prepare()
    workers: dict[str, int] = {}
    dying: set[int] = set()
    forks = 0  # Since the last preload.
    try:
        while True:
            dying = {pid for pid in dying if os.waitpid(pid, os.WNOHANG) == (0, 0)}
            if dying and not select.select([control], [], [], _REAP_SECONDS)[0]:
                continue
            request, descriptors, _, _ = socket.recv_fds(control, _MAX_REQUEST_BYTES, 1)
            match request.decode().split():
                case ["preload", name]:
                    gc.disable()
                    preload(name)
                    gc.freeze()  # Collections in a worker then leave the shared pages alone.
                    gc.enable()
                    forks = 0
                case ["fork", token]:
                    workers[token] = _fork(control, descriptors[0])
                    if (forks := forks + 1) == _FORKS_BEFORE_COLLAPSE:
                        huge_pages.collapse()
                case ["kill", token]:
                    if pid := workers.pop(token, None):
                        _kill(pid)
                        dying.add(pid)
                case _:
                    return
    finally:
        for pid in workers.values():
            _kill(pid)
        for pid in (*workers.values(), *dying):
            os.waitpid(pid, 0)


def _fork(control: socket.socket, channel: int) -> int:
    if pid := os.fork():
        os.setpgid(pid, pid)
        os.close(channel)
        return pid
    try:
        control.close()
        os.setpgid(0, 0)
        os.set_inheritable(channel, False)
        serve(channel, os.dup(channel))
    except BaseException:
        traceback.print_exc()
    os._exit(0)


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
