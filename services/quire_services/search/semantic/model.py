"""The pinned embedding model: where it comes from, and why it may be unavailable."""

import asyncio
import hashlib
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from quire_model.errors import Code, QuireError
from quire_services.deadlines import finished_by
from quire_services.documents import StoredDocument
from quire_services.failures import log
from quire_services.runtime import Services

if TYPE_CHECKING:
    from quire_services.search.semantic.embedder import Embedder

Strategy = Literal["full_text", "semantic", "hybrid"]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS, TOKENIZER = "onnx/model.onnx", "tokenizer.json"
SHA256 = {
    WEIGHTS: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
MIN_COSINE = 0.15  # Unrelated texts stay below this.
RETRY_SECONDS = 60
MAX_THREADS = 4  # The rest of asyncio's threads stay free for calls.


class SemanticModel:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings
        self._loading: asyncio.Future[Embedder | QuireError] | None = None
        self._started = 0.0
        self._thread_count = min(self._settings.worker_count, MAX_THREADS)
        self._threads = asyncio.Semaphore(self._thread_count)

    async def embedder(self, deadline: float) -> "Embedder":
        """Return the model, or raise `semantic_disabled` or `semantic_unavailable`."""
        if not self._settings.semantic_enabled:
            raise QuireError(
                Code.SEMANTIC_DISABLED,
                "Semantic search is off. QUIRE_SEMANTIC_ENABLED=1 turns it on.",
            )
        if self._loading is None or self._failed_long_ago(self._loading):
            loaded: Future[Embedder | QuireError] = Future()
            self._loading, self._started = asyncio.wrap_future(loaded), time.monotonic()
            # A daemon, so that a download in progress never holds up the server's exit.
            threading.Thread(target=lambda: loaded.set_result(self._load()), daemon=True).start()
        loading = self._loading
        if not await finished_by(deadline, [loading]):
            raise _unavailable("The embedding model is still loading. Search again shortly.")
        if isinstance(result := loading.result(), QuireError):
            raise _unavailable(result.message)
        return result

    async def fill(
        self,
        stored: StoredDocument,
        embedder: "Embedder",
        held: dict[int, bytes],
        numbers: Sequence[int],
        texts_of: Callable[[int], Sequence[str]],
    ) -> None:
        """Put the vectors of these pages' texts in `held`, making those that are not cached."""
        prefix = f"vectors-{embedder.version}-"

        def load() -> dict[int, bytes]:
            records = ((number, stored.generation.read(f"{prefix}{number}")) for number in numbers)
            return {number: record for number, record in records if record is not None}

        def make(number: int) -> bytes:
            vectors = embedder.embed_all(texts_of(number))
            with suppress(QuireError):  # With a full disk, they are only made again next time.
                stored.generation.write(f"{prefix}{number}", vectors)
            return vectors

        held.update(await asyncio.to_thread(load))
        waiting = (number for number in numbers if number not in held)

        async def lane() -> None:
            for number in waiting:
                async with self._threads:
                    held[number] = await asyncio.to_thread(make, number)

        await asyncio.gather(*(lane() for _ in range(self._thread_count)))

    def _failed_long_ago(self, loading: "asyncio.Future[Embedder | QuireError]") -> bool:
        failed = loading.done() and isinstance(loading.result(), QuireError)
        return failed and time.monotonic() - self._started > RETRY_SECONDS

    def _load(self) -> "Embedder | QuireError":
        # Both libraries read these as they are imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
        try:
            from quire_services.search.semantic.embedder import Embedder

            return Embedder(self._verified(WEIGHTS), self._verified(TOKENIZER).decode())
        except QuireError as error:
            return error
        except ImportError:
            return _unavailable("Semantic search is not installed. Install the `semantic` extra.")
        except Exception:
            log.debug("The embedding model failed to load", exc_info=True)
            return _unavailable("The embedding model failed to load. --debug logs the cause.")

    def _verified(self, name: str) -> bytes:
        folder = self._settings.semantic_model_dir
        path = _in_folder(Path(folder).expanduser(), name) if folder else self._from_hub(name)
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != SHA256[name]:
            raise _unavailable(
                f"The model's {name} is not the pinned file. Replace it with that of {REPOSITORY}, "
                f"revision {REVISION[:7]}."
            )
        return content

    def _from_hub(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str):
            return Path(cached)
        if not self._settings.semantic_allow_download:
            raise _unavailable(
                "The embedding model is not on this computer. Set QUIRE_SEMANTIC_ALLOW_DOWNLOAD=1 "
                "for one 91 MB download, or QUIRE_SEMANTIC_MODEL_DIR."
            )
        try:
            return Path(hf_hub_download(REPOSITORY, name, revision=REVISION, token=False))
        except Exception as error:
            raise _unavailable(
                "The embedding model could not be downloaded. Check the connection to "
                "huggingface.co, or set QUIRE_SEMANTIC_MODEL_DIR."
            ) from error


def _in_folder(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / Path(name).name):
        if path.is_file():
            return path
    raise _unavailable(f"QUIRE_SEMANTIC_MODEL_DIR has no {name}. Copy it there from {REPOSITORY}.")


def _unavailable(message: str) -> QuireError:
    return QuireError(Code.SEMANTIC_UNAVAILABLE, message)
