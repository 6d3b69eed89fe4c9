"""The envelope around every `pdf_*` result, and its size as it will be sent."""

import math
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType, field
from msgspec.structs import replace

from quire_front.pdf.base import (
    DOCUMENT_ID_PATTERN,
    FINGERPRINT_PATTERN,
    SCHEMA_VERSION,
    Citation,
    Wire,
)
from quire_front.pdf.budget import BYTES_PER_TOKEN, RESERVE_BYTES, BudgetReport
from quire_front.pdf.faults import ErrorData, error_data
from quire_front.schemas import Schema, output_schema
from quire_front.tool import Call, Reply, ResourceLink, Tool
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref
from quire_model.jobs import Picture
from quire_model.parts import Notice
from quire_model.ranges import spell_ranges

MAX_SUMMARY_CHARACTERS = 2048
UNBUDGETED_MAX_BYTES = 1_000_000
# The keys around the text, the structured content and an attachment.
_RESULT_FRAME_BYTES = len(
    '{"content":[{"type":"text","text":}],"structuredContent":,"isError":false}'
)
_ATTACHMENT_FRAME_BYTES = 64
_MAX_MESSAGES_PER_CODE = 3
_MAX_SPELLED_PAGES = 300  # Characters.


class ToolWarning(Wire):
    code: str
    message: str | UnsetType = UNSET
    page: int | UnsetType = UNSET


class Omission(Wire):
    id: str
    reason: str


class Completion(Wire):
    document_complete: bool
    requested_scope_complete: bool
    result_complete: bool


class TimingReport(Wire):
    phases_ms: dict[str, float]
    total_ms: float


class Diagnostics(Wire, kw_only=True):
    enforcement: dict[str, str] | UnsetType = UNSET
    operation_id: str | UnsetType = UNSET
    timing: TimingReport | UnsetType = UNSET


class Envelope(Wire, kw_only=True):
    schema_version: str = SCHEMA_VERSION
    operation: str
    document_id: str | None
    extraction_fingerprint: str | None
    data: Any
    citations: list[Citation] = field(default_factory=list)
    warnings: list[ToolWarning] = field(default_factory=list)
    diagnostics: Diagnostics | None = None
    omissions: list[Omission] = field(default_factory=list)
    budget: BudgetReport | None = None
    completion: Completion
    next_cursor: str | None = None

    def filled(self, next_cursor: str | None, **fields: Any) -> "Envelope":
        """Return a copy as one reply of a chain. The last has no cursor."""
        completion = replace(self.completion, result_complete=next_cursor is None)
        return replace(self, next_cursor=next_cursor, completion=completion, **fields)


class Summary(Wire, kw_only=True):
    """The tool's own part of the text block. It never holds document text."""

    pages: list[int] | UnsetType = UNSET
    element_count: int | UnsetType = UNSET
    result_count: int | UnsetType = UNSET
    element_id: str | UnsetType = UNSET
    resource_uri: str | UnsetType = UNSET
    source_id: str | UnsetType = UNSET
    output_format: str | UnsetType = UNSET
    markdown_bytes: int | UnsetType = UNSET
    resource_uris: list[str] | UnsetType = UNSET


class Result(msgspec.Struct):
    envelope: Envelope
    summary: Summary = field(default_factory=Summary)
    attachment: Picture | ResourceLink | None = None

    def measure(self) -> int:
        """Return the bytes that this will take, and note them in the budget's usage."""
        report = self.envelope.budget
        size = self._size()
        # Usage is part of what it measures, so writing it may add a digit.
        while report and report.usage.response_bytes < size:
            report.usage.response_bytes = size
            report.usage.estimated_tokens = math.ceil(size / BYTES_PER_TOKEN)
            size = self._size()
        return size

    def within(self, max_bytes: int) -> "Result | None":
        return self if self.measure() <= max_bytes else None

    def reply(self) -> Reply:
        return Reply(self._text(), self.attachment, msgspec.to_builtins(self.envelope))

    def _size(self) -> int:
        size = _RESULT_FRAME_BYTES + RESERVE_BYTES + json_size(self.envelope)
        size += json_size(self._text())
        if isinstance(self.attachment, Picture):
            return size + base64_size(self.attachment.data) + _ATTACHMENT_FRAME_BYTES
        return size + (
            json_size(self.attachment) + _ATTACHMENT_FRAME_BYTES if self.attachment else 0
        )

    def _text(self) -> str:
        envelope = self.envelope
        text = {
            "schemaVersion": SCHEMA_VERSION,
            "operation": envelope.operation,
            "documentId": envelope.document_id,
            "extractionFingerprint": envelope.extraction_fingerprint,
            **msgspec.to_builtins(self.summary),
            "warningCount": len(envelope.warnings),
            "omissionCount": len(envelope.omissions),
            "nextCursor": envelope.next_cursor,
            "completion": envelope.completion,
        }
        if envelope.next_cursor:
            also = "" if self.summary.source_id is UNSET else ", this sourceId and the two IDs"
            text["instruction"] = f"Call again with nextCursor as cursor{also}."
        for too_long in ("resourceUris", "pages", "nextCursor"):
            if json_size(text) > MAX_SUMMARY_CHARACTERS and text.pop(too_long, None):
                moved = f"{too_long} is in structuredContent."
                text["instruction"] = f"{text.get('instruction', '')} {moved}".lstrip()
        return msgspec.json.encode(text).decode()


