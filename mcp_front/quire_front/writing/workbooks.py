"""What create-excel and edit-excel share."""

import asyncio
import sys

from quire_model.errors import Code, QuireError
from quire_model.workbooks import WorkbookJob, WrittenWorkbook
from quire_services.runtime import Services

_GENERIC_NAMES = ("sheet", "sheet1", "sheet2", "sheet3", "data", "new sheet", "untitled")


def refuse_generic_sheet_name(name: str) -> None:
    if name.strip().lower() in ("", *_GENERIC_NAMES):
        raise QuireError(
            Code.GENERIC_SHEET_NAME,
            f'The sheet name "{name}" says nothing about its content. Give a specific one, such '
            'as "Q3 Revenue".',
        )


async def run_workbook_job(services: Services, job: WorkbookJob) -> WrittenWorkbook:
    await asyncio.to_thread(_return_freed_memory)
    try:
        return await services.pool.run(job, WrittenWorkbook)
    except OverflowError:
        raise QuireError(
            Code.INVALID_CELL,
            "A cell holds a whole number of 20 digits or more, of which Excel would keep 15. "
            "Give it as text.",
        ) from None


def _return_freed_memory() -> None:
    """Parsing a request of a million cells frees 150 MB, which glibc would otherwise hold on to."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
