"""The one adapter to what PyMuPDF does not promise to keep: its private names and MuPDF's own.

A new release of PyMuPDF is checked against this package alone.
"""