def new_envelope(
    call: Call,
    ref: Ref,
    data: object,
    completion: Completion,
    enforcement: dict[str, str] | UnsetType = UNSET,
) -> Envelope:
    diagnostics = Diagnostics(enforcement=enforcement)
    if call.services.settings.timing:
        timing = call.timing
        timing.end_phase("manager_operation")
        diagnostics.operation_id = timing.operation_id
        diagnostics.timing = TimingReport(dict(timing.phases_ms), timing.total_ms)
    return Envelope(
        operation=call.name,
        document_id=ref.document_id,
        extraction_fingerprint=ref.fingerprint,
        data=data,
        diagnostics=diagnostics if diagnostics != Diagnostics() else None,
        completion=completion,
    )


def _failure(call: Call, error: QuireError) -> Reply:
    def echo(name: str, pattern: str) -> str | None:
        given = call.raw_arguments.get(name)
        return given if isinstance(given, str) and re.fullmatch(pattern, given) else None

    envelope = Envelope(
        operation=call.name,
        document_id=echo("documentId", DOCUMENT_ID_PATTERN),
        extraction_fingerprint=echo("extractionFingerprint", FINGERPRINT_PATTERN),
        data=error_data(error),
        completion=Completion(False, False, True),
    )
    text = {"operation": call.name, "error": envelope.data.error, "completion": envelope.completion}
    structured = msgspec.to_builtins(envelope)
    return Reply(msgspec.json.encode(text).decode(), structured=structured, is_error=True)


def pdf_tool(*data_types: type, **declared: Any) -> Tool[Any]:
    """Declare a tool that answers, and fails, with an envelope around one of `data_types`."""
    return Tool(failure=_failure, output_schema=lambda: envelope_schema(*data_types), **declared)


def envelope_schema(*data_types: type) -> Schema:
    schema = output_schema(Envelope)
    options = [output_schema(data_type) for data_type in (*data_types, ErrorData)]
    schema["properties"]["data"] = {"anyOf": options} if data_types else {"type": "object"}
    return schema | {"required": list(schema["properties"])}


def merged_warnings(notices: Iterable[tuple[int | None, Notice]]) -> list[ToolWarning]:
    """Merge equal warnings, naming their pages. Their number is bounded, whatever the file."""
    by_code: dict[str, dict[str, list[int]]] = {}
    for page, notice in notices:
        messages = by_code.setdefault(notice.code, {})
        is_too_many = notice.message not in messages and len(messages) >= _MAX_MESSAGES_PER_CODE
        pages = messages.setdefault("Likewise." if is_too_many else notice.message, [])
        pages += [page] if page else []
    return [
        _warning(code, message, sorted(set(pages)))
        for code, messages in by_code.items()
        for message, pages in messages.items()
    ]


def _warning(code: str, message: str, pages: list[int]) -> ToolWarning:
    if len(pages) < 2:
        return ToolWarning(code, message, pages[0] if pages else UNSET)
    spelled = spell_ranges(pages)
    if len(spelled) > _MAX_SPELLED_PAGES:
        spelled = f"{spelled[:_MAX_SPELLED_PAGES].rpartition(',')[0]} and more, {len(pages)} in all"
    return ToolWarning(code, f"{message} Pages {spelled}.")


def fitting(result: Result | None) -> Result:
    if result is not None:
        return result
    raise QuireError(
        Code.RESPONSE_BUDGET_EXCEEDED,
        "Not even the smallest reply fits. Raise budget.estimatedTokens and budget.responseBytes.",
    )


def json_size(value: object) -> int:
    return len(msgspec.json.encode(value))


def base64_size(data: bytes) -> int:
    return 4 * math.ceil(len(data) / 3)
