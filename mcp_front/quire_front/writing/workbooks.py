"""What create-excel and edit-excel share."""

from quire_front.services import Services
from quire_model.errors import QuireError
from quire_model.workbooks import WorkbookJob, WrittenWorkbook

_GENERIC_NAMES = ("sheet", "sheet1", "sheet2", "sheet3", "data", "new sheet", "untitled")


def refuse_generic_sheet_name(name: str) -> None:
    if name.strip().lower() in ("", *_GENERIC_NAMES):
        raise QuireError(
            "GENERIC_SHEET_NAME",
            f'The sheet name "{name}" says nothing about its content. Give a specific one, such '
            'as "Q3 Revenue".',
        )


async def run_workbook_job(services: Services, job: WorkbookJob) -> WrittenWorkbook:
    try:
        return await services.pool.run(job, WrittenWorkbook)
    except OverflowError:
        raise QuireError(
            "INVALID_CELL",
            "A cell holds a whole number of 20 digits or more, of which Excel would keep 15. "
            "Give it as text.",
        ) from None
