"""The one adapter of formulon, the formula engine, which is a WebAssembly module.

Its own Python binding is not used: that takes 4 s to compile the module, cannot stop a long
computation, and is unusable after one failure. Compiled code is never stored, since a worker could
tamper with it. On Linux, workers inherit it from their parent.
"""

import atexit
import ctypes
import math
import platform
import struct
from collections.abc import Set
from datetime import datetime
from functools import cache
from importlib.metadata import distribution
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from quire_limits.memory import return_freed_memory
from quire_model.places import Area
from quire_worker.formats.xlsx.write.markup import ErrorValue, Value

if TYPE_CHECKING:
    import wasmtime

# Instructions, so that the outcome depends on the workbook alone. About 8 s of processor time.
MAX_FUEL = 22_000_000_000
MAX_MEMORY_BYTES = 2**30
BEYOND_ENGINE = "Quire's formula engine cannot work them out"
TOO_LARGE = "they are more work than Quire's formula engine takes on at once"

_MODULE = "formulon/_wasm/formulon_capi.wasm"
_WINCH = 2  # wasmtime's baseline compiler: a sixth of the time, for code of half the speed.
_SETTLED = 1e-12  # Iteration stops at a smaller change.
_NUMBER, _BOOLEAN, _TEXT, _ERROR = 1, 2, 3, 4
_NEEDS_SERVICE, _ANY_COUNT = 3, 0xFFFFFFFF
_SCRATCH_BYTES = 64
_DIFFER_ON_MAC = {"CHAR", "CODE", "ENCODEURL", "FILTERXML", "GROUPBY", "PIVOTBY", "SORT", "SORTBY"}


class Doubt(NamedTuple):
    """Stands for a result that cannot be vouched for."""

    reason: str


_ERRORS: dict[int, ErrorValue | Doubt] = {
    0: ErrorValue("#NULL!"),
    1: ErrorValue("#DIV/0!"),
    2: ErrorValue("#VALUE!"),
    3: ErrorValue("#REF!"),
    4: Doubt("they use a name that is not defined, or text without its quotes"),
    5: ErrorValue("#NUM!"),
    6: ErrorValue("#N/A"),
    8: Doubt("their results need cells that are taken"),
    9: Doubt("they give #CALC!, as for an empty array"),
}


class EngineFailure(Exception):
    """Its text is a reason, as a `Doubt` has."""


@cache
def preload() -> "tuple[wasmtime.Engine, wasmtime.Module]":
    import wasmtime
    from wasmtime import _bindings

    config = wasmtime.Config()
    config.parallel_compilation = False  # A fork would lose the threads.
    config.memory_init_cow = False  # Or forked workers would share a file.
    config.consume_fuel = True
    if platform.machine().lower() in ("x86_64", "amd64"):
        _bindings.wasmtime_config_strategy_set(config.ptr(), _WINCH)
    engine = wasmtime.Engine(config)
    module = wasmtime.Module.from_file(engine, str(distribution("formulon").locate_file(_MODULE)))
    return_freed_memory()  # Compiling frees 90 MB.
    return engine, module


class _Instance:
    """The module with a memory of its own. It can reach no file."""

    def __init__(self) -> None:
        import wasmtime

        engine, module = preload()
        self.store = store = wasmtime.Store(engine)
        store.set_wasi(wasmtime.WasiConfig())
        store.set_fuel(MAX_FUEL)
        store.set_limits(memory_size=MAX_MEMORY_BYTES)
        linker = wasmtime.Linker(engine)
        linker.define_wasi()
        on_growth = wasmtime.FuncType([wasmtime.ValType.i32()], [])
        linker.define_func("env", "emscripten_notify_memory_growth", on_growth, lambda _: None)
        self.exports: Any = linker.instantiate(store, module).exports(store)
        self.memory = cast("wasmtime.Memory", self.exports["memory"])
        self.call("_initialize")
        self.scratch = self.put(bytes(_SCRATCH_BYTES))

    def call(self, name: str, *arguments: float) -> int:
        import wasmtime

        try:
            return int(self.exports[name](self.store, *arguments) or 0)
        except (wasmtime.Trap, wasmtime.WasmtimeError):
            raise EngineFailure(BEYOND_ENGINE if self.store.get_fuel() else TOO_LARGE) from None

    def must(self, name: str, *arguments: float) -> None:
        if self.call(name, *arguments):
            raise EngineFailure(BEYOND_ENGINE)

    def put(self, data: bytes) -> int:
        if not (address := self.call("malloc", len(data))):
            raise EngineFailure(TOO_LARGE)
        self.memory.write(self.store, data, address)
        return address

    def answer(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self.memory.get_buffer_ptr(self.store), self.scratch)


