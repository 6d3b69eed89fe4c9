"""Whether text can be told from what lies behind it."""

import colorsys
import re
from functools import lru_cache

WHITE = "FFFFFF"
MAX_UNSEEN_DIFFERENCE = 8  # Of 255, in each channel.
MIN_SATURATION = 0.1
_HUES = (
    (15, "red"),
    (42, "orange"),
    (68, "yellow"),
    (170, "green"),
    (255, "blue"),
    (335, "purple"),
    (360, "red"),
)
_RGB = re.compile("[0-9A-Fa-f]{6}")


@lru_cache(256)
def look_alike(ink: str, ground: str) -> bool:
    """A colour that is not given as RRGGBB is like no other."""
    if not (_RGB.fullmatch(ink) and _RGB.fullmatch(ground)):
        return False
    channels = zip(bytes.fromhex(ink), bytes.fromhex(ground), strict=True)
    return all(abs(one - other) <= MAX_UNSEEN_DIFFERENCE for one, other in channels)


def hue_name(color: str) -> str:
    """Return "" for a grey, or for what is not given as RRGGBB."""
    if not _RGB.fullmatch(color):
        return ""
    hue, saturation, _ = colorsys.rgb_to_hsv(*bytes.fromhex(color))
    return next(name for end, name in _HUES if 360 * hue <= end) * (saturation >= MIN_SATURATION)
