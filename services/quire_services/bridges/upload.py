"""Sending a written document to a caller's endpoint, in a JSON envelope."""

import asyncio
from pathlib import Path
from typing import Any

import msgspec

from quire_limits.https import Request
from quire_limits.paths import too_large
from quire_model.errors import QuireError
from quire_model.formats import require_format
from quire_services.bridges.exchange import JSON, bare_name, exchange
from quire_services.runtime import Services

TIMEOUT_SECONDS = 60
LIMIT_NAME = "WRITE_DOC_MAX_BYTES"
MAX_RECEIPT_BYTES = 16_384  # More would crowd the reply. Some receivers repeat the whole file.
_HALF_AN_UPLOAD = "uploadUrl and uploadAuthHeader must be provided together"


class Upload(msgspec.Struct, frozen=True, rename="camel"):
    """The outcome, under the names that it has in a tool's result."""

    uploaded: bool
    upload_attachment: Any = None
    upload_status: int | None = None
    upload_error: str | None = None

    @property
    def destination(self) -> str:
        receipt = self.upload_attachment if isinstance(self.upload_attachment, dict) else {}
        return str(receipt.get("content") or receipt.get("id") or "remote endpoint")


async def upload(
    services: Services,
    path: Path,
    data: bytes,
    url: str | None,
    auth_header: str | None,
    name: str | None,
) -> Upload:
    """A failure is an outcome like any other, because the local file has been written."""
    if not url or not auth_header:
        return Upload(False, upload_error=_HALF_AN_UPLOAD)
    limit = services.settings.write_doc_max_bytes
    if len(data) > limit:
        return Upload(False, upload_error=f"upload failed: {too_large(limit, LIMIT_NAME)}")
    envelope = {
        "data": data,
        "filename": bare_name(name or "") or path.name,
        "mimeType": require_format(path).media_type,
        "size": len(data),
    }
    request = Request(
        url=url,
        method="POST",
        headers={"Authorization": auth_header, "Content-Type": JSON, "Accept": JSON},
        body=await asyncio.to_thread(msgspec.json.encode, envelope),
        max_bytes=2 * limit + MAX_RECEIPT_BYTES,
        limit_name=LIMIT_NAME,
        timeout_seconds=TIMEOUT_SECONDS,
    )
    try:
        response = await exchange(services, "upload", request)
    except QuireError as error:
        return Upload(False, upload_error=f"upload failed: {error}")
    return Upload(True, await asyncio.to_thread(_receipt, response.body), response.status)


def _receipt(body: bytes) -> Any:
    try:
        receipt = msgspec.json.decode(body)
        if isinstance(receipt, dict) and receipt.get("attachment"):
            receipt = receipt["attachment"]
        size = len(msgspec.json.encode(receipt))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if size > MAX_RECEIPT_BYTES:
        return {"omitted": f"The receiver's answer is too long to repeat: {size:,} bytes."}
    return receipt
