"""Maintainers' scripts, run from the Makefile."""
