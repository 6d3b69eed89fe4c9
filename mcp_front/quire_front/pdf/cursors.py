"""Cursors: base64url JSON, a dot, and its HMAC-SHA-256. They hold no query, path or content."""

import asyncio
import base64
import hashlib
import time
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, hmac

from quire_cache.keys import Key, current_keys
from quire_front.tool import Call
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref

T = TypeVar("T")

VERSION = 3
MAX_CURSOR_CHARACTERS = 4096
_START_AGAIN = "Call again without a cursor."


class _Payload(msgspec.Struct):
    v: int
    kid: str
    iat: int  # Milliseconds.
    exp: int
    doc: str
    fp: str
    tool: str
    args: str
    pos: msgspec.Raw


class Cursors(msgspec.Struct, frozen=True):
    """Issues and reads the cursors of one tool on one generation, at one moment."""

    keys: Sequence[Key]
    tool: str
    ref: Ref
    now_ms: int
    lifetime_ms: int

    def issue(self, position: object, arguments: object = None) -> str:
        key = self.keys[0]
        assert key.secret
        payload = _Payload(
            VERSION,
            key.id,
            self.now_ms,
            self.now_ms + self.lifetime_ms,
            self.ref.document_id,
            self.ref.fingerprint,
            self.tool,
            _digest(key.secret, arguments),
            msgspec.Raw(msgspec.json.encode(position)),
        )
        body = _encode(msgspec.json.encode(payload))
        cursor = f"{body}.{_encode(_signer(key.secret, body).finalize())}"
        if len(cursor) > MAX_CURSOR_CHARACTERS:
            raise QuireError(
                Code.CURSOR_TOO_LARGE, "The cursor would be too long. Ask for fewer pages."
            )
        return cursor

    def read(self, cursor: str, position_type: type[T], arguments: object = None) -> T:
        payload, secret = self._authenticate(cursor)
        expected = (VERSION, self.ref.document_id, self.ref.fingerprint, self.tool)
        if (payload.v, payload.doc, payload.fp, payload.tool) != expected:
            raise stale_cursor("belongs to another document or tool")
        if payload.exp < self.now_ms:
            raise stale_cursor("has expired")
        if payload.args != _digest(secret, arguments):
            raise changed_arguments()
        try:
            return msgspec.json.decode(payload.pos, type=position_type)
        except msgspec.DecodeError:
            raise stale_cursor("comes from another version of Quire") from None

    def _authenticate(self, cursor: str) -> tuple[_Payload, bytes]:
        if len(cursor) > MAX_CURSOR_CHARACTERS:
            raise QuireError(
                Code.CURSOR_TOO_LARGE, f"That is too long for a cursor. {_START_AGAIN}"
            )
        body, _, signature = cursor.partition(".")
        try:
            payload = msgspec.json.decode(_decode(body), type=_Payload)
            key = next(key for key in self.keys if key.id == payload.kid)
            if key.secret is None:
                raise QuireError(Code.RETIRED_CURSOR_KEY, f"Its key was retired. {_START_AGAIN}")
            _signer(key.secret, body).verify(_decode(signature))
        except (ValueError, msgspec.DecodeError, RecursionError, StopIteration, InvalidSignature):
            raise QuireError(
                Code.INVALID_CURSOR, "The cursor is damaged. Pass nextCursor exactly as it came."
            ) from None
        return payload, key.secret


async def cursors_for(call: Call, ref: Ref) -> Cursors:
    now, services = time.time(), call.services
    keys = await asyncio.to_thread(current_keys, services.library.store.root, now)
    return Cursors(keys, call.name, ref, int(now * 1000), services.settings.cursor_ttl_ms)


def stale_cursor(cause: str) -> QuireError:
    return QuireError(Code.STALE_CURSOR, f"The cursor {cause}. {_START_AGAIN}")


def changed_arguments() -> QuireError:
    return QuireError(
        Code.CHANGED_CURSOR_ARGUMENTS,
        "The arguments differ from the cursor's. Repeat them unchanged.",
    )


def _digest(secret: bytes, arguments: object) -> str:
    # Keyed, so that a short query cannot be guessed from its cursor.
    return hashlib.blake2s(msgspec.json.encode(arguments), key=secret, digest_size=8).hexdigest()


def _signer(secret: bytes, body: str) -> hmac.HMAC:
    signer = hmac.HMAC(secret, hashes.SHA256())
    signer.update(body.encode())
    return signer


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    data = base64.urlsafe_b64decode(text + "==")
    if _encode(data) != text:  # The decoder forgives stray characters and unused bits.
        raise ValueError("not the canonical spelling")
    return data
