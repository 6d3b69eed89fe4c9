"""Sandboxed worker processes, and the jobs sent to them."""

from quire_limits.pool.pool import WorkerPool
from quire_limits.pool.worker import Subject

__all__ = ["Subject", "WorkerPool"]
