"""Which code answers which job. Nothing is imported until it is needed."""

import traceback
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any, Protocol

from quire_worker.assignment import Assignment

# By the module that defines the job.
HANDLERS = {
    "quire_model.jobs": "quire_worker.pdf.reader:PdfReader",
    "quire_model.office": "quire_worker.office.reader:OfficeReader",
    "quire_model.writing": "quire_worker.writing:DocumentWriter",
    "quire_model.workbooks": "quire_worker.workbooks:WorkbookWriter",
}
ENGINE_LOADERS = {
    "layout": "quire_worker.pdf.layout_model:preload",
    "camelot": "quire_worker.pdf.tables.camelot:preload",
    "ocr": "quire_worker.pdf.ocr.recognition:preload",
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
