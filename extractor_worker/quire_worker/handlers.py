"""Which code answers which job. Nothing is imported until it is needed.

The handler "docx.reader" is the class `Reader` in `formats/docx/reader.py`. It is made with an
`Assignment`, and has the method that each job names, which yields that job's results.
"""

import traceback
from pkgutil import resolve_name
from typing import Any

ENGINE_LOADERS = {
    "layout": "quire_worker.formats.pdf.native.layout_model:preload",
    "camelot": "quire_worker.formats.pdf.tables.camelot:preload",
    "formulas": "quire_worker.formats.xlsx.compute.engine:preload",
    "ocr": "quire_worker.formats.pdf.ocr.recognition:preload",
    "pictures": "quire_worker.formats.image.reader:Reader.preload",
}


def handler_class(name: str) -> Any:
    home = "quire_worker" if name.startswith("sql.") else "quire_worker.formats"
    return resolve_name(f"{home}.{name}:{name.partition('.')[2].title()}")


def preload(name: str) -> None:
    """Load a handler or an engine ahead of need. It must start no thread: a fork loses them."""
    try:
        if name in ENGINE_LOADERS:
            resolve_name(ENGINE_LOADERS[name])()
        elif hasattr(handler := handler_class(name), "preload"):
            handler.preload()
    except Exception:
        traceback.print_exc()  # The job that needs it will meet the same error, and report it.
