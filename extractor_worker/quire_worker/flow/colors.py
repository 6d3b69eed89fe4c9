"""Whether text can be told from what lies behind it."""

import re
from functools import lru_cache

WHITE = "FFFFFF"
MAX_UNSEEN_DIFFERENCE = 8  # Of 255, in each channel.
_RGB = re.compile("[0-9A-Fa-f]{6}")


@lru_cache(256)
def look_alike(ink: str, ground: str) -> bool:
    """A colour that is not given as RRGGBB is like no other."""
    if not (_RGB.fullmatch(ink) and _RGB.fullmatch(ground)):
        return False
    channels = zip(bytes.fromhex(ink), bytes.fromhex(ground), strict=True)
    return all(abs(one - other) <= MAX_UNSEEN_DIFFERENCE for one, other in channels)
