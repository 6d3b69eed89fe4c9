"""QUIRE_TIMING: where a call's time went. It never records a path, a query or any content."""

import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec


class Timing:
    def __init__(self) -> None:
        self.operation_id = str(uuid.uuid4())
        self.phases_ms: dict[str, float] = {}
        self._began = self._phase_began = time.perf_counter()

    @property
    def total_ms(self) -> float:
        return _ms_since(self._began)

    def end_phase(self, name: str) -> None:
        """Give `name` the time since the phase before it ended."""
        self.phases_ms[name] = round(self.phases_ms.get(name, 0) + _ms_since(self._phase_began), 3)
        self._phase_began = time.perf_counter()

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Time a step within a phase."""
        began = time.perf_counter()
        yield
        self.phases_ms[name] = _ms_since(began)

    def log_call(self, operation: str) -> None:
        self._log("pdf-decompiler-timing", operation, phasesMs=self.phases_ms)

    def log_transport(self, operation: str) -> None:
        self._log("pdf-decompiler-transport-timing", operation, phase="stdio_response_completion")

    def _log(self, label: str, operation: str, **detail: object) -> None:
        line = {"operationId": self.operation_id, "operation": operation, **detail}
        encoded = msgspec.json.encode(line | {"totalMs": self.total_ms}).decode()
        print(f"[{label}] {encoded}", file=sys.stderr, flush=True)


def _ms_since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 3)
