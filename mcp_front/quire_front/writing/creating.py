"""The steps that all create-* tools share: place, write, register, upload and answer.

A document is complete in memory before anything is written, so a failure leaves no file.
"""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from quire_front.projects import project_of
from quire_front.tool import Arguments, Call, Reply, json_failure, json_reply
from quire_model.errors import QuireError
from quire_services.editing.service import EditService
from quire_services.projects.placement import NewDocument, Placement
from quire_services.projects.project import Saved
from quire_services.projects.records import Citation
from quire_services.projects.registry import DuplicateTitle
from quire_services.runtime import Services

ClientMode = Literal["agent", "interactive"]

PASTED_TEXT_CHARS = 1024  # A body this long in one string was pasted by a person.
OVERWROTE = 'It replaced the file of that name, which edit-doc with action "undo" brings back.'
_KINDS = {".docx": "DOCX", ".xlsx": "XLSX", ".md": "MARKDOWN", ".pdf": "PDF"}
_FOR_AGENTS_ONLY = ("enforcement", "styleConfig", "lineage", "memoriesApplied")
_HALF_AN_UPLOAD = "uploadUrl and uploadAuthHeader must be provided together"


class CreateArguments(Arguments, kw_only=True):
    output_path: Annotated[str | None, Meta(description="A bare name goes into docs/")] = None
    category: Annotated[
        str | None, Meta(description="contracts, technical, business, legal, meeting or research")
    ] = None
    tags: list[str] | None = None
    description: str | None = None
    doc_type: str | None = None
    dry_run: bool = False
    enforce_docs_folder: bool | None = None
    prevent_duplicates: Annotated[bool, Meta(description="false overwrites outputPath")] = True
    client_hint: Literal["auto", "agent", "interactive"] | None = None
    upload_url: str | None = None
    upload_auth_header: str | None = None
    upload_filename: str | None = None


class Creation:
    """One call of a create tool. Get it from `begin_creation`."""

    def __init__(self, call: Call, arguments: CreateArguments, placement: Placement) -> None:
        self._call, self._arguments = call, arguments
        self.placement = placement
        self._content = b""

    def preview(self, details: Mapping[str, Any], warnings: Sequence[str] = ()) -> Reply:
        """Answer a dry run. `details` are the tool's own keys of `preview`."""
        placement = self.placement
        common = {
            "outputPath": str(placement.path),
            "category": placement.category,
            "tags": self._arguments.tags or None,
            "wasCategorized": placement.was_categorized,
        }
        return json_reply(
            {
                "success": True,
                "dryRun": True,
                "preview": common | dict(details),
                "enforcement": self._enforcement(),
                **({"warnings": list(warnings)} if warnings else {}),
                "message": f"DRY RUN: nothing was written. The file would go to {placement.path}",
            }
        )

    def describe(self, description: str) -> None:
        """Set the description, for a tool that learns it only from the finished document."""
        document = msgspec.structs.replace(self.placement.document, description=description)
        self.placement = msgspec.structs.replace(self.placement, document=document)

    async def save(
        self, content: bytes, *, citations: Sequence[Citation] = (), take_reads: bool = False
    ) -> Saved:
        self._content = content
        service = self._call.services.shared(edit_service)
        return await service.create(self.placement, content, citations, take_reads)

    async def reply(
        self,
        saved: Saved,
        details: Mapping[str, Any],
        *,
        notes: Sequence[str] = (),
        warnings: Sequence[str] = (),
    ) -> Reply:
        """Upload if asked to, and answer. `notes` are further lines of an agent's message."""
        mode = client_mode(self._call, self._arguments.client_hint)
        if saved.duplicate_prevented and not self._arguments.prevent_duplicates:
            kept = f"{self.placement.path} was kept. To overwrite it, give it as outputPath."
            warnings = [*warnings, kept]
        result: dict[str, Any] = {
            "success": True,
            "filePath": str(saved.path),
            "clientMode": mode,
            "category": self.placement.category,
            "tags": self._arguments.tags or None,
            "wasCategorized": self.placement.was_categorized,
            "registryEntry": registry_entry(saved),
            "enforcement": self._enforcement() | {"duplicatePrevented": saved.duplicate_prevented},
            **({"overwrote": True} if saved.overwrote else {}),
            **details,
            **({"warnings": list(warnings)} if warnings else {}),
        }
        upload, destination = await self._upload(saved)
        result |= upload
        if mode == "interactive":
            result = {key: value for key, value in result.items() if key not in _FOR_AGENTS_ONLY}
            result["message"] = _short_message(saved, destination, upload.get("uploadError"))
        else:
            kind = _KINDS[self.placement.document.extension]
            outcome = f"Uploaded to {destination}" if destination else upload.get("uploadError")
            lines = [
                f"{kind} FILE WRITTEN TO DISK at: {saved.path}",
                OVERWROTE if saved.overwrote else None,
                outcome,
                *notes,
            ]
            result["message"] = "\n".join(filter(None, lines))
        return json_reply(result)

    async def _upload(self, saved: Saved) -> tuple[dict[str, Any], str | None]:
        """Return the result's upload keys and, after a success, where the file went."""
        arguments = self._arguments
        url, auth_header = arguments.upload_url, arguments.upload_auth_header
        if not url and not auth_header:
            return {}, None
        from quire_services.bridges.upload import Upload, upload

        outcome = Upload(False, upload_error=_HALF_AN_UPLOAD)
        if url and auth_header:
            services, name = self._call.services, arguments.upload_filename
            outcome = await upload(services, saved.path, self._content, url, auth_header, name)
        return msgspec.to_builtins(outcome), outcome.destination if outcome.uploaded else None

    def _enforcement(self) -> dict[str, Any]:
        return {
            "docsFolderEnforced": self.placement.docs_folder_enforced,
            "categorized": self.placement.was_categorized,
            "categoryApplied": self.placement.category,
        }


