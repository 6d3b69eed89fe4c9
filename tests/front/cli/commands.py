"""Runs `quire` in this process, through its real entry point."""

import gc
import logging
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, StringIO, TextIOWrapper
from typing import NamedTuple
from unittest.mock import patch

from quire_front.cli import main
from tests.support.servers import PATIENT_MS


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def quire(*words, entry=main.quire, **variables):
    variables.setdefault("QUIRE_PAGE_TIMEOUT_MS", str(PATIENT_MS))
    variables.setdefault("QUIRE_SLOW_PAGE_TIMEOUT_MS", str(2 * PATIENT_MS))
    out, err = TextIOWrapper(BytesIO(), "utf-8", write_through=True), StringIO()
    with (
        patch.object(sys, "argv", ["quire", *map(str, words)]),
        patch.dict(os.environ, variables),
        patch.object(logging, "basicConfig"),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            entry()
        except SystemExit as end:
            status = end.code
        finally:
            gc.enable()
            gc.unfreeze()
    if isinstance(status, str):
        status, err = 1, StringIO(f"{err.getvalue()}{status}\n")
    return Ran(status, out.buffer.getvalue().decode().replace(os.linesep, "\n"), err.getvalue())
