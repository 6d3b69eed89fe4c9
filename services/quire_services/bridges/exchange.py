"""One authorised request to a caller's endpoint. Its secrets reach no log and no message."""

import re
from urllib.parse import unquote, urlsplit

from quire_limits.https import Request, Response, checked_url
from quire_model.errors import Code, QuireError
from quire_services.failures import log
from quire_services.runtime import Services

JSON = "application/json"
QUOTED_CHARS = 200
_MIN_SECRET_CHARS = 6  # Blanking `v=1` everywhere would garble a message and hide nothing.


async def exchange(services: Services, purpose: str, request: Request) -> Response:
    """Send once and follow no redirect, since URLs are single-use. Anything but 2xx is an error."""
    url = checked_url(request.url)
    log.info("%s: %s %s%s", purpose, request.method, url.host, url.raw_path.split(b"?")[0].decode())
    try:
        response = await services.https.send(request)
    except QuireError as error:
        if error.code != Code.REDIRECT_DENIED:
            raise
        raise QuireError(
            error.code,
            "The server answered with a redirect, which is never followed. Use the final URL.",
        ) from None
    if not 200 <= response.status < 300:
        body = without_secrets(response.body.decode(errors="replace"), request)
        raise QuireError(Code.FETCH_FAILED, f"HTTP {response.status} {body[:QUOTED_CHARS]}".strip())
    return response


def without_secrets(text: str, request: Request) -> str:
    """Error pages often repeat the request's URL or headers."""
    query, authorization = urlsplit(request.url).query, request.headers["Authorization"].strip()
    secrets = [authorization, *authorization.split()[1:], query, *re.findall("=([^&]+)", query)]
    for secret in sorted({*secrets, *map(unquote, secrets)}, key=len, reverse=True):
        if len(secret) >= _MIN_SECRET_CHARS:
            text = text.replace(secret, "[secret]")
    return text


def bare_name(name: str) -> str:
    """Return the last part of a name from outside, which is never trusted as a path."""
    return "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1])).strip(" .")[-255:]
