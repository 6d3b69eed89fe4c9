"""A worker's command and environment: what its libraries need, and none of the user's secrets."""

import os
import shutil
import sys
import sysconfig

# -P keeps the working directory, which may hold anything, off the import path.
WORKER_COMMAND = (sys.executable, "-P", "-m", "quire_worker")
# Set before any import. onnxruntime reports telemetry unless told so here; one thread each keeps
# the fork parent single-threaded and stops workers from fighting over the cores.
LIBRARY_SETTINGS = {
    "ORT_DISABLE_TELEMETRY": "1",
    "OMP_THREAD_LIMIT": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "RAYON_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
    "PYMUPDF_MESSAGE": "fd:2",
    "PYTHONHASHSEED": "0",  # A page must not depend on the order of a set.
    "PYTHONUTF8": "1",
}
_INHERITED = (
    "PATH",
    "PYTHONPATH",
    "PYTHONHOME",
    "LD_LIBRARY_PATH",
    "TESSDATA_PREFIX",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "SYSTEMROOT",
    "WINDIR",
    "PATHEXT",
    "PROGRAMFILES",
)


def worker_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if sys.platform == "win32":
        # `platform.machine` reads it, for wasmtime, and a client need not pass it on.
        inherited["PROCESSOR_ARCHITECTURE"] = sysconfig.get_platform().removeprefix("win-").upper()
    return inherited | LIBRARY_SETTINGS


def tesseract_program() -> str | None:
    # Neither its Windows installer nor a desktop client's environment puts it on PATH.
    usual = (f"{os.environ.get('PROGRAMFILES', '')}/Tesseract-OCR", "/opt/homebrew/bin")
    return shutil.which("tesseract", path=os.pathsep.join((*os.get_exec_path(), *usual)))
