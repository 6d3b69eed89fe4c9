"""Text as unit vectors: MiniLM's token vectors, mean-pooled. It blocks; threads may share it."""

import hashlib
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from quire_services.search.semantic.model import REVISION

DIMENSIONS = 384
MAX_TOKENS = 256
MAX_CHARS = 16 * MAX_TOKENS
CHUNK_WORDS = 100
MAX_CHUNKS = 32  # Five times a dense page's.

Vector = NDArray[np.float32]

# The model makes little of figures, and a table's would crowd out its words. Years stay.
_MEANINGFUL = re.compile(r"[^\W\d_]|^(?:19|20)\d\d\W?$")
_WORD = re.compile(r"[^\s\u3000-\ud7ff]{1,40}|[\u3000-\ud7ff]{1,2}")


class Embedder:
    def __init__(self, weights: bytes, tokenizer_json: str) -> None:
        # Names cached vectors. This file decides them as much as the weights do.
        self.version = hashlib.sha256(Path(__file__).read_bytes() + REVISION.encode()).hexdigest()[
            :12
        ]
        options = onnxruntime.SessionOptions()
        # Callers run several texts at once, which beats several threads on one.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, text: str) -> Vector:
        encoded = self._tokenizer.encode(text[:MAX_CHARS].encode(errors="ignore").decode())
        ids = np.array([encoded.ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return unit(self._session.run(None, inputs)[0][0].mean(axis=0))

    def embed_all(self, texts: Iterable[str]) -> bytes:
        """Return the vectors as they are stored: in half precision, which is plenty to rank by."""
        blank = np.zeros(DIMENSIONS, np.float32)  # Near to nothing.
        vectors = (self.embed(text) if text.strip() else blank for text in texts)
        return b"".join(vector.astype("<f2").tobytes() for vector in vectors)

    def cosines(self, query: str, stored: Iterable[bytes]) -> list[float]:
        vector = self.embed(query)
        return [cosine for packed in stored for cosine in (_unpack(packed) @ vector).tolist()]


def _unpack(stored: bytes) -> Vector:
    return np.frombuffer(stored, dtype="<f2").reshape(-1, DIMENSIONS).astype(np.float32)


def unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector) or 1)


def chunks_of(text: str) -> list[str]:
    """Cut text into equal runs of words that the model can take whole."""
    words = _WORD.findall(text)
    words = list(filter(_MEANINGFUL.search, words)) or words
    count = min(MAX_CHUNKS, math.ceil(len(words) / CHUNK_WORDS))
    return [
        " ".join(words[len(words) * n // count : len(words) * (n + 1) // count])
        for n in range(count)
    ]


class Cosines(NamedTuple):
    whole: float  # Of the chunks' mean.
    best: float
    best_chunk: int


def cosines_of(chunks: bytes, query: Vector) -> Cosines:
    vectors = _unpack(chunks)
    each = vectors @ query
    return Cosines(float(unit(vectors.sum(axis=0)) @ query), float(each.max()), int(each.argmax()))
