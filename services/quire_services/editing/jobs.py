"""Running a job that writes, and gathering what it needs, since a worker can open no file."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec

from quire_limits.memory import return_freed_memory
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.jobs import Job
from quire_model.presets import PRESETS, Preset, preset_named
from quire_model.style_overrides import restyled
from quire_model.workbooks import WorkbookJob, WrittenWorkbook
from quire_model.writing import MAX_IMAGES, Body, ImageList, ListImages, Supplies
from quire_services.documents.sources import SIZE_SETTING
from quire_services.projects.records import Citation
from quire_services.runtime import Services

Result = TypeVar("Result")


async def run_job(services: Services, job: Job, result: type[Result]) -> Result:
    try:
        return await services.pool.run(job, result)
    except OverflowError:
        raise invalid_arguments(
            "A cell or field holds a number of 20 digits or more. Give it as text"
        ) from None


async def run_workbook_job(services: Services, job: WorkbookJob) -> WrittenWorkbook:
    await asyncio.to_thread(return_freed_memory)  # Parsing a million cells frees 150 MB.
    try:
        return await services.pool.run(job, WrittenWorkbook)
    except OverflowError:
        raise QuireError(
            Code.INVALID_CELL,
            "A cell holds a whole number of 20 digits or more, of which Excel would keep 15. "
            "Give it as text.",
        ) from None


def warn_of_preset(name: str | None) -> list[str]:
    if name and name.strip().lower() not in PRESETS:
        return [f"There is no preset {name[:40]!r}, so minimal was used."]
    return []


def preset_of(name: str | None, style: Mapping[str, Any] | None) -> Preset:
    return restyled(preset_named(name), style) if style else preset_named(name)


async def supplies_for(
    services: Services, bodies: Sequence[Body], cited: Sequence[Citation]
) -> Supplies:
    """Read the pictures that the bodies show, under the path policy."""
    images: dict[str, bytes] = {}
    written = msgspec.json.encode(bodies)
    if b"![" in written or b'"image":' in written:  # Most bodies need no second worker.
        paths = (await run_job(services, ListImages(bodies=tuple(bodies)), ImageList)).paths
        if len(paths) > MAX_IMAGES:
            raise invalid_arguments(
                f"One call takes {MAX_IMAGES} pictures. Add the rest with edit-doc"
            )
        room = services.settings.max_document_bytes
        for path in paths:
            images[path] = await read_input(services, path, "picture", room)
            room -= len(images[path])
    return Supplies(images=images, footnotes={each.key: each.footnote for each in cited})


async def read_input(services: Services, spelled: str, kind: str, max_bytes: int) -> bytes:
    def read() -> bytes:
        try:
            path = services.policy.resolve(spelled)
        except QuireError:  # Markdown spells a space in a path as %20.
            path = services.policy.resolve(unquote(spelled))
        return services.policy.read(path, max_bytes, SIZE_SETTING)

    try:
        return await asyncio.to_thread(read)
    except QuireError as error:
        raise QuireError(error.code, f"The {kind} {spelled[:200]}: {error.message}") from None


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
