import asyncio

import msgspec

from quire_front.pdf.base import RefArguments, Wire
from quire_front.pdf.envelope import Completion, Result, Summary, new_envelope, pdf_tool
from quire_front.pdf.handles import Handles, OpenDocument
from quire_front.pdf.indexes import Indexes
from quire_front.tool import Call, Reply
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref
from quire_services.runtime import Services


class CloseArguments(RefArguments, kw_only=True):
    source_id: str | None = None
    delete_cache: bool = False


class CloseData(Wire, kw_only=True):
    closed: bool = True
    source_id: str
    remaining_handles: int
    cache_deleted: bool
    deletion_verified: bool


async def run(call: Call, arguments: CloseArguments) -> Reply:
    # A close that stopped halfway would leave a lease and files that no handle leads to.
    return await asyncio.shield(call.services.in_background(_close(call, arguments)))


async def _close(call: Call, arguments: CloseArguments) -> Reply:
    ref, handles = arguments.ref, call.services.shared(Handles)
    with call.timing.step("document_lookup"):
        state, source_id = await _handle(handles, arguments)
    async with state.closing:
        # Another close may have come first.
        await _handle(handles, msgspec.structs.replace(arguments, source_id=source_id))
        is_last = len(state.sources) == 1
        if arguments.delete_cache and (not is_last or state.calls):
            raise _in_use()
        with call.timing.step("handle_release"):
            descriptor = handles.forget(ref, source_id)
        with call.timing.step("lease_release"):
            if is_last:
                await _release(call.services, ref, state)
        with call.timing.step("cache_deletion" if arguments.delete_cache else "resource_cleanup"):
            is_private = state.store is call.services.library.private_store
            must_go = is_last and (arguments.delete_cache or is_private)
            is_deleted = must_go and await asyncio.to_thread(state.store.remove, ref, "deleted")
        if arguments.delete_cache and not is_deleted:
            await handles.restore(ref, state, descriptor)
            raise _in_use()
    data = CloseData(
        source_id=source_id,
        remaining_handles=len(state.sources),
        cache_deleted=arguments.delete_cache,
        deletion_verified=not (arguments.delete_cache and state.store.holds(ref)),
    )
    envelope = new_envelope(call, ref, data, Completion(state.is_complete, True, True))
    return Result(envelope, Summary(source_id=source_id)).reply()


async def _release(services: Services, ref: Ref, state: OpenDocument) -> None:
    """Wait for the running calls, then free the lease and what this process holds in memory."""
    if state.calls:
        await asyncio.wait(state.calls)
    await state.let_go()
    await services.library.settled(ref)
    services.shared(Indexes).forget(ref)


async def _handle(handles: Handles, arguments: CloseArguments) -> tuple[OpenDocument, str]:
    ref, source_id = arguments.ref, arguments.source_id
    if source_id is not None and handles.closed_sources.get(source_id) == ref:
        raise QuireError(Code.SOURCE_HANDLE_ALREADY_CLOSED, "That handle is closed already.")
    state = handles.open.get(ref)
    if state is None:
        async with handles.use(ref):  # This says why, unless the generation is merely cached.
            pass
    if state and source_id is None and len(state.sources) == 1:
        return state, next(iter(state.sources))
    if source_id is None:
        raise QuireError(Code.SOURCE_HANDLE_REQUIRED, "Pass the sourceId that pdf_open returned.")
    if state is None or source_id not in state.sources:
        raise QuireError(Code.SOURCE_HANDLE_UNKNOWN, "That sourceId is no handle of this document.")
    return state, source_id


def _in_use() -> QuireError:
    return QuireError(
        Code.CACHE_GENERATION_IN_USE,
        "Another handle, call or server uses this document, so nothing was closed or deleted. "
        "Close the others first, or leave out deleteCache.",
    )


TOOL = pdf_tool(
    CloseData,
    name="pdf_close",
    title="Close a PDF",
    description="Release a pdf_open handle. deleteCache also erases what was cached for it.",
    arguments=CloseArguments,
    run=run,
    read_only=False,
    destructive=True,
    idempotent=False,
)
