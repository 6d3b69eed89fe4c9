"""Reads a .ppt file as the presentation that it holds, which may be of the later kind."""

from quire_worker.formats.pptx.reader import Reader

__all__ = ["Reader"]
