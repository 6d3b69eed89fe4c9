"""A hash of everything but the file that decides what extraction gives."""

import hashlib
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

_OWN_PACKAGES = ("quire_model", "quire_worker")
_DEPENDENCIES = ("camelot-py", "lxml", "msgspec", "onnxruntime", "pymupdf", "rapidocr")


def fingerprint(*settings: object) -> str:
    """Hash the installed software with `settings`. The first call blocks for some milliseconds."""
    return _hash([dependency_fingerprint(), _code_fingerprint(), *settings])


@cache
def dependency_fingerprint() -> str:
    from importlib.metadata import version

    tesseract = shutil.which("tesseract")
    return _hash([*map(version, _DEPENDENCIES), tesseract and Path(tesseract).stat().st_size])


@cache
def _code_fingerprint() -> str:
    # The source itself, since a revision number is only as good as the memory to raise it.
    digest = hashlib.sha256()
    for name in _OWN_PACKAGES:
        spec = find_spec(name)
        assert spec and spec.origin
        for module in sorted(Path(spec.origin).parent.rglob("*.py")):
            digest.update(module.read_bytes())
    return digest.hexdigest()


def _hash(values: list[object]) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values)).hexdigest()
