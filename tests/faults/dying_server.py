"""`dying_server.py N FLAG...`: a server that dies before its Nth rename or removal."""

import os
import sys
from itertools import count

from quire_front.cli.main import quire_mcp

fatal, steps = int(sys.argv.pop(1)), count(1)


def watch(event, arguments):
    if event in ("os.rename", "os.link", "os.remove"):
        names = [os.fspath(it) for it in arguments[:2] if not isinstance(it, int)]
        matters = any(it.endswith((".pending", ".docx", ".pdf", ".json")) for it in names)
        if matters and next(steps) == fatal:
            os._exit(1)


sys.addaudithook(watch)
quire_mcp()
