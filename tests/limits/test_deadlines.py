"""Only the processor time that a worker spends on a step can make it the document's fault."""

import asyncio
import signal
import time

import pytest

from quire_limits.pool.deadlines import StepBudget, awake_timeout
from quire_limits.pool.launcher import is_own_fault


def budget_after(seconds_a_tick):
    budget, total = StepBudget(5), 1000.0  # The worker has done other steps.
    for used in [0, *seconds_a_tick]:
        total += used
        budget.tick(0.2, total)
    return budget.is_spent, budget.is_stalled


@pytest.mark.parametrize(
    ("seconds_a_tick", "is_spent", "is_stalled"),
    [
        ([0.2] * 24, False, False),
        ([0.2] * 26, True, False),
        ([0.01] * 480, False, False),  # A twentieth of a core.
        ([0.2, 40, 0.2], False, False),  # The worker went on while the server was paused.
        ([0] * 99 + [0.01] + [0] * 99, False, False),
        ([0] * 101, False, True),
        ([0.001] * 1501, False, True),
    ],
)
def test_a_step_is_charged_for_processor_time(seconds_a_tick, is_spent, is_stalled):
    assert budget_after(seconds_a_tick) == (is_spent, is_stalled)


@pytest.mark.anyio
async def test_a_pause_does_not_run_out_a_wait_that_still_ends():
    outlived_the_pause = False
    with pytest.raises(TimeoutError):
        async with awake_timeout(0.75):
            await asyncio.sleep(0)
            time.sleep(0.8)  # noqa: ASYNC251
            await asyncio.sleep(0.01)
            outlived_the_pause = True
            await asyncio.Event().wait()

    assert outlived_the_pause


def test_a_crash_is_told_from_a_kill():
    assert all(map(is_own_fault, (-signal.SIGSEGV, -signal.SIGABRT, 0xC0000005, 0xC00000FD, 3)))
    assert not any(map(is_own_fault, (-9, -signal.SIGTERM, 0, 1, 15, 0xC000013A, 0xFFFFFFFF)))
