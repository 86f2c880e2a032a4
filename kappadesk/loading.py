"""`load_judge`: an exported or built-in judge, made ready to run in the user's own process."""

import os
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from kappadesk.errors import InputError, NotFoundError
from kappadesk.evaluators import combining
from kappadesk.evaluators.base import Case, Evaluator, Judgement, Setup
from kappadesk.evaluators.fitted import grader
from kappadesk.evaluators.registry import EVALUATORS, checked_settings, criterion_problem
from kappadesk.formats.judge_file import JudgeFile, read_judge
from kappadesk.functions.calling import USUAL_CONCURRENCY
from kappadesk.judging import Grade, Judge
from kappadesk.llm.addresses import checked_base_url, environment_url
from kappadesk.llm.capabilities import Capabilities
from kappadesk.llm.client import DEFAULT_TIMEOUT, Client
from kappadesk.llm.embedders import open_embedder, with_embedding_model
from kappadesk.llm.errors import FatalError, TransientError
from kappadesk.llm.model import RecordingModel
from kappadesk.llm.retries import with_retries
from kappadesk.rubrics.files import Rubric, given_rubric, parse_rubric, rubric_data
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import GRADE, Option, Scale


def load_judge(
    source: str | PathLike[str],
    *,
    base_url: str = "",
    api_key: str | None = None,
    model: str = "",
    rubric: Rubric | None = None,
    prompt: str = "",
    guidelines: str = "",
    settings: Mapping[str, Any] | None = None,
    extra_body: Mapping[str, Any] | None = None,
    members: Mapping[str, Mapping[str, Any]] | None = None,
    concurrency: int = USUAL_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,
) -> Judge:
    """`source` is a file from `kappadesk tune --export`, or an evaluator's name.

    `base_url` defaults to OPENAI_BASE_URL, and to no other host. `prompt`, `guidelines` and `settings` are for a named
    evaluator. `members` gives a member of a panel its own `base_url`, `api_key` or `extra_body`, by its name.
    """
    if concurrency < 1 or not timeout > 0:
        raise InputError("The concurrency must be at least 1, and the timeout above 0.")
    scales = given_rubric(rubric) if rubric else []
    if isinstance(source, str) and source in EVALUATORS:
        file = _named(EVALUATORS[source], scales[0] if scales else GRADE, model, prompt, guidelines, settings or {})
    elif prompt or guidelines or settings:
        raise InputError("A judge's file brings its own prompt, guidelines and settings.")
    else:
        file = _read(Path(source), model)
    everyone = _with_members(file)
    if unknown := (members or {}).keys() - {each.name for each in everyone[1:]}:
        raise InputError(f"“{file.name}” has no member “{min(unknown)}”.")
    for each in everyone:
        if (kind := EVALUATORS.get(each.evaluator)) and each.revision != kind.revision:
            changes = " ".join(kind.changes[each.revision - 1 :])
            warnings.warn(f"“{each.name}” was made under other rules of “{kind.name}”. {changes}", stacklevel=2)
            file.human_scores = []
    given = {"base_url": base_url, "api_key": api_key, "extra_body": extra_body}
    assembly = _Assembly(given, members or {}, scales, timeout)
    try:
        return Judge(file, _scale(file, scales), assembly.grade(file), assembly.close, concurrency)
    except (InputError, FatalError) as error:
        assembly.close()
        raise InputError(str(error)) from None


def _named(
    kind: Evaluator, scale: Scale, model: str, prompt: str, guidelines: str, settings: Mapping[str, Any]
) -> JudgeFile:
    if prompt and kind.default_prompt is None and not kind.is_template:
        raise InputError(f"The prompt of “{kind.name}” cannot be edited.")
    if kind.chat_calls and not model:
        raise InputError(f"“{kind.name}” asks a model. Name it with model=.")
    return JudgeFile(
        kappadesk_judge=1,
        name=kind.name,
        evaluator=kind.name,
        revision=kind.revision,
        criterion=scale.name,
        unit=scale.unit,
        values=list(scale.values),
        rubric=rubric_data([scale]),
        model=model,
        prompt=prompt,
        guidelines=guidelines,
        settings=with_embedding_model(kind, checked_settings(kind.name, settings), model),
    )


def _read(path: Path, model: str) -> JudgeFile:
    if not (path.suffix or path.exists()):
        raise NotFoundError(f"There is no file or evaluator “{path}”. The evaluators are: {', '.join(EVALUATORS)}.")
    try:
        with path.open("rb") as stream:
            file = read_judge(stream)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if model and model != file.model:
        if not (file.evaluator in EVALUATORS and EVALUATORS[file.evaluator].chat_calls):
            raise InputError(f"“{file.name}” has no chat model of its own to replace.")
        warnings.warn(f"“{file.name}” was calibrated with “{file.model}”, and not with “{model}”.", stacklevel=3)
        file.model, file.human_scores, file.requests.capabilities = model, [], {}
    return file


def _with_members(file: JudgeFile) -> list[JudgeFile]:
    return [file, *(each for member in file.members for each in _with_members(member))]


