"""Camelot as a second opinion on a hard table."""


def preload() -> None:
    """Import Camelot, so that workers forked afterwards do not each pay for it."""
    import camelot  # noqa: F401
