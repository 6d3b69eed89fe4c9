"""Delimited text, as one sheet."""
