"""What a server accepts for one model. Every feature is assumed until the server rejects it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from kappadesk.llm.errors import Rejection

# Each capability's values from best to plainest, in the order in which they are given up.
_STEPS: dict[str, tuple[Any, ...]] = {
    "logprobs": (True, False),
    "mode": ("json_schema", "json_object", "text"),
    "temperature": (True, False),
    "token_limit": ("max_tokens", "max_completion_tokens", "none"),
    "system_role": (True, False),
    "long_replies": (False, True),
}
# The fields that `ChatRequest` decides, or that would change the form of the reply.
OWN_FIELDS = frozenset({
    "model", "messages", "response_format", "temperature", "max_tokens", "max_completion_tokens",
    "logprobs", "top_logprobs", "stream", "n",
})  # fmt: skip
_NAMED_BY = {
    "logprobs": re.compile(r"log.?prob"),
    "mode": re.compile(r"response.format|json.(schema|object|mode)|structured.output|grammar|guided|schema"),
    "temperature": re.compile(r"temperature"),
    "token_limit": re.compile(r"max_(completion_|new_)?tokens"),
    "system_role": re.compile(r"system.{0,3}(role|message|prompt|instruction)|role.{0,40}system|roles must alternate"),
}


@dataclass(frozen=True)
class Capabilities:
    mode: str = "json_schema"
    temperature: bool = True
    token_limit: str = "max_tokens"  # first, because Ollama ignores the newer name without saying so
    logprobs: bool = True
    system_role: bool = True
    long_replies: bool = False  # the usual budget has been too small, as for a model that thinks first

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> "Capabilities":
        return cls(**{name: value for name, value in (stored or {}).items() if value in _STEPS.get(name, ())})

    def merge(self, other: "Capabilities") -> "Capabilities":
        """The plainer of each, so that threads that learn at once never undo each other."""
        return Capabilities(
            **{name: max(getattr(self, name), getattr(other, name), key=_STEPS[name].index) for name in _STEPS}
        )

    def without(self, name: str) -> "Capabilities":
        steps = _STEPS[name]
        plainer: dict[str, Any] = {name: steps[steps.index(getattr(self, name)) + 1]}
        return replace(self, **plainer)


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Mapping[str, Any]]
    schema: Mapping[str, Any] | None = None
    logprobs: bool = False
    temperature: float | None = 0
    budget: int | None = None  # tokens for the reply; None leaves it to the server
    tools: Sequence[Mapping[str, Any]] = ()
    may_call: bool = True

    @property
    def text(self) -> str:
        """All that the model reads, for counting tokens."""
        contents = [message["content"] for message in self.messages]
        return "\n".join(
            contents + [json.dumps(tool, ensure_ascii=False, separators=(",", ":")) for tool in self.tools]
        )

    def body(self, model: str, can: Capabilities) -> dict[str, Any]:
        used = self.uses(can)
        messages = [dict(message) for message in self.messages]
        if not can.system_role and len(messages) > 1 and messages[0]["role"] == "system":
            instructions = messages.pop(0)["content"]
            messages[0]["content"] = f"{instructions}\n\n{messages[0]['content']}"
        body: dict[str, Any] = {"model": model, "messages": messages}
        if "mode" in used:
            body["response_format"] = {"type": can.mode}
            if can.mode == "json_schema":
                body["response_format"]["json_schema"] = {"name": "reply", "strict": True, "schema": self.schema}
        if "temperature" in used:
            body["temperature"] = self.temperature
        if "token_limit" in used:
            body[can.token_limit] = self.budget
        if "logprobs" in used:
            body.update(logprobs=True, top_logprobs=5)
        if self.tools:
            body.update(tools=list(self.tools), tool_choice="auto" if self.may_call else "none")
        return body

    def uses(self, can: Capabilities) -> list[str]:
        """The capabilities that this request relies on, and that could still be given up."""
        wanted = {
            "logprobs": self.logprobs,
            "mode": self.schema is not None,
            "temperature": self.temperature is not None,
            "token_limit": self.budget is not None,
            "system_role": self.messages[0]["role"] == "system",
        }
        return [name for name in wanted if wanted[name] and getattr(can, name) != _STEPS[name][-1]]


def blamed_capability(rejection: Rejection, used: Sequence[str]) -> str | None:
    """The one that the server names, if it names any."""
    if rejection.status not in (400, 403, 404, 422, 500, 501) or rejection.blames_the_prompt:
        return None
    for text in (rejection.param.casefold(), rejection.text):
        # The first one named: some servers go on to quote the whole request.
        found = [(match.start(), name) for name in used if (match := _NAMED_BY[name].search(text))]
        if found:
            return min(found)[1]
    return None
