"""Pages whose words are not all known, so that what is absent from them proves nothing."""

from typing import Literal

import msgspec

from quire_model.parts import Part

# `failed` and `skipped` pages could be read another time. An `illegible` one never reads better.
Cause = Literal["failed", "skipped", "illegible"]

_CAUSES: dict[str, Cause] = {
    "page_extraction_failed": "failed",
    "ocr_skipped": "skipped",
    "image_ocr_unavailable": "skipped",
    "ocr_rejected": "illegible",
    "page_warning": "illegible",
}


class Gap(msgspec.Struct, frozen=True):
    page: int
    cause: Cause
    message: str

    def __str__(self) -> str:
        return self.message if self.cause == "failed" else f"Page {self.page}: {self.message}"


def gap_in(part: Part) -> Gap | None:
    for code, cause in _CAUSES.items():
        for warning in part.warnings:
            if warning.code == code:
                return Gap(part.number, cause, warning.message)
    return None


def describe_gaps(gaps: list[Gap], most: int = 3) -> str:
    more = [f"So too {len(gaps) - most} more page(s)."] if len(gaps) > most else []
    return " ".join([*map(str, gaps[:most]), *more])
