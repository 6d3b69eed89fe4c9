"""Ending on a signal with nothing left behind."""

import asyncio
import os
import signal
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_SIGNALLED = 128  # Plus the signal's number, as shells report it.


def run_until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but a signal lets `work` clean up before the process exits."""

    async def main() -> T:
        with _exit_when_stopped():
            return await work

    return asyncio.run(main())


@contextmanager
def _exit_when_stopped() -> Iterator[None]:
    """On Ctrl-C, SIGTERM or SIGHUP, cancel the main task, let this block clean up, and exit.

    An ordinary exit would wait for threads, and one that reads stdin cannot be interrupted.
    """
    main = asyncio.current_task()
    assert main
    cause = signal.SIGINT  # `asyncio.run` itself turns Ctrl-C into a cancellation.

    def stop(received: signal.Signals) -> None:
        nonlocal cause
        cause = received
        main.cancel()

    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                main.get_loop().add_signal_handler(number, stop, number)
    try:
        yield
    except asyncio.CancelledError:
        os._exit(_SIGNALLED + cause)
