"""Which answers a judge run covers. Pages, the API and commands only name a scope."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotate.models import Answer
from annotate.queues.retirement import live
from judges.models import JudgeVersion
from judges.runs.planning import SETTLED
from judges.versions.grading import evaluator_of
from judges.versions.open_half import training_examples
from kappadesk.errors import ConflictError, InputError
from kappadesk.evaluators.registry import needs_of
from kappadesk.functions.roles import PYTHON

SCOPES = ("all", "labelled", "failed", "trial", "open-half")
MAX_REPEATS = 20
TRIAL_SIZE = 5
_COLUMNS = {"references": "question__references", "contexts": "contexts"}


def run_options(version: JudgeVersion, scope: str, answers: Iterable[int] | None, repeats: int) -> dict[str, Any]:
    """`Run.options` for the chosen `answers` (ids), or else for the scope."""
    if scope not in SCOPES:
        raise InputError(_("A run's scope is one of: %(names)s.") % {"names": ", ".join(SCOPES)})
    check_repeats(scope, repeats)
    if repeats > 1 and not (getattr(evaluator_of(version), "chat_calls", 0) or version.evaluator == PYTHON):
        raise InputError(_("This judge always gives the same verdict, so repeats would measure nothing."))
    if answers is not None:
        return _chosen(answers, repeats)
    if scope == "trial":
        return _chosen(_trial(version), repeats) | {"trial": True}
    if scope == "open-half":
        return _chosen(_open_half(version), repeats)
    return {"scope": scope, "repeats": repeats}


def check_repeats(scope: str, repeats: int) -> None:
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(_("Ask for 1 to %(most)s verdicts on each answer.") % {"most": MAX_REPEATS})
    if repeats > 1 and scope in ("trial", "open-half"):
        raise InputError(_("A trial, or a run on the open half, gives one verdict on each answer. Leave out repeats."))


def applicable_answers(version: JudgeVersion) -> QuerySet[Answer]:
    """The live ones that have the references and passages that the version needs."""
    answers, kind = Answer.objects.filter(project=version.judge.project_id), evaluator_of(version)
    for needed in needs_of(kind, version.prompt) if kind else ():
        answers = answers.exclude(**{_COLUMNS[needed]: []})
    return live(answers, version.judge.project, "pk")


def unsettled(answers: QuerySet[Answer], version: JudgeVersion) -> QuerySet[Answer]:
    return answers.filter(~Exists(version.verdicts.filter(answer=OuterRef("pk"), repeat=0, status__in=SETTLED)))


def _chosen(answers: Iterable[int], repeats: int) -> dict[str, Any]:
    return {"scope": "chosen", "answers": sorted(set(answers)), "repeats": repeats}


def _trial(version: JudgeVersion) -> list[int]:
    """A few unjudged answers, from the open half if it has any, as the prompt may be edited in their light."""
    waiting = unsettled(applicable_answers(version), version).order_by("position")
    for answers in (waiting.filter(question__sealed=False), waiting):
        if chosen := list(answers.values_list("pk", flat=True)[:TRIAL_SIZE]):
            return chosen
    if unsettled(version.judge.project.answers.all(), version).exists():
        raise ConflictError(_("No answer that is left has the references or passages that this judge needs."))
    raise ConflictError(_("No answer is waiting for this judge."))


def _open_half(version: JudgeVersion) -> list[int]:
    if examples := training_examples(version.judge.criterion):
        return [example.answer_id for example in examples]
    raise ConflictError(_("No answer in the open half has a label yet."))
