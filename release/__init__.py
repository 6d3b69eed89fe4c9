"""Builds and inspects what a release consists of. Nothing here publishes."""
