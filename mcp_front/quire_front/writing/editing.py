"""The steps that all edit-* tools share: read, and replace only if nobody changed the file."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from quire_front.projects import project_of
from quire_front.services import Services
from quire_front.tool import Arguments, Call, Reply, json_reply
from quire_front.writing.creating import registry_entry
from quire_front.writing.in_use import locked, refuse_if_in_use
from quire_limits.files import clear_abandoned, replacing
from quire_model.errors import QuireError
from quire_retrieval.library.sources import SIZE_SETTING
from quire_workspace.project import Saved
from quire_workspace.records import Citation, Entry


class EditArguments(Arguments, kw_only=True):
    file_path: str
    category: str | None = None
    tags: list[str] | None = None
    doc_type: str | None = None


class Edit:
    """One call of an edit tool. Get it from `editing`."""

    def __init__(self, services: Services, arguments: EditArguments, path: Path) -> None:
        """This blocks."""
        self._services, self._arguments = services, arguments
        self.path = path
        self.source = self._read()
        self.entry: Entry | None = project_of(services).entry_for(path)

    async def save(
        self,
        content: bytes,
        *,
        title: str | None = None,
        citations: Sequence[Citation] = (),
        replaces_body: bool = False,
        take_reads: bool = False,
    ) -> Saved:
        project, arguments = project_of(self._services), self._arguments

        def replace_and_record() -> Saved:
            with project.lock():
                self._replace(content)
                category, tags = arguments.category, arguments.tags
                return project.record_edit(
                    self.path, title, category, tags, citations, replaces_body, take_reads
                )

        return await asyncio.to_thread(replace_and_record)

    def reply(
        self,
        saved: Saved,
        action: str,
        details: Mapping[str, Any],
        message: str,
        warnings: Sequence[str] = (),
    ) -> Reply:
        return json_reply(
            {
                "success": True,
                "filePath": str(self.path),
                "action": action,
                "registryEntry": registry_entry(saved),
                **details,
                **({"warnings": list(warnings)} if warnings else {}),
                "message": message,
            }
        )

    def preview(self, details: Mapping[str, Any]) -> Reply:
        """`details` are the tool's own keys of `preview`."""
        common = {"filePath": str(self.path), "action": "preview"}
        message = f"Preview only: {self.path} was not changed."
        return json_reply(
            {"success": True, **common, "preview": common | dict(details), "message": message}
        )

    def _read(self) -> bytes:
        limit = self._services.settings.max_document_bytes
        return self._services.policy.read(self.path, limit, SIZE_SETTING)

    def _replace(self, content: bytes) -> None:
        refuse_if_in_use(self.path)
        self._refuse_if_changed()
        clear_abandoned(self.path.parent)
        try:
            with replacing(self.path) as stream:
                stream.write(content)
                self._refuse_if_changed()  # Again, since a large write leaves time for a change.
        except PermissionError as error:
            if error.filename2:  # Only the rename failed, as it does on Windows for an open file.
                raise locked(self.path) from None
            raise

    def _refuse_if_changed(self) -> None:
        if not self.path.exists() or self._read() != self.source:
            raise QuireError(
                "FILE_CHANGED",
                f"Someone changed or moved {self.path} during the edit, so it was left as they "
                "saved it. Read it again, then repeat the edit.",
            )


@asynccontextmanager
async def editing(call: Call, arguments: EditArguments) -> AsyncIterator[Edit]:
    """Yield the file to edit. Calls that a client sends together for one file take turns."""
    services = call.services
    try:
        path = await asyncio.to_thread(services.policy.resolve, arguments.file_path)
    except QuireError as error:
        if error.code != "source_not_found":
            raise
        raise QuireError(error.code, f"File not found: {arguments.file_path}. {error}") from None
    turn = services.shared(_turns).setdefault(path, asyncio.Lock())
    async with turn:
        yield await asyncio.to_thread(Edit, services, arguments, path)


def _turns(services: Services) -> WeakValueDictionary[Path, asyncio.Lock]:
    return WeakValueDictionary()