async def begin_creation(
    call: Call,
    arguments: CreateArguments,
    *,
    title: str,
    extension: str,
    description: str | None = None,
    unique_title: bool = False,
    classify_description: bool = False,
) -> Creation:
    """Choose the path, and refuse what would fail later. `description` is the default one."""
    project = project_of(call.services)
    document = NewDocument(
        title=title,
        extension=extension,
        output_path=arguments.output_path,
        category=arguments.category,
        tags=tuple(arguments.tags or ()),
        description=arguments.description or description,
        enforce_docs_folder=arguments.enforce_docs_folder,
        prevent_duplicates=arguments.prevent_duplicates,
        unique_title=unique_title,
        classify_description=classify_description,
    )
    placement = await asyncio.to_thread(project.place, document)
    if not arguments.dry_run:
        await asyncio.to_thread(project.refuse_duplicate, placement)
    return Creation(call, arguments, placement)


def edit_service(services: Services) -> EditService:
    """For `Services.shared`."""
    versions, limit = services.library.store.versions, services.settings.max_document_bytes
    return EditService(services.policy, project_of(services), versions, limit)


def client_mode(call: Call, hint: ClientMode | Literal["auto"] | None) -> ClientMode:
    if hint is not None and hint != "auto":
        return hint
    paragraphs = call.raw_arguments.get("paragraphs")
    if isinstance(paragraphs, list) and len(paragraphs) == 1:
        paragraphs = paragraphs[0]
    is_pasted = isinstance(paragraphs, str) and len(paragraphs) > PASTED_TEXT_CHARS
    return call.services.settings.client_type or ("interactive" if is_pasted else "agent")


def registry_entry(saved: Saved) -> dict[str, str | None]:
    return {"id": saved.entry.id, "category": saved.entry.category}


def create_failure(call: Call, error: QuireError) -> Reply:
    if not isinstance(error, DuplicateTitle):
        return json_failure(call, error)
    failure = {
        "success": False,
        "error": error.code,
        "duplicate": True,
        "existingPath": str(error.existing_path),
        "existingTitle": error.existing_title,
        **({"tooManyVersions": True} if error.too_many_versions else {}),
        "message": error.message,
    }
    return json_reply(failure, is_error=True)


def _short_message(saved: Saved, destination: str | None, upload_error: str | None) -> str:
    if destination:
        return f"Created and uploaded: {saved.path} → {destination}"
    if upload_error:
        cause = upload_error.removeprefix("upload failed: ")
        return f"Created locally at {saved.path}; upload failed: {cause}"
    return f"Created: {saved.path}"
