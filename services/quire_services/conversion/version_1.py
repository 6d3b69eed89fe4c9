"""A version 1 journal does not say where a source lay, so only its recipe can tell two apart."""

import hashlib
import shutil
from functools import cache
from pathlib import Path

import msgspec

from quire_limits.settings import Settings

# All of this is as it was when those journals were written, and must not follow later changes.
_CODE = "8ed83cd8a952291d3ab2aab04773d1f659468f5d597e28d01ff56ce02634d1b2"
_DEPENDENCIES = ("camelot-py", "lxml", "msgspec", "onnxruntime", "pymupdf", "rapidocr")
_DEFAULTS = {"effort": "auto", "ocr_policy": "auto", "ocr_language": "eng"}


def recipe_of_version_1(source_sha256: str, settings: Settings, output_format: str) -> str:
    """Return what was recorded for this content, if the settings and libraries are the same."""
    chosen = {name: getattr(settings, name) for name in _DEFAULTS}
    options = {name: value for name, value in chosen.items() if value != _DEFAULTS[name]}
    return _hash([_libraries(), _CODE, source_sha256, options, output_format])


@cache
def _libraries() -> str:
    from importlib.metadata import version  # Slow to import, and seldom needed.

    tesseract = shutil.which("tesseract")
    return _hash([*map(version, _DEPENDENCIES), tesseract and Path(tesseract).stat().st_size])


def _hash(values: list[object]) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values)).hexdigest()
