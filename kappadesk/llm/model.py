"""The `Model` that an evaluator talks to. One is made for each verdict, and records what that verdict cost."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Protocol
from weakref import WeakValueDictionary

from kappadesk.errors import JudgingError
from kappadesk.evaluators.base import Reply
from kappadesk.llm.capabilities import ChatRequest
from kappadesk.llm.client import Client, Log, ModelCall, chat_to_the_end
from kappadesk.llm.confidence import choice_confidence
from kappadesk.llm.errors import FatalError
from kappadesk.llm.local import LocalEmbedder, token_vectors
from kappadesk.llm.reading import describe, read_reply
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.reasoning import final_answer

# A lock for each key of `remember`: threads that judge answers to one question compute its value only once.
_key_locks: WeakValueDictionary[tuple[int, str], Any] = WeakValueDictionary()
_lock = threading.Lock()


class Store(Protocol):
    """Where `remember` keeps JSON values for a judge version. A dict is one."""

    def get(self, key: str, /) -> Any: ...

    def setdefault(self, key: str, value: Any, /) -> Any:
        """Keeps the value unless the key has one, and returns the one that is kept."""


class RecordingModel:
    """After a TransientError, judge again with the same object: the steps that were answered are not paid twice."""

    def __init__(
        self,
        chat: Client | None = None,
        embedder: Client | LocalEmbedder | None = None,
        *,
        temperature: float | None = 0,
        before_request: Callable[[], None] | None = None,
        store: Store | None = None,
    ) -> None:
        self._chat = chat
        self._embedder = embedder or LocalEmbedder()
        self._temperature = temperature
        self._store: Store = {} if store is None else store
        self._log = Log(before_request)
        self._answered: dict[tuple[str, str], Reply] = {}
        self._embedded: dict[tuple[str, ...], list[list[float]]] = {}

    @property
    def calls(self) -> list[ModelCall]:
        return self._log.calls

    def usage(self) -> dict[str, Any]:
        """Totals and every raw reply, as JSON. Failed verdicts have them too."""
        chats = [call for call in self.calls if call.mode != "embeddings"]
        deciding = chats if self._chat else self.calls
        return {
            "prompt_tokens": sum(call.prompt_tokens for call in self.calls),
            "completion_tokens": sum(call.completion_tokens for call in self.calls),
            "latency_ms": sum(call.latency_ms for call in self.calls),
            "model": " + ".join(sorted({call.model for call in deciding})),
            "mode": (chats or self.calls)[-1].mode if self.calls else "",
            "calls": [asdict(call) for call in self.calls],
        }

    def ask(self, instructions: str, material: str, schema: Mapping[str, Any], *, choice: str = "") -> Reply:
        instructions = (
            f"{instructions}\n\nReply with one JSON object of this form, and nothing else:\n{describe(schema)}"
        )
        if (instructions, material) not in self._answered:
            messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
            request = ChatRequest(messages, schema, logprobs=bool(choice), temperature=self._temperature)
            completion = chat_to_the_end(self._client(), request, self._log)
            data = read_reply(completion.text, schema, choice, material=material)
            confidence = None
            if choice and completion.logprobs:
                options = [str(option) for option in schema["properties"][choice]["enum"]]
                confidence = choice_confidence(completion.logprobs, choice, str(data[choice]), options)
            self._answered[instructions, material] = Reply(data, confidence)
        return self._answered[instructions, material]

    def complete(self, messages: Sequence[Mapping[str, str]], *, max_tokens: int | None = None) -> str:
        """A system's own reply, whole, with any reasoning. It may be empty, or stop at a `max_tokens` that you set."""
        return self.take_turn(messages, max_tokens=max_tokens)["content"]

    def take_turn(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[Mapping[str, Any]] = (),
        *,
        may_call: bool = True,
        max_tokens: int | None = None,
    ) -> dict[str, Any]:
        """The model's next message: its reply, or `tool_calls`."""
        request = ChatRequest(
            messages, temperature=self._temperature, budget=max_tokens, tools=tools, may_call=may_call
        )
        completion = self._client().chat(request, self._log)
        if completion.cut_off and not (max_tokens and final_answer(completion.text).strip()):
            raise JudgingError(_("The reply was cut off at the token limit."))
        return {"role": "assistant", "content": completion.text.strip(), **completion.calling}

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        if not all(text.strip() for text in texts):
            raise JudgingError(_("An empty text has no embedding."))
        if tuple(texts) not in self._embedded:
            self._embedded[tuple(texts)] = self._embedder.embed(texts, self._log)
        return self._embedded[tuple(texts)]

    def token_vectors(self, encoder: str, layer: int, text: str) -> tuple[Any, Any]:
        return token_vectors(encoder, layer, text)

    def remember(self, key: str, compute: Callable[[], Any]) -> Any:
        with _lock:
            key_lock = _key_locks.setdefault((id(self._store), key), threading.Lock())
        with key_lock:
            kept = self._store.get(key)
            # Through JSON, so that a value is the same whether it is new or was read back.
            return self._store.setdefault(key, json.loads(json.dumps(compute()))) if kept is None else kept

    def _client(self) -> Client:
        if self._chat is None:
            raise FatalError("This judge needs a chat model. Choose an endpoint and a model for it.")
        return self._chat
