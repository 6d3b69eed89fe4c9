"""A DOCX, workbook, Markdown or text file's parts: parsed once, then read from the cache."""

from quire_limits.pool.frames import BrokenWorker
from quire_model.errors import Code, QuireError
from quire_model.parts import OfficeInfo, OfficeResult, Part, ReadOffice
from quire_services.documents import StoredDocument


class OfficeDocument:
    def __init__(self, stored: StoredDocument, kind: str, info: OfficeInfo) -> None:
        self.info = info
        self._stored = stored
        self._kind: str = kind

    @classmethod
    async def open(cls, stored: StoredDocument, kind: str) -> "OfficeDocument":
        info = await stored.read("info", OfficeInfo) or await _parse(stored, kind)
        return cls(stored, kind, info)

    async def part(self, number: int) -> Part:
        name = f"part-{number}"
        if part := await self._stored.read(name, Part):
            return part
        await _parse(self._stored, self._kind)  # The record was damaged or deleted.
        if part := await self._stored.read(name, Part):
            return part
        raise QuireError(Code.CORRUPT_GENERATION, "The cache keeps losing records. Check its disk.")


async def _parse(stored: StoredDocument, kind: str) -> OfficeInfo:
    """Store all parts, and then the info, whose presence says that they are complete."""
    part_count = 0
    infos: list[OfficeInfo] = []

    async def receive(untrusted: OfficeResult) -> None:
        nonlocal part_count
        if not infos and isinstance(untrusted, Part) and untrusted.number == part_count + 1:
            part_count += 1
            await stored.write(f"part-{part_count}", untrusted)
        elif not infos and isinstance(untrusted, OfficeInfo) and _fits(untrusted, part_count):
            infos.append(untrusted)
        else:
            raise BrokenWorker

    with stored.failure_cache.attempt(stored.ref, "parse"):
        subject = await stored.subject()
        await stored.pool.stream(ReadOffice(format=kind), OfficeResult, receive, subject)
    if not infos:
        raise QuireError(Code.OFFICE_DAMAGED, "The parser stopped early. Save the file again.")
    await stored.write("info", infos[0])
    return infos[0]


def _fits(info: OfficeInfo, part_count: int) -> bool:
    return info.part_count == part_count and all(h.part <= part_count for h in info.outline)
