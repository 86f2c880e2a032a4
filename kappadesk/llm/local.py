"""Encoder models that run in this process, for embeddings and BERTScore. They need the `local` extra."""

import json
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kappadesk.llm.client import Log, ModelCall
from kappadesk.llm.errors import FatalError

# Trained to score paraphrases in over 50 languages, and small enough for a CPU.
DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MISSING_EXTRA = "Local models need the “local” extra. Beside Kappadesk, run `pip install torch transformers`."

# PyTorch already uses every core for one text, and a tokeniser cannot be shared between threads.
_LOCK = threading.Lock()


def is_installed() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


@dataclass(frozen=True)
class Window:
    """A stretch of a text that fits the model."""

    vectors: Any  # a NumPy array, one row for each token
    is_word: Any  # false for the tokens that the tokeniser adds at the ends


class LocalEmbedder:
    def __init__(self, model: str = "") -> None:
        self.model = model or DEFAULT_EMBEDDING_MODEL

    def close(self) -> None:
        """The model stays loaded, for the next run."""

    def embed(self, texts: Sequence[str], log: Log) -> list[list[float]]:
        start = time.perf_counter()
        vectors = [self._embed_one(text) for text in texts]
        log.calls.append(ModelCall("embeddings", self.model, latency_ms=round(1000 * (time.perf_counter() - start))))
        return vectors

    def _embed_one(self, text: str) -> list[float]:
        with _LOCK:
            _load(self.model)
            first_token = _model_file(self.model, "1_Pooling/config.json").get("pooling_mode_cls_token")
            trained_length = _model_file(self.model, "sentence_bert_config.json").get("max_seq_length")
        windows = encode(self.model, text, length=trained_length)
        pooled = [window.vectors[0] if first_token else window.vectors.mean(axis=0) for window in windows]
        sizes = [len(window.vectors) for window in windows]
        return (sum(vector * size for vector, size in zip(pooled, sizes, strict=True)) / sum(sizes)).tolist()


def token_vectors(name: str, layer: int, text: str) -> tuple[Any, Any]:
    windows = encode(name, text, layer=layer)
    import numpy as np

    return np.concatenate([each.vectors for each in windows]), np.concatenate([each.is_word for each in windows])


def encode(name: str, text: str, *, layer: int = -1, length: int | None = None) -> list[Window]:
    """A vector for every token. A long text is read window by window, so that none of it is dropped."""
    with _LOCK:
        tokenizer, model = _load(name)
        import torch

        if not -1 <= layer <= model.config.num_hidden_layers:
            raise FatalError(f"“{name}” has no layer {layer}: it has {model.config.num_hidden_layers}.")
        longest = length or min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512))
        whole = tokenizer(text.strip(), return_special_tokens_mask=True, truncation=False, verbose=False)
        ids, added = whole["input_ids"], whole["special_tokens_mask"]
        first = added.index(0) if 0 in added else len(ids)
        last = first + added.count(0)
        room = longest - (len(ids) - (last - first))
        windows = []
        for start in range(first, max(last, first + 1), room):
            places = [*range(first), *range(start, min(start + room, last)), *range(last, len(ids))]
            with torch.inference_mode():
                output = model(torch.tensor([[ids[place] for place in places]]), output_hidden_states=True)
            is_word = torch.tensor([not added[place] for place in places]).numpy()
            windows.append(Window(output.hidden_states[layer][0].float().numpy(), is_word))
        return windows


@lru_cache(maxsize=2)
def _load(name: str) -> tuple[Any, Any]:
    if not is_installed():
        raise FatalError(MISSING_EXTRA)
    import transformers

    transformers.logging.set_verbosity_error()  # it lists every unused weight of a language model's head
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        return tokenizer, transformers.AutoModel.from_pretrained(name, trust_remote_code=False).eval()
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise FatalError(f"The local model “{name}” could not be loaded: {cause}") from None


@lru_cache(maxsize=8)
def _model_file(name: str, file: str) -> dict[str, Any]:
    """One of the files in which sentence-transformers says how a model is to be used, or nothing."""
    from transformers.utils import cached_file

    try:
        path = cached_file(name, file)
    except OSError:
        return {}
    return json.loads(Path(path).read_text(encoding="utf-8")) if path else {}
