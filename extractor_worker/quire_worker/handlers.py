"""Which code answers which job. Nothing is imported until it is needed."""

import traceback
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any, Protocol

from quire_worker.assignment import Assignment

# By the module that defines the job.
HANDLERS = {
    "quire_model.jobs": "quire_worker.formats.pdf.reader:PdfReader",
    "quire_model.parts": "quire_worker.flow.reader:OfficeReader",
    "quire_model.writing": "quire_worker.writing:DocumentWriter",
    "quire_model.workbooks": "quire_worker.formats.xlsx.writer:WorkbookWriter",
}
ENGINE_LOADERS = {
    "layout": "quire_worker.formats.pdf.native.layout_model:preload",
    "camelot": "quire_worker.formats.pdf.tables.camelot:preload",
    "ocr": "quire_worker.formats.pdf.ocr.recognition:preload",
}


class Handler(Protocol):
    def answer(self, job: Any) -> Iterable[object]: ...


def make_handler(job_module: str, assignment: Assignment) -> Handler:
    handler: Handler = resolve_name(HANDLERS[job_module])(assignment)
    return handler


def preload(name: str) -> None:
    """Load a handler or an engine ahead of need. It must start no thread: a fork loses them."""
    try:
        if name in ENGINE_LOADERS:
            resolve_name(ENGINE_LOADERS[name])()
        elif name in HANDLERS:
            handler_class = resolve_name(HANDLERS[name])
            if hasattr(handler_class, "preload"):
                handler_class.preload()
    except Exception:
        traceback.print_exc()  # The job that needs it will meet the same error, and report it.