class Results:
    """A computed workbook. Sheets count from 0. Anything here may raise `EngineFailure`."""

    def __init__(self, xlsx: bytes, functions: Set[str], iterations: int = 0) -> None:
        """Without `iterations`, a circle gives #REF!, and a formula that reads itself 0."""
        self._instance = it = _Instance()
        it.must("fm_workbook_load", it.put(xlsx), len(xlsx), it.scratch)
        (self._book,) = it.answer("<i")
        # As Excel for Mac, the engine compares text twenty times as fast.
        if functions.isdisjoint(_DIFFER_ON_MAC):
            it.must("fm_workbook_set_excel_profile_id", self._book, it.put(b"mac-365-en_US\0"))
        local_time = struct.pack("<6i", *datetime.now().timetuple()[:6])
        it.must("fm_workbook_set_pinned_now", self._book, it.put(local_time))
        if iterations:
            it.must("fm_workbook_set_iterative", self._book, 1, iterations, _SETTLED)
        it.must("fm_workbook_recalc", self._book)
        it.store.set_fuel(MAX_FUEL)

    def values(self, sheet: int, area: Area) -> list[Value | Doubt]:
        """Return the results in an area, row by row."""
        from wasmtime import _bindings

        # wasmtime's usual call looks up the function's type each time, and takes 25 times as long.
        it = self._instance
        call, context = _bindings.wasmtime_func_call_unchecked, it.store._context()
        function = ctypes.byref(it.exports["fm_workbook_get_value"]._func)
        slots = (_bindings.wasmtime_val_raw * 5)()
        trap = ctypes.POINTER(_bindings.wasm_trap_t)()
        fill = struct.Struct("<" + f"i{ctypes.sizeof(slots) // 5 - 4}x" * 5).pack_into
        memory = it.memory.get_buffer_ptr(it.store)
        found = []
        for row in area.rows:
            for column in area.columns:
                fill(slots, 0, self._book, sheet, row - 1, column - 1, it.scratch)
                if call(context, function, slots, 5, ctypes.byref(trap)) or trap or slots[0].i32:
                    raise EngineFailure(BEYOND_ENGINE)
                if len(memory) != it.memory.data_len(it.store):
                    memory = it.memory.get_buffer_ptr(it.store)
                found.append(_value(memory, it.scratch))
        return found

    def extent(self, sheet: int, row: int, column: int) -> Area:
        """Return the cells that the result of a formula fills."""
        it = self._instance
        it.must("fm_workbook_spill_info", self._book, sheet, row - 1, column - 1, it.scratch)
        height, width, spills = it.answer("<8x2Ii")
        if not spills:
            return Area.cell(row, column)
        return Area(row, column, row + height - 1, column + width - 1)


class Signature(NamedTuple):
    """The engine states no counts for a function that it treats specially: 0 and None."""

    fewest: int
    most: int | None
    is_computed: bool


@cache
def signature(function: str) -> Signature | None:
    """Return None unless Excel has the function."""
    it = _catalogue()
    if it.call(
        "fm_function_metadata", it.put(function.encode(errors="replace") + b"\0"), it.scratch
    ):
        return None
    fewest, most, availability = it.answer("<4x2Ii")
    return Signature(fewest, None if most == _ANY_COUNT else most, availability != _NEEDS_SERVICE)


_catalogue = cache(_Instance)
# wasmtime cannot free its objects once the interpreter has begun to take modules apart.
atexit.register(_catalogue.cache_clear)
atexit.register(preload.cache_clear)


def _value(memory: "ctypes.Array[Any]", address: int) -> Value | Doubt:
    kind, small = struct.unpack_from("<i4xI", memory, address)
    if kind == _NUMBER:
        number: float = struct.unpack_from("<8xd", memory, address)[0]
        return number + 0.0 if math.isfinite(number) else ErrorValue("#NUM!")  # No -0.
    if kind == _TEXT and small < len(memory):
        return ctypes.string_at(ctypes.addressof(memory) + small).decode(errors="replace")
    if kind == _BOOLEAN:
        return bool(small)
    if kind == _ERROR:
        return _ERRORS.get(small, Doubt(BEYOND_ENGINE))
    return Doubt(BEYOND_ENGINE) if kind else 0.0  # A formula that gives an empty cell shows 0.
