"""Fetching a document that a remote endpoint serves in a JSON envelope."""

import asyncio
import binascii

import msgspec

from quire_limits.https import Request, Response
from quire_limits.paths import too_large
from quire_model.errors import Code, QuireError
from quire_model.formats import format_of
from quire_services.bridges.exchange import JSON, bare_name, exchange
from quire_services.documents.sources import Source, source_of_bytes
from quire_services.runtime import Services

TIMEOUT_SECONDS = 30
LIMIT_NAME = "READ_DOC_MAX_BYTES"
_ENCODED_GROWTH = 1.5  # Base64 takes 4/3, and line breaks and escaped slashes a little more.
_ENVELOPE_BYTES = 16_384
_STANDARD_ALPHABET = str.maketrans("-_", "+/", " \t\r\n")


class _Envelope(msgspec.Struct):
    data: str
    filename: str | None = None


async def fetch_document(
    services: Services, url: str, auth_header: str, fallback_name: str | None = None
) -> Source:
    """Return the document, which stays in memory and out of the persistent cache."""
    limit = services.settings.read_doc_max_bytes
    request = Request(
        url=url,
        headers={"Authorization": auth_header, "Accept": JSON},
        max_bytes=int(limit * _ENCODED_GROWTH) + _ENVELOPE_BYTES,
        limit_name=LIMIT_NAME,
        timeout_seconds=TIMEOUT_SECONDS,
    )
    try:
        response = await exchange(services, "read-doc", request)
        return await asyncio.to_thread(open_envelope, response, fallback_name, limit)
    except QuireError as error:
        cause = too_large(limit, LIMIT_NAME) if error.code == Code.DOCUMENT_TOO_LARGE else error
        raise QuireError(error.code, f"read-doc fetch failed: {cause}") from None


def open_envelope(response: Response, fallback_name: str | None, max_bytes: int) -> Source:
    media_type = response.content_type.partition(";")[0].strip().lower()
    if media_type != JSON and not media_type.endswith("+json"):
        raise _malformed(f"its content type is {media_type[:60]!r}, not {JSON}")
    try:
        envelope = msgspec.json.decode(response.body.removeprefix(b"\xef\xbb\xbf"), type=_Envelope)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise _malformed("it is not a JSON object with a string `data`") from None
    try:
        text = envelope.data.translate(_STANDARD_ALPHABET)
        data = binascii.a2b_base64(text + "=" * (-len(text) % 4), strict_mode=True)
    except ValueError:
        raise _malformed("its `data` is not base64") from None
    if not data:
        raise _malformed("its `data` is empty")
    if len(data) > max_bytes:
        raise too_large(max_bytes, LIMIT_NAME)
    names = [bare_name(name or "") for name in (envelope.filename, fallback_name)]
    name = next(filter(format_of, names), names[0] or names[1])
    if not name:
        raise _malformed("it names no file, so the type is unknown, and `filename` was not passed")
    return source_of_bytes(name, data)


def _malformed(cause: str) -> QuireError:
    return QuireError(
        Code.INVALID_ENVELOPE,
        f"The response cannot be read: {cause}. The endpoint must answer with "
        '{"data": <base64>, "filename": <name>}.',
    )
