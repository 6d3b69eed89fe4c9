"""Giving freed memory back to the system."""

import sys


def return_freed_memory() -> None:
    """glibc holds on to what a burst of small allocations has freed."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
