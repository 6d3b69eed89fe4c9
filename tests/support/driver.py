"""A server that plain functions can call, and that records the work which its pool is given."""

import json
import logging
import re
import traceback
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal

from quire_limits.https import HttpsClient
from tests.support.servers import connect, text_of

# Far beyond any deadline of the server's: this only turns a hang into a failure.
HANG_SECONDS = 180
_TEXT_FAILURE = re.compile(r"\[(\w+)\]\s*$")


class Driver:
    def __init__(self, root, portal, client, stacks):
        self.root, self.portal, self.client = root, portal, client
        self.services = client.services
        self.services.https = HttpsClient(resolver=_resolve_nothing)
        self.jobs = []
        self._stacks = stacks
        stream = self.services.pool.stream

        def recorded(job, *arguments, **options):
            self.jobs.append(job)
            return stream(job, *arguments, **options)

        self.services.pool.stream = recorded

    def put(self, name, data):
        (self.root / name).write_bytes(data)
        return name

    def start(self, tool, /, **arguments):
        """Return a future of the call's result."""
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        """Return the result, which may be any error but an internal one."""
        self._stacks.clear()
        result = self.start(tool, **arguments).result(HANG_SECONDS)
        result.model_dump_json()  # As a transport would have to.
        assert "internal_error" not in text_of(result), "".join(self._stacks) or text_of(result)
        return result

    def text(self, tool, /, **arguments):
        """Return the text of a call that must succeed."""
        result = self.call(tool, **arguments)
        assert not result.is_error, text_of(result)
        return text_of(result)

    def shown(self, name, data, **arguments):
        """Store a file, and return its text as read in depth."""
        source = {"filePath": self.put(name, data), "mode": "indepth"}
        return self.text("read-doc", **source | arguments)

    def read(self, name, **arguments):
        """Return the result of reading a file in depth, however busy the machine is."""
        for _ in range(HANG_SECONDS // 20):
            result = self.call("read-doc", filePath=name, mode="indepth", **arguments)
            if not text_of(result).startswith("Incomplete"):
                break
        return result


@contextmanager
def driving(root, **settings):
    root.mkdir(parents=True, exist_ok=True)
    with (
        _logged_stacks() as stacks,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(connect(root, **settings)) as client,
    ):
        yield Driver(root, portal, client, stacks)


def code_of(result):
    """Return a result's error code, in whichever way its tool words it. None means success."""
    if not result.is_error:
        return None
    if result.structured_content:
        return result.structured_content["data"]["error"]["code"]
    if found := _TEXT_FAILURE.search(text_of(result)):
        return found[1]
    return json.loads(text_of(result))["error"]


def reference_of(opened):
    return {key: opened.structured_content[key] for key in ("documentId", "extractionFingerprint")}


async def _resolve_nothing(host, port):
    return []


@contextmanager
def _logged_stacks():
    stacks, log, handler = [], logging.getLogger("quire"), logging.Handler()
    handler.emit = lambda record: (
        record.exc_info and stacks.extend(traceback.format_exception(record.exc_info[1]))
    )
    level = log.level
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    try:
        yield stacks
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