def _scale(file: JudgeFile, given: list[Scale]) -> Scale:
    """A file of release 0.1.0 names its criterion's values, and not their scores."""
    if file.rubric:
        return parse_rubric(file.rubric)[0]
    presets = [scale for scales in PRESETS.values() for scale in scales if scale.name == file.criterion]
    for scale in given or presets:
        if (set(scale.values), scale.unit) == (set(file.values), file.unit):
            return scale
    kind = EVALUATORS.get(file.evaluator)
    chooses = kind is not None and kind.follows_rubric
    if given or file.unit != "answer" or (kind and kind.gives == "value" and not chooses):
        values = ", ".join(file.values)
        raise InputError(f"“{file.name}” needs its criterion “{file.criterion}” ({values}). Give it with rubric=.")
    return Scale(file.criterion, tuple(Option(value, None) for value in file.values))


class _Assembly:
    """Joins a judge, or each of its members, to its model's server."""

    def __init__(
        self, given: Mapping[str, Any], members: Mapping[str, Mapping[str, Any]], scales: list[Scale], timeout: float
    ) -> None:
        self._given, self._members, self._scales, self._timeout = given, members, scales, timeout
        self._clients: list[Any] = []

    def close(self) -> None:
        while self._clients:
            self._clients.pop().close()

    def grade(self, file: JudgeFile) -> Grade:
        if file.evaluator in (combining.PANEL, combining.LEARNED):
            return self._combining(file)
        if (kind := EVALUATORS.get(file.evaluator)) is None:
            raise InputError(f"“{file.name}” needs the evaluator “{file.evaluator}”, which is not installed here.")
        if problem := criterion_problem(kind.name, scale := _scale(file, self._scales)):
            raise InputError(problem)
        settings = with_embedding_model(kind, checked_settings(kind.name, file.settings), file.model)
        if kind.check:
            kind.check(file.prompt, settings, scale)
        setup = Setup(scale, file.guidelines, file.prompt, file.example_values, settings)
        grade, (chat, embedder) = grader(kind.name, setup, file.fitted_values), self._connect(file, kind, settings)
        memos: dict[str, Any] = {}

        def attempt(case: Case) -> Judgement:
            model = RecordingModel(chat, embedder, store=memos)
            try:
                return with_retries(lambda: grade(case, model))
            except TransientError as error:
                return Judgement("failed", reason=str(error))

        return attempt

    def _combining(self, file: JudgeFile) -> Grade:
        if file.evaluator == combining.PANEL:
            whole = len(file.members) > 1 and file.settings.get("method") in combining.METHODS
        else:
            whole = file.fitted is not None and "lexical" in file.settings
            whole &= bool(file.members) or not (file.fitted and file.fitted.thresholds)
        if not whole:
            raise InputError(f"The file of “{file.name}” lacks its members, settings or coefficients. Export it again.")
        members = {member.name: self.grade(member) for member in file.members}
        definition = file.evaluator, file.settings, file.fitted_values, _scale(file, self._scales)
        return lambda case: combining.combined(*definition, case, {name: ask(case) for name, ask in members.items()})

    def _connect(self, file: JudgeFile, kind: Evaluator, settings: Mapping[str, Any]) -> tuple[Client | None, Any]:
        own = self._members.get(file.name, {})
        if unknown := own.keys() - self._given.keys():
            raise InputError(f"A member takes {', '.join(self._given)}, and not “{min(unknown)}”.")
        given = {**self._given, **({"api_key": None} if own.get("base_url") else {}), **own}
        asks = kind.chat_calls or settings.get("embedding_model")
        url, key = _address(file.name, given["base_url"], given["api_key"]) if asks else ("", "")
        chat = embedder = None
        if kind.chat_calls:
            extra = {**file.requests.extra_body, **(given["extra_body"] or {})}
            if given["extra_body"] is None and file.requests.withheld:
                raise InputError(
                    f"“{file.name}” was calibrated with these fields in each request, which its file leaves out as "
                    f"they may be secret: {', '.join(file.requests.withheld)}. Give them with extra_body=."
                )
            can = Capabilities.from_json(file.requests.capabilities)
            chat = Client(url, key, file.model, timeout=self._timeout, capabilities=can, extra_body=extra)
            self._clients.append(chat)
        if kind.embeds:
            embedder = open_embedder(settings, url, key, timeout=self._timeout)
            self._clients.append(embedder)
        return chat, embedder


def _address(name: str, base_url: str, api_key: str | None) -> tuple[str, str]:
    """OPENAI_API_KEY goes to OPENAI_BASE_URL or, where that is unset, to the address that the caller names."""
    usual = os.environ.get("OPENAI_BASE_URL", "")
    if not (base_url or usual):
        raise InputError(f"“{name}” asks a model. Give its server's address with base_url=, or set OPENAI_BASE_URL.")
    url = checked_base_url(base_url or usual)
    if api_key is None and (not usual or url == environment_url()):
        api_key = os.environ.get("OPENAI_API_KEY")
    return url, api_key or ""
