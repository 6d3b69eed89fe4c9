"""The one way in which a user's file is replaced: lock, keep the earlier version, then write.

A job runs on the bytes that were read, and its result is dropped if the file has changed since.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Generic, Protocol, TypeVar
from weakref import WeakValueDictionary

import msgspec

from quire_limits.files import clear_abandoned, create_atomically, replacing
from quire_model.anchors import split_attachment
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.requests import FileOptions
from quire_services.documents.sources import SIZE_SETTING
from quire_services.editing.in_use import locked, refuse_if_in_use
from quire_services.projects.placement import Placement, place_copy
from quire_services.projects.project import EditRecord, Saved
from quire_services.projects.records import Citation, RegistryEntry
from quire_services.runtime import Services


class JobResult(Protocol):
    @property
    def data(self) -> bytes: ...


ResultT = TypeVar("ResultT", bound=JobResult)


class EditTarget(msgspec.Struct, frozen=True, kw_only=True):
    path: Path
    entry: RegistryEntry | None
    output: Path  # Where the result goes: `path`, unless a copy is asked for.
    may_overwrite: bool


class Edited(msgspec.Struct, Generic[ResultT]):
    path: Path
    result: ResultT
    saved: Saved | None = None  # None after a dry run.
    warnings: list[str] = []


class EditService:
    def __init__(self, services: Services) -> None:
        self._policy, self._project = services.policy, services.project
        self._versions = services.library.store.versions
        self._max_bytes = services.settings.max_document_bytes
        self._turns: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

    async def locate(self, options: FileOptions) -> EditTarget:
        return await asyncio.to_thread(self._locate, options)

    async def edit(
        self,
        target: EditTarget,
        job: Callable[[bytes], Awaitable[tuple[ResultT, EditRecord]]],
        dry_run: bool,
    ) -> Edited[ResultT]:
        """Run `job` on the file's bytes and, unless this is a dry run, save what it gives."""
        async with self._turn(target.path):
            source = await asyncio.to_thread(self._read, target.path)
            result, record = await job(source)
            if dry_run:
                return Edited(target.path, result)
            saved = await asyncio.to_thread(self._save, target, source, result.data, record)
            return Edited(target.path, result, saved)

    async def create(
        self, placement: Placement, content: bytes, citations: Sequence[Citation], take_reads: bool
    ) -> Saved:
        return await asyncio.to_thread(
            self._project.create, placement, content, self._overwrite, citations, take_reads
        )

    async def undo(self, options: FileOptions) -> tuple[Path, Saved | None]:
        """Restore the bytes from before the last change. A dry run only checks that it could."""
        path = (await self.locate(options)).path
        async with self._turn(path):
            return path, await asyncio.to_thread(self._undo, path, options.dry_run)

    def _turn(self, path: Path) -> asyncio.Lock:
        """Calls that a client sends together for one file take turns."""
        return self._turns.setdefault(path, asyncio.Lock())

    def _locate(self, options: FileOptions) -> EditTarget:
        file_path, output_path, may_overwrite = options.file_path, options.output_path, False
        try:
            path = self._policy.resolve(file_path)
        except QuireError as error:
            if error.code != Code.SOURCE_NOT_FOUND:
                raise
            if split_attachment(file_path)[1]:
                raise attachment_refused(file_path) from None
            raise QuireError(error.code, f"File not found: {file_path}. {error}") from None
        output, entry = path, self._project.entry_for(path)
        if output_path and output_path.strip():
            output, is_exact = place_copy(path, output_path, self._project.folder)
            may_overwrite = is_exact and not options.prevent_duplicates
            if output.exists() and output.samefile(path):  # By a hard link, or in another case.
                output = path
            if output.exists() and not may_overwrite:
                raise _taken(output, is_original=output == path)
        return EditTarget(path=path, entry=entry, output=output, may_overwrite=may_overwrite)

    def _save(self, target: EditTarget, source: bytes, content: bytes, record: EditRecord) -> Saved:
        with self._project.folder.lock():
            if target.output == target.path:
                self._overwrite(target.path, content, expected=source)
                return self._project.record_edit(target.path, record)
            output = self._policy.resolve_for_writing(target.output)
            output.parent.mkdir(parents=True, exist_ok=True)
            clear_abandoned(output.parent)
            if overwrote := target.may_overwrite and output.exists():
                self._overwrite(output, content)
            elif not create_atomically(output, content):
                raise _taken(output)
            saved = self._project.record_edit(output, record, copy_of=target.path)
            return msgspec.structs.replace(saved, overwrote=overwrote)

    def _overwrite(self, path: Path, content: bytes, expected: bytes | None = None) -> None:
        """The caller holds the project's lock."""
        with self._versions.history(path) as history:
            refuse_if_in_use(path)
            current = self._read(path) if expected is None else self._still(path, expected)
            with history.keeping(current, self._project.snapshot(path), content):
                self._replace(path, current, content)

    def _undo(self, path: Path, dry_run: bool) -> Saved | None:
        with self._project.folder.lock(), self._versions.history(path) as history:
            current = self._read(path)
            version = history.last(current)
            if version is None:
                raise QuireError(
                    Code.NOTHING_TO_UNDO,
                    f"No earlier version of {path} is kept, so it stays as it is. Quire has not "
                    "changed it, every change is undone, or the version has left the cache. "
                    "undo does not delete a new file.",
                )
            if not version.was_replaced_by(current):
                raise QuireError(
                    Code.FILE_CHANGED,
                    f"{path} was changed elsewhere after Quire's change, and undo would lose that "
                    "work. It stays as it is. Reverse the change with another edit.",
                )
            refuse_if_in_use(path)
            if dry_run:
                return None
            with history.dropping_last():
                self._replace(path, current, version.content)
            return self._project.record_undo(path, version.record)

    def _replace(self, path: Path, current: bytes, content: bytes) -> None:
        clear_abandoned(path.parent)
        try:
            with replacing(path) as stream:
                stream.write(content)
                self._still(path, current)  # Again, since a large write leaves time for a change.
        except PermissionError as error:
            if error.filename2:  # Only the rename failed, as it does on Windows for an open file.
                raise locked(path) from None
            raise

    def _read(self, path: Path) -> bytes:
        return self._policy.read(path, self._max_bytes, SIZE_SETTING)

    def _still(self, path: Path, expected: bytes) -> bytes:
        if not path.exists() or self._read(path) != expected:
            raise QuireError(
                Code.FILE_CHANGED,
                f"Someone changed or moved {path} during the edit, so it was left as they "
                "saved it. Read it again, then repeat the edit.",
            )
        return expected


def _taken(output: Path, is_original: bool = False) -> QuireError:
    remedy = (
        "To change the file itself, drop outputPath"
        if is_original
        else "To overwrite it, give exactly that path and preventDuplicates: false"
    )
    return QuireError(
        Code.FILE_EXISTS,
        f"{output} exists, so nothing was written. Give another outputPath. {remedy}.",
    )


def attachment_refused(spelled: str) -> QuireError:
    return invalid_arguments(
        f"{spelled[:200]} is an attachment, which can only be read. Have the user save it as a file"
    )
