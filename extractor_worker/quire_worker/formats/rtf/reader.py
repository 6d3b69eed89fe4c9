"""Reads an .rtf file as the document that it holds."""

from quire_worker.formats.doc.reader import Reader

__all__ = ["Reader"]
