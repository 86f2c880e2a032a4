"""Pairwise judges. One has no versions: another model or prompt is another judge."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.models import Project, User
from judges.models import PairJudge, PairVerdict, Run
from kappadesk.errors import ConflictError, InputError
from kappadesk.evaluators.pairwise import default_prompt
from kappadesk.rubrics.preferences import PairVerdictRow
from kappadesk.text.storable import storable

TRIAL = "trial"


def runs_of(judge: PairJudge) -> QuerySet[Run]:
    return Run.objects.filter(project=judge.project_id, kind=Run.Kind.PAIRS, options__pair_judge=judge.pk).order_by(
        "pk"
    )


def save_pair_judge(project: Project, name: str, model: str, prompt: str) -> PairJudge:
    """An empty model or prompt keeps the judge's own. It can be changed for as long as it has only been tried.

    Call in a transaction, with the project locked.
    """
    name, model = storable(name).strip(), storable(model).strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError(_("A judge needs a name of up to 100 characters."))
    judge, _made = PairJudge.including_hidden.get_or_create(project=project, name=name)
    prompt = storable(prompt).replace("\r\n", "\n").strip() or judge.prompt or default_prompt(project.guidelines)
    if not (model := model or judge.model):
        raise InputError(_("Name the model to ask."))
    if (model, prompt) != (judge.model, judge.prompt):
        if judge.verdicts.filter(status="scored").exclude(run__in=runs_of(judge).filter(options__scope=TRIAL)).exists():
            message = _("“%(name)s” has verdicts that came from another model or prompt. Use a new judge name.")
            raise ConflictError(message % {"name": name})
        _clear(judge)
    judge.model, judge.prompt, judge.batch = model, prompt, None
    judge.save()
    return judge


@transaction.atomic
def delete_pair_judge(judge: PairJudge, by: User | None) -> None:
    audit.record(by, judge.project, "pairwise-judge-deleted", name=judge.name)
    _clear(judge)
    judge.delete()


def _clear(judge: PairJudge) -> None:
    for run in runs_of(judge).filter(finished=None):
        run.cancel()
    PairVerdict.including_hidden.filter(judge=judge).delete()


def verdict_rows(project: Project) -> Iterator[PairVerdictRow]:
    attempted = PairVerdict.objects.filter(judge__project=project).exclude(status="pending").order_by("pk")
    names = ("first_system__name", "second_system__name", "judge__name")
    return map(PairVerdictRow._make, attempted.values_list("first", "second", *names, "winner", "swapped"))
