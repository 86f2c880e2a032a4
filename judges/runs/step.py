"""The verdict of one version on one answer."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from annotate.models import Answer, Question
from annotate.parts import statements_of
from annotate.scale import Option, Scale
from judges.evaluators.base import Case, Evaluator, Judgement, Model, Setup
from judges.evaluators.registry import EVALUATORS, evaluate
from judges.models import Judge, JudgeVersion
from judges.runs import panel
from judges.tuning import learned
from judges.tuning.thresholds import graded

Step = Callable[[Model], Judgement]


class Combiner(Protocol):
    """A kind of judge that works from other judges' verdicts. A module is one."""

    KIND: Evaluator

    def checked_settings(self, judge: Judge, given: Mapping[str, Any]) -> dict[str, Any]: ...

    def members(self, version: JudgeVersion) -> list[JudgeVersion]: ...

    def combine(self, version: JudgeVersion, answers: Sequence[Answer]) -> list[Judgement]: ...


COMBINERS: dict[str, Combiner] = {"panel": panel, "learned": learned}
KINDS: dict[str, Evaluator] = EVALUATORS | {name: combiner.KIND for name, combiner in COMBINERS.items()}


def evaluator_of(version: JudgeVersion) -> Evaluator | None:
    """None for a version that cannot run, such as one whose verdicts were imported."""
    return KINDS.get(version.evaluator)


def steps_for(version: JudgeVersion, answers: Sequence[Answer]) -> list[Step]:
    """A function for each answer. The database is read here, as the functions run in threads that have none."""
    if combiner := COMBINERS.get(version.evaluator):
        return [_settled(judgement) for judgement in combiner.combine(version, answers)]
    setup = setup_of(version)
    split = version.evaluator == "citations" or setup.scale.unit in ("statement", "citation")
    return [_evaluating(version, case_of(answer, split=split), setup) for answer in answers]


def members_of(version: JudgeVersion) -> list[JudgeVersion]:
    return COMBINERS[version.evaluator].members(version) if version.evaluator in COMBINERS else []


def setup_of(version: JudgeVersion) -> Setup:
    criterion = version.judge.criterion
    scale = criterion.scale
    for earlier in criterion.earlier_versions if version.evaluator == "rubric" and not version.prompt else ():
        if earlier["version"] == version.rubric_version:
            options = tuple(Option(**option) for option in earlier["options"])
            scale = Scale(criterion.name, options, earlier["unit"], earlier["question"])
    return Setup(scale, version.guidelines, version.prompt, version.examples, version.settings)


def case_of(answer: Answer, *, split: bool = False) -> Case:
    asked = answer.question
    statements = statements_of(answer) if split else answer.statements
    return Case(asked.text, answer.text, asked.references, answer.contexts, asked.history, asked.meta, statements)


def reads_references(version: JudgeVersion) -> bool:
    kind = evaluator_of(version)
    if kind and "references" in kind.needs + kind.uses:
        return bool(version.settings.get("show_references", True))
    return any(map(reads_references, members_of(version)))


def inputs_hash(question: Question, answer_digest: str, *, with_references: bool) -> str:
    inputs = [question.text, answer_digest, question.references if with_references else None]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32]


def _evaluating(version: JudgeVersion, case: Case, setup: Setup) -> Step:
    return lambda model: graded(version.fitted, evaluate(version.evaluator, case, setup, model))


def _settled(judgement: Judgement) -> Step:
    return lambda _model: judgement
