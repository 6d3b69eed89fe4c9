"""A document's bytes for workers to read, where nobody else changes them."""

import asyncio
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from quire_limits.files import replacing, storage_error
from quire_limits.pool import Subject, WorkerPool
from quire_limits.scratch import Scratch
from quire_model.errors import Code, QuireError
from quire_model.formats import Format
from quire_services.documents.sources import hash_stream

Opener = Callable[[], BinaryIO]


class _OtherBytes(Exception):
    """A file no longer holds the document."""


class PrivateCopy:
    def __init__(
        self,
        pool: WorkerPool,
        scratch: Scratch,
        format: Format,
        password: str | None,
        is_private: bool,
    ) -> None:
        folder = scratch.secrets if password or is_private else scratch.documents
        self.subject = Subject(folder / secrets.token_hex(16), format, password)
        self._pool = pool
        self._scratch = scratch
        self._writing: asyncio.Task[bool] | None = None

    async def fill(self, sha256: str, openers: Iterable[Opener]) -> bool:
        """See that the copy is there, from the first source that still has the right bytes."""
        if self._writing is None or self._writing.done():
            if self._writing and self.subject.path.exists():  # A system cleaner may remove it.
                return True
            self._writing = asyncio.create_task(asyncio.to_thread(self._write, sha256, openers))
        return await asyncio.shield(self._writing)

    async def remove(self) -> None:
        await self._pool.dismiss(self.subject)
        if self._writing:
            await asyncio.gather(self._writing, return_exceptions=True)
            await asyncio.to_thread(_delete, self.subject.path)

    def _write(self, sha256: str, openers: Iterable[Opener]) -> bool:
        path, max_bytes = self.subject.path, self._pool.settings.max_document_bytes
        try:
            self._scratch.restore()
            path.parent.mkdir(0o700, exist_ok=True)
            for stream in _opened(openers):
                # Whatever bears this name is believed, so only the right bytes ever may.
                with (
                    stream,
                    suppress(_OtherBytes),
                    replacing(path, durable=False, private=True) as target,
                ):
                    if hash_stream(stream, max_bytes, target) != sha256:
                        raise _OtherBytes
                    return True
        except OSError as error:
            raise storage_error(error) from None
        return False


def source_changed() -> QuireError:
    return QuireError(Code.SOURCE_CHANGED, "The file changed while it was being read. Try again.")


def _opened(openers: Iterable[Opener]) -> Iterator[BinaryIO]:
    for opener in openers:
        try:
            yield opener()
        except (FileNotFoundError, QuireError):
            continue


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
