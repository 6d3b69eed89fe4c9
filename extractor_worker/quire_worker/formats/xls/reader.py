"""Reads an .xls file as the workbook that it holds, which may be of the later kind."""

from quire_worker.formats.xlsx.reader import Reader

__all__ = ["Reader"]
