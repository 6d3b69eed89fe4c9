"""What a job handler gets to work with."""

from pathlib import Path

import msgspec

from quire_model.jobs import Announce, ParseLimits


class Assignment(msgspec.Struct, frozen=True):
    """The document that this worker is serving. `path` has no telling name or extension."""

    path: Path
    password: str | None = None
    limits: ParseLimits = ParseLimits()
    announce: Announce = lambda engine: None
