"""Whether a page's words exist only as pixels."""

from collections.abc import Sequence

from quire_model.geometry import Box

MAX_STAMP_CHARACTERS = 100  # A scan may carry this much real text: a stamp or a page number.
MIN_STAMPED_SCAN_COVERAGE = 0.7
MIN_BARE_SCAN_COVERAGE = 0.1  # With no text at all: enough for a receipt on an A4 page.


def looks_scanned(character_count: int, images: Sequence[Box], page: Box) -> bool:
    if character_count > MAX_STAMP_CHARACTERS:
        return False
    covered = sum(image.intersection(page).area for image in images)
    needed = MIN_STAMPED_SCAN_COVERAGE if character_count else MIN_BARE_SCAN_COVERAGE
    return covered >= needed * page.area
