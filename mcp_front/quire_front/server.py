"""The MCP server: the only module that speaks the SDK's types."""

import asyncio
import base64
import re
from collections.abc import Coroutine
from typing import Any, TypeVar

import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from quire_front import __version__
from quire_front.catalog import Catalog, Edition
from quire_front.dispatch import call_tool
from quire_front.schemas import input_schema
from quire_front.tool import Call, Reply, ResourceLink, Tool
from quire_limits.settings import Settings
from quire_model.jobs import Picture
from quire_services.deadlines import Progress
from quire_services.documents.fingerprint import fingerprint
from quire_services.failures import as_quire_error
from quire_services.runtime import Services, running_services

T = TypeVar("T")
Context = ServerRequestContext[Any]

_RESOURCE_LINKS_SINCE = "2025-06-18"
_RESOURCE_ERROR = -32002
_RESOURCE_ERROR_RETIRED = "2026-07-28"
# The SDK dies of a lone surrogate, which a file's name can hold.
_SURROGATES = re.compile("[\ud800-\udfff]")


async def serve(edition: Edition, settings: Settings) -> None:
    async with running_services(settings) as services:
        await _converse(build_server(edition, services))


async def _converse(server: Server[Any]) -> None:
    """Serve until stdin ends. When cancelled, do not wait for the transport's read of stdin."""
    caller = asyncio.current_task()
    assert caller

    async def session() -> None:
        async with stdio_server() as (incoming, outgoing):
            try:
                await server.run(incoming, outgoing, server.create_initialization_options())
            except asyncio.CancelledError:
                if not caller.cancelling():  # Then the transport failed: stdout is closed.
                    caller.cancel()
                raise

    task = asyncio.create_task(session())
    try:
        await asyncio.shield(task)
    finally:
        task.cancel()


def build_server(edition: Edition, services: Services) -> Server[Any]:
    handlers = _Handlers(Catalog(edition, services.settings), services)
    return Server(
        edition.name,
        version=__version__,
        instructions=handlers.catalog.instructions,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        **(handlers.for_resources() if handlers.catalog.offers_resources else {}),
    )


class _Handlers:
    def __init__(self, catalog: Catalog, services: Services) -> None:
        self.catalog = catalog
        self._services = services

    def for_resources(self) -> dict[str, Any]:
        return {
            "on_list_resources": self.list_resources,
            "on_list_resource_templates": self.list_resource_templates,
            "on_read_resource": self.read_resource,
        }

    async def list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        self._prepare()
        tools = await asyncio.to_thread(lambda: [_listed(tool) for tool in self.catalog.tools])
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        self._prepare()
        call = Call(
            services=self._services,
            name=params.name,
            raw_arguments=params.arguments or {},
            progress=_only_rising(context.session.report_progress),
        )
        reply = await self._cancellable(call_tool(self.catalog, call))
        call.timing.end_phase("response_serialization" if reply.structured else "manager_operation")
        result = _result(reply, context.protocol_version)
        if self._services.settings.timing:
            call.timing.end_phase("response_handoff")
            operation = call.name if self.catalog.find(call.name) else "unknown"
            call.timing.log_call(operation)
            # The request's task ends once the transport has taken the response.
            request = asyncio.current_task()
            assert request
            request.add_done_callback(lambda _: call.timing.log_transport(operation))
        return result

    async def list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[])

    async def list_resource_templates(
        self, context: Context, params: object
    ) -> types.ListResourceTemplatesResult:
        from quire_front.pdf.uris import TEMPLATES

        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(name=name, uri_template=template, description=description)
                for name, template, description in TEMPLATES
            ]
        )

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        from quire_front.pdf.resources import MISSING, read_resource

        try:
            mime_type, content = await self._cancellable(read_resource(self._services, params.uri))
        except Exception as caught:
            error = as_quire_error(caught)
            code, number = str(error.code), _RESOURCE_ERROR
            if context.protocol_version >= _RESOURCE_ERROR_RETIRED:
                number = types.INVALID_PARAMS if code in MISSING else types.INTERNAL_ERROR
            raise MCPError(number, f"{code}: {error.message}", {"code": code}) from None
        part: types.TextResourceContents | types.BlobResourceContents
        if isinstance(content, str):
            part = types.TextResourceContents(uri=params.uri, mime_type=mime_type, text=content)
        else:
            blob = base64.b64encode(content).decode()
            part = types.BlobResourceContents(uri=params.uri, mime_type=mime_type, blob=blob)
        return types.ReadResourceResult(contents=[part])

    def _prepare(self) -> None:
        """Start the workers' parent and the first eviction, once `initialize` is out of the way."""
        self._services.pool.warm_up()
        # Now, while the files are the ones that were loaded: an upgrade may come before a call.
        self._services.in_background(asyncio.to_thread(fingerprint))
        self._services.library.sweep_if_due(self._services.library.store)

    async def _cancellable(self, work: Coroutine[Any, Any, T]) -> T:
        """Cancel `work` once. The SDK would cancel every await of its clean-up as well."""
        task = self._services.in_background(work)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            task.cancel()
            raise


def _listed(tool: Tool[Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool.arguments),
        output_schema=tool.output_schema() if tool.output_schema else None,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only,
            destructive_hint=tool.destructive,
            idempotent_hint=tool.idempotent,
            open_world_hint=tool.open_world,
        ),
    )


def _result(reply: Reply, protocol_version: str) -> types.CallToolResult:
    text = reply.text if reply.text.isascii() else _SURROGATES.sub("\ufffd", reply.text)
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
    match reply.attachment:
        case Picture(data=data, format=image_format):
            encoded = base64.b64encode(data).decode()
            content.append(
                types.ImageContent(type="image", data=encoded, mime_type=f"image/{image_format}")
            )
        case ResourceLink() as link if protocol_version >= _RESOURCE_LINKS_SINCE:
            content.append(
                types.ResourceLink(
                    type="resource_link",
                    uri=link.uri,
                    name=link.name,
                    description=link.description,
                    mime_type=link.mime_type,
                )
            )
    return types.CallToolResult(
        content=content, structured_content=reply.structured, is_error=reply.is_error
    )


def _only_rising(send: Progress) -> Progress:
    """The protocol wants each report of a call's progress to be above the one before."""
    sent = -1.0

    async def progress(done: float, total: float | None, message: str | None) -> None:
        nonlocal sent
        if done > sent:
            sent = done
            await send(done, total, message)

    return progress
