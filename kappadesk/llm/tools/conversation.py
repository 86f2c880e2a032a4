"""One question, answered by a model that may call tools within a limit on calls and a budget for their results."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.functions.roles import SystemReply
from kappadesk.llm.model import RecordingModel
from kappadesk.llm.tools.toolbox import Toolbox
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.storable import storable
from kappadesk.text.tokens import estimate_tokens, first_tokens

_NO_MORE = "No more calls can be made. Answer from what you have."
_CUT = " … (cut off)"
_LONGEST_CALL = 500  # characters of a call that are recorded
_TURNS_AFTER_THE_LAST_CALL = 2  # some servers let a model call tools whatever `tool_choice` says


class Conversation:
    """After a TransientError, call it again: it goes on where it was, so no step is paid for or made twice."""

    def __init__(
        self,
        toolbox: Toolbox,
        messages: Sequence[Mapping[str, Any]],
        contexts: Sequence[str],
        *,
        calls: int,
        tokens: int,
        max_tokens: int | None,
    ) -> None:
        """`contexts` are the passages that the messages hold. Results are numbered after them."""
        self._toolbox, self._messages, self._contexts = toolbox, list(messages), list(contexts)
        self._calls_left, self._tokens_left, self._max_tokens = calls, tokens, max_tokens
        self._turns_left = _TURNS_AFTER_THE_LAST_CALL
        self._unanswered: list[Mapping[str, Any]] = []
        self._tool_seconds = 0.0

    def __call__(self, model: RecordingModel) -> SystemReply:
        tools = [each.as_tool() for each in self._toolbox.operations.values()]
        while self._turns_left:
            while self._unanswered:
                call = self._unanswered[0]
                result = self._result(call["function"]) if self._calls_left else _NO_MORE
                self._messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
                del self._unanswered[0]
            reply = model.take_turn(self._messages, tools, may_call=self._calls_left > 0, max_tokens=self._max_tokens)
            if not reply.get("tool_calls"):
                latency_ms = model.usage()["latency_ms"] + 1000 * self._tool_seconds
                return SystemReply(reply["content"], self._contexts, latency_ms)
            self._turns_left -= not self._calls_left
            self._messages.append(reply)
            self._unanswered = list(reply["tool_calls"])
        raise JudgingError(_("The model went on calling tools beyond the limit, and gave no answer."))

    def _result(self, function: Mapping[str, str]) -> str:
        """Makes the call, and keeps it as a context, just as the model is shown it."""
        arguments: Any = function["arguments"]
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
        started = time.perf_counter()
        result = storable(self._toolbox.call(function["name"], arguments))
        self._tool_seconds += time.perf_counter() - started
        self._calls_left -= 1
        # One large search result must leave room for the fetch that follows it.
        shown = first_tokens(result, self._tokens_left // 2 if self._calls_left else self._tokens_left)
        self._tokens_left -= estimate_tokens(shown)
        shown += "" if shown == result else _CUT
        call = storable(f"{function['name']}({json.dumps(arguments, ensure_ascii=False)})")[:_LONGEST_CALL]
        self._contexts.append(f"{call}\n{shown}")
        return f"[{len(self._contexts)}] {shown}"
