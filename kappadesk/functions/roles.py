"""A user's function in the role of a judge or of a system."""

import inspect
import math
import time
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kappadesk.errors import InputError, JudgingError
from kappadesk.evaluators.base import Judgement
from kappadesk.evaluators.marking import placed
from kappadesk.evaluators.results import Bounds, judgement_of, shown, write_bounds
from kappadesk.functions import sources
from kappadesk.functions.calling import USUAL_TIMEOUT, call, checked_timeout
from kappadesk.rubrics.scale import Scale
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.reasoning import final_answer

PYTHON = "python"  # the evaluator of a stored judge that is a user's function
_EMPTY = {"question": "", "answer": "", "references": [], "contexts": [], "passages": [], "history": [], "meta": {}}
JUDGE_ARGUMENTS = tuple(_EMPTY)
SYSTEM_ARGUMENTS = tuple(name for name in _EMPTY if name not in ("answer", "contexts"))


@dataclass(frozen=True)
class SystemReply:
    """With a failure, it is no answer."""

    answer: str = ""
    contexts: list[Any] = field(default_factory=list)  # each is text, or a dict of `text`, `url`, `title` and `score`
    latency_ms: float | None = None
    failure: str = ""


class UserFunction:
    """`function` is a callable or FILE.py:FUNCTION. Never pass an address that came from stored or received data."""

    offered: Sequence[str] = ()

    def __init__(self, function: Callable[..., Any] | str, *, timeout: float = USUAL_TIMEOUT) -> None:
        self.timeout = checked_timeout(timeout)
        if isinstance(function, str):
            self._function, self.name, self.fingerprint = sources.load(function)
        elif callable(function):
            self._function, (self.name, self.fingerprint) = function, sources.identify(function)
        else:
            raise InputError(f"{shown(function)} is not a function.")
        self.arguments, self._positional = self._declared()

    def _declared(self) -> tuple[list[str], list[str]]:
        """The arguments that it takes, and those of them that it takes only by position."""
        try:
            parameters = inspect.signature(self._function).parameters.values()
        except ValueError:
            raise InputError(f"The arguments of {self.name} cannot be read. Wrap it in a function.") from None
        named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters)
        taken = [name for name in self.offered if takes_all or name in {each.name for each in named}]
        unknown = [each.name for each in named if each.name not in self.offered and each.default is each.empty]
        if unknown or not taken:
            problem = f"needs the argument “{unknown[0]}”" if unknown else "takes no argument that is offered"
            raise InputError(f"{self.name} {problem}. It can be given, by name: {', '.join(self.offered)}.")
        return taken, [each.name for each in named if each.kind == each.POSITIONAL_ONLY and each.name in taken]

    def _call(self, row: Mapping[str, Any]) -> Any:
        """Each call gets its own copies, which it may change."""
        given = {name: deepcopy(row.get(name) or _EMPTY[name]) for name in self.arguments}
        return call(partial(self._function, *map(given.pop, self._positional), **given), self.timeout)


class FunctionJudge(UserFunction):
    offered = JUDGE_ARGUMENTS

    def __init__(
        self, function: Callable[..., Any] | str, *, bounds: Bounds | None = None, timeout: float = USUAL_TIMEOUT
    ) -> None:
        super().__init__(function, timeout=timeout)
        self.bounds = bounds

    @property
    def settings(self) -> dict[str, str]:
        """Those of its stored version. They identify the function, and nothing is ever loaded from them."""
        return {
            "function": self.name,
            "fingerprint": self.fingerprint,
            "arguments": ", ".join(self.arguments),
            "scale": write_bounds(self.bounds),
        }

    def __call__(self, row: Mapping[str, Any], scale: Scale) -> Judgement:
        """Scored, not applicable or failed. Like every judge, it sees the answer without its <think> reasoning."""
        try:
            answer = final_answer(whole := row.get("answer") or "")
            return placed(judgement_of(self._call({**row, "answer": answer}), scale, self.bounds, answer), whole)
        except JudgingError as error:
            return Judgement("failed", reason=str(error))


class FunctionSystem(UserFunction):
    offered = SYSTEM_ARGUMENTS

    def __call__(self, row: Mapping[str, Any]) -> SystemReply:
        started = time.perf_counter()
        try:
            result = self._call(row)
            return reply_of(result, (time.perf_counter() - started) * 1000)
        except JudgingError as error:
            return SystemReply(failure=str(error))


def reply_of(result: Any, latency_ms: float) -> SystemReply:
    """Reads text, or a dict of `answer` and `contexts`. Raises JudgingError for anything else."""
    given = result if isinstance(result, Mapping) else {"answer": result}
    if not isinstance(given.get("answer"), str):
        raise JudgingError(
            _("The system gave %(said)s, which is neither text nor a dict with text as “answer”.")
            % {"said": shown(result)}
        )
    contexts = [] if given.get("contexts") is None else given["contexts"]
    if isinstance(contexts, str):
        contexts = [contexts]
    if not isinstance(contexts, list | tuple):
        raise JudgingError(_("The contexts %(said)s are not a list.") % {"said": shown(contexts)})
    return SystemReply(given["answer"], list(map(_context, contexts)), latency_ms)


def _context(given: Any) -> Any:
    if isinstance(given, str):
        return given
    keys = ("text", "content", "page_content") if isinstance(given, Mapping) else ()
    text = next((given[key] for key in keys if isinstance(given.get(key), str)), None)
    if text is None:
        raise JudgingError(_("The context %(said)s is neither text nor a dict with “text”.") % {"said": shown(given)})
    context: dict[str, Any] = {"text": text} | {key: str(given[key]) for key in ("url", "title") if given.get(key)}
    if hasattr(given.get("score"), "__float__") and math.isfinite(given["score"]):
        context["score"] = float(given["score"])
    return context
