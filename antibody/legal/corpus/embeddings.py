"""Passages as vectors, from a small ONNX model. It needs the `semantic` extra."""

import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from antibody.core.errors import AntibodyError, missing_extra
from antibody.core.progress import Progress, no_progress
from antibody.core.text import one_line
from antibody.legal.corpus.passages import PassageIndex
from antibody.workspace.cache import Cache
from antibody.workspace.folders import Folders

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray


MODEL_VARIABLE = "ANTIBODY_EMBEDDING_MODEL"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"


class Encoder(Protocol):
    @property
    def fingerprint(self) -> str:
        """Vectors are comparable only where this is the same."""

    def encode(self, text: str) -> "NDArray[float32]":
        """A vector of length 1."""


class OnnxEncoder:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Passages run side by side instead, which scales better.
        model = weights.read_bytes()
        self.fingerprint = sha256(model).hexdigest()[:16]
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        # Published files often pad and cut every text to a length that was chosen for training.
        settings = json.loads(tokenizer.read_bytes()) | {"padding": None, "truncation": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(settings)).compile()

    def encode(self, text: str) -> "NDArray[float32]":
        """One text at a time: in a quantised model, a batch's members sway each other's vectors."""
        import numpy as np

        *words, closing = self._tokenizer.encode(text).ids
        tokens = np.array([[*words[: MAX_TOKENS - 1], closing]], dtype=np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector = np.atleast_2d(states).mean(axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), dtype=np.float32)


def load_encoder(*, download: bool) -> Encoder:
    """The model that the environment names: a folder, or a repository on Hugging Face."""
    name = os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL
    if name == "off":
        raise AntibodyError(f"Embeddings are turned off by {MODEL_VARIABLE}.")
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise missing_extra("semantic", "Searching by meaning")
    try:
        return OnnxEncoder(*_model_files(name, download))
    except Exception as error:  # The hub, the runtime and the tokenizer share no narrower class.
        raise AntibodyError(
            f"The embedding model {name} could not be loaded ({one_line(str(error), 160)}). "
            f"Run `antibody sources index` while online, or set {MODEL_VARIABLE} to a folder "
            f"that holds model.onnx and {_TOKENIZER}."
        ) from None


def _model_files(name: str, download: bool) -> tuple[Path, Path]:
    folder = Path(name).expanduser()
    if folder.is_dir():
        present = (folder / each for each in _WEIGHTS if (folder / each).is_file())
        return folder / _TOKENIZER, next(present, folder / _WEIGHTS[-1])

    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    # What is on disk comes first, so that a question makes no request once the model is here.
    for offline in (True, False) if download else (True,):
        for weights in _WEIGHTS:
            try:
                return (
                    Path(hf_hub_download(name, _TOKENIZER, local_files_only=offline)),
                    Path(hf_hub_download(name, weights, local_files_only=offline)),
                )
            except EntryNotFoundError as error:
                if not offline and isinstance(error, FileNotFoundError):  # The hub is unreachable.
                    raise
    raise FileNotFoundError("no ONNX weights were found" if download else "not downloaded yet")


_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL);"
_SAVE_EVERY = 32
_ROWS_AT_ONCE = 8192


class Coverage(NamedTuple):
    embedded: int
    passages: int


class Embeddings:
    def __init__(self, folders: Folders, index: PassageIndex, encoder: Encoder) -> None:
        self._cache = Cache(folders, f"embeddings-{encoder.fingerprint}", _SCHEMA)
        self._index = index
        self._encoder = encoder

    def close(self) -> None:
        self._cache.close()

    def update(self, limit: int | None = None, progress: Progress = no_progress) -> Coverage:
        """Embed those of the first `limit` passages that lack it. Openings come first."""
        passages = self._index.digests()
        known = {digest for (digest,) in self._cache.rows("SELECT digest FROM vectors")}
        missing = [(number, digest) for number, digest in passages[:limit] if digest not in known]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for first in range(0, len(missing), _SAVE_EVERY):
                batch = missing[first : first + _SAVE_EVERY]
                rows = [row for row in pool.map(self._embed, batch) if row]
                self._cache.run(partial(_save, rows))
                known.update(digest for digest, _ in rows)
                progress(first + len(batch), len(missing))
        return Coverage(sum(digest in known for _, digest in passages), len(passages))

    def best_by_meaning(self, question: str, limit: int) -> list[int]:
        """The numbers of passages, best first."""
        likeness = self._cache.run(partial(_likeness, self._encoder.encode(question)))
        scored = [
            (-likeness[digest], number)
            for number, digest in self._index.digests()
            if digest in likeness
        ]
        return [number for _, number in sorted(scored)[:limit]]

    def _embed(self, wanted: tuple[int, bytes]) -> tuple[bytes, bytes] | None:
        number, digest = wanted
        found = self._index.passage(number)
        if found is None or found.passage.digest != digest:  # Replaced by another process.
            return None
        return digest, self._encoder.encode(found.passage.text).astype("<f2").tobytes()


def _save(rows: list[tuple[bytes, bytes]], connection: sqlite3.Connection) -> None:
    connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


def _likeness(question: "NDArray[float32]", connection: sqlite3.Connection) -> dict[bytes, float]:
    import numpy as np

    likeness: dict[bytes, float] = {}
    cursor = connection.execute("SELECT digest, vector FROM vectors")
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        digests, vectors = zip(*rows, strict=True)
        matrix = np.frombuffer(b"".join(vectors), "<f2").reshape(len(rows), -1)
        likeness.update(zip(digests, (matrix.astype("f4") @ question).tolist(), strict=True))
    return likeness
