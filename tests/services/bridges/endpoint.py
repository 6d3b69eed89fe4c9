"""A loopback endpoint whose answer each test sets, and services that may reach only it."""

import json
from contextlib import asynccontextmanager

from quire_services.runtime import running_services
from tests.support.servers import settings_for

TOKEN, QUERY = "token-5ecret", "signature-5ecret"
AUTH = f"Bearer {TOKEN}"


def answering(body, status=200, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content_Type": "application/json; charset=utf-8"} | headers
    return lambda exchange: exchange.answer(data, status, **headers)


def echoing(status):
    """Answer as careless error pages do, with the request's own URL and credentials."""

    def respond(exchange):
        said = f"refused {exchange.path} for {exchange.headers['Authorization']} {'x' * 500}"
        exchange.answer(said.encode(), status)

    return respond


def signed(server):
    return f"{server.url}/files/7?signature={QUERY}"


@asynccontextmanager
async def services_for(server, root, **settings):
    async with running_services(settings_for(root, allow_hosts=(server.host,), **settings)) as made:
        yield made
