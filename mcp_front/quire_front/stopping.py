"""Ending on a signal with nothing left behind."""

import asyncio
import os
import signal
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_SIGNALLED = 128  # Plus the signal's number, as shells report it.


def run_until_stopped(work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run(_exiting_when_stopped(work))


async def _exiting_when_stopped(work: Coroutine[Any, Any, T]) -> T:
    """On Ctrl-C, SIGTERM or SIGHUP, cancel `work`, let it clean up, and exit.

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
        return await work
    except asyncio.CancelledError:
        os._exit(_SIGNALLED + cause)
