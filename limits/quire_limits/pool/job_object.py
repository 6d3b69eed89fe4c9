"""Windows: a Job Object caps a worker's memory, and ends it and its children with the front."""

import sys
from typing import Any

assert sys.platform == "win32"

import win32api  # noqa: E402
import win32con  # noqa: E402
import win32job  # noqa: E402


def put_in_job(pid: int, memory_bytes: int) -> int:
    """Return the job's handle. The process ends when it closes, however the front dies.

    `pid` is Python's own. In a virtual environment Python is the child of a launcher, which keeps
    it in a job of its own and ends when it does. Jobs only nest, so ours must lie inside that one.
    """
    job: Any = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value]
    limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
    limits["JobMemoryLimit"] = memory_bytes
    limits["BasicLimitInformation"]["LimitFlags"] = (
        win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        | win32job.JOB_OBJECT_LIMIT_JOB_MEMORY
        | win32job.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
    )
    win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
    rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
    win32job.AssignProcessToJobObject(job, win32api.OpenProcess(rights, False, pid))
    return int(job.Detach())


def end_job(job: int) -> None:
    win32job.TerminateJobObject(job, 1)
    win32api.CloseHandle(job)
