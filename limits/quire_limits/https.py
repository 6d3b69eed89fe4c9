"""The one HTTPS client, for sources, bridges and cloud OCR.

Each hop's name is resolved once, every address must be public, and the connection goes to one of
those addresses, so a second answer from DNS cannot redirect it. Nothing here logs.
"""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property

import httpx2
import msgspec

from quire_limits.addresses import HTTPS_PORT, is_named, is_public
from quire_model.errors import Code, QuireError

Resolver = Callable[[str, int], Awaitable[Sequence[str]]]
Sink = Callable[[bytes], object]

_REDIRECTS = (301, 302, 303, 307, 308)
_CONNECT_SECONDS = 10  # Then the next address is tried.
_ERROR_BODY_BYTES = 4096


class Request(msgspec.Struct, kw_only=True, frozen=True):
    url: str
    max_bytes: int  # For the body of a 2xx response.
    limit_name: str  # The setting to raise if the body is larger.
    method: str = "GET"
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    timeout_seconds: float = 30  # For the whole exchange, however slowly bytes trickle in.
    max_redirects: int = 0  # Leave at 0 when the headers hold a secret.


class Response(msgspec.Struct, frozen=True):
    status: int
    content_type: str
    body: bytes  # Of a response that is not 2xx, only the start.


async def system_resolver(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class HttpsClient:
    def __init__(
        self, allow_hosts: Sequence[str] = (), resolver: Resolver = system_resolver
    ) -> None:
        self._allow_hosts = allow_hosts
        self._resolver = resolver

    async def send(self, request: Request, sink: Sink | None = None) -> Response:
        """Send once, with no retry. With a `sink`, a 2xx body goes there and is not returned."""
        url = checked_url(request.url)
        try:
            async with asyncio.timeout(request.timeout_seconds):
                return await self._follow(request, url, sink)
        except (TimeoutError, httpx2.TimeoutException):
            raise QuireError(
                Code.FETCH_TIMEOUT,
                f"{url.host} did not finish answering in {request.timeout_seconds:g} s. "
                "Try again later.",
            ) from None
        except httpx2.HTTPError as error:
            raise _failed(url.host, _cause_of(error)) from None

    async def _follow(self, request: Request, url: httpx2.URL, sink: Sink | None) -> Response:
        tls = await asyncio.to_thread(lambda: self._tls)
        for hop in range(request.max_redirects + 1):
            async with httpx2.AsyncHTTPTransport(verify=tls, trust_env=False) as transport:
                try:
                    response = await self._connect(transport, request, url)
                except QuireError as error:
                    if hop and error.code == Code.URL_DENIED:
                        raise QuireError(
                            Code.REDIRECT_DENIED, f"After a redirect: {error}"
                        ) from None
                    raise
                if response.status_code not in _REDIRECTS:
                    return await _read(response, request, url.host, sink)
            try:
                url = checked_url(str(url.join(response.headers["location"])))
            except (QuireError, KeyError, httpx2.InvalidURL):
                break
        raise QuireError(
            Code.REDIRECT_DENIED,
            "The server redirects too often, or to where it may not. Use the final https address.",
        )

    async def _connect(
        self, transport: httpx2.AsyncHTTPTransport, request: Request, url: httpx2.URL
    ) -> httpx2.Response:
        host, port = url.raw_host.decode(), url.port or HTTPS_PORT
        try:
            addresses = await self._resolver(host, port)
        except (OSError, UnicodeError):
            addresses = []
        if not is_named(host, port, self._allow_hosts) and not all(map(is_public, addresses)):
            raise QuireError(
                Code.URL_DENIED,
                f"{host} is not a public address. To trust it, start with --allow-host {host}.",
            )
        headers = {
            "Host": url.netloc.decode(),
            "Accept-Encoding": "identity",
            "User-Agent": "quire",
        }
        failure = "its name could not be resolved"
        for address in addresses:
            pinned = httpx2.Request(
                request.method,
                url.copy_with(host=address),
                headers=headers | _checked_headers(request.headers),
                content=request.body,
                extensions={"sni_hostname": host, "timeout": {"connect": _CONNECT_SECONDS}},
            )
            try:
                return await transport.handle_async_request(pinned)
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:  # Nothing was sent yet.
                failure = _cause_of(error)
        raise _failed(host, failure)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()


def checked_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip())
        has_host = bool(url.host) and 0 < (url.port or HTTPS_PORT) < 2**16
    except (httpx2.InvalidURL, UnicodeError):
        raise QuireError(Code.INVALID_SOURCE, "The URL is malformed. Check its spelling.") from None
    if url.scheme != "https":
        raise QuireError(Code.URL_DENIED, "Only https URLs are allowed.")
    if url.userinfo:
        raise QuireError(
            Code.URL_DENIED, "A URL may not hold a user name or password. Remove them."
        )
    if not has_host:
        raise QuireError(
            Code.INVALID_SOURCE, "The URL has no valid host or port. Check its spelling."
        )
    return url


def _checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise QuireError(
                Code.INVALID_SOURCE, f"The {name} header must be one line of ASCII text."
            )
    return {name: value.strip() for name, value in headers.items()}


async def _read(
    response: httpx2.Response, request: Request, host: str, sink: Sink | None
) -> Response:
    too_large = QuireError(
        Code.DOCUMENT_TOO_LARGE,
        f"The response is larger than {request.max_bytes:,} bytes. Raise {request.limit_name}.",
    )
    if response.is_success:
        if int(response.headers.get("content-length", 0)) > request.max_bytes:
            raise too_large
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise _failed(host, "it compressed the response although asked not to")
    body, size = bytearray(), 0
    write = sink if sink and response.is_success else body.extend
    async for chunk in response.aiter_raw():
        size += len(chunk)
        if response.is_success and size > request.max_bytes:
            raise too_large
        write(chunk)
        if not response.is_success and size > _ERROR_BODY_BYTES:
            break
    return Response(response.status_code, response.headers.get("content-type", ""), bytes(body))


def _cause_of(error: Exception) -> str:
    """Word a failure without the library's message, which may quote a URL or a header."""
    if "certificate" in str(error).lower():
        return "its TLS certificate is not trusted for that name"
    is_early = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
    return "no connection could be made" if is_early else "the connection broke off"


def _failed(host: str, cause: str) -> QuireError:
    return QuireError(
        Code.FETCH_FAILED, f"{host} could not be reached: {cause}. Check the address."
    )
