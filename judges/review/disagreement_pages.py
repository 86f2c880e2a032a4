"""Where a judge differs from the people."""

from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from annotate.labels.criteria import find_criterion
from annotate.models import Criterion, Role, User
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import ID, TEXT, cleaned, way_back
from judges.models import Cause, Judge, JudgeVersion, Verdict
from judges.review.cases import Finding, labelled_parts, labels_of
from judges.review.causes import count_causes, mark_cause
from judges.review.disagreements import Disagreement, disagreements, part_values
from judges.review.parameters import get_answer, get_judge
from judges.versions.exposure import SEEN_BY_ME, reveal_verdicts
from judges.versions.grading import takes_examples
from judges.versions.halves import OPEN, half_to_show, held_back, is_being_tuned

CAUSE_KEYS = dict(zip(Cause.Kind, "jlrg", strict=True))
CACHED_FROM = 1000  # disagreements; listing them reads every label
CACHE_SECONDS = 300


@dataclass(frozen=True)
class Selection:
    """The disagreements that a query string selects."""

    version: JudgeVersion | None
    criterion: Criterion
    half: str
    human: str
    verdict: str
    listed: list[Disagreement]


def select(request: HttpRequest, judge: Judge, at: int | None = None) -> Selection:
    asked = cleaned(request.GET, version=ID, criterion=TEXT, half=TEXT, human=TEXT, verdict=TEXT)
    number = asked.pop("version")
    version = judge.current if number is None else judge.versions.filter(number=number).first()
    if version is None and number is not None:
        raise Http404(_("The judge has no such version."))
    asked["criterion"] = find_criterion(judge.project, asked["criterion"]) if asked["criterion"] else judge.criterion
    asked["half"] = half_to_show(judge, asked["half"])
    return Selection(version, listed=_listed(version, at, **asked) if version else [], **asked)


def _listed(version: JudgeVersion, at: int | None, **filters: Any) -> list[Disagreement]:
    """Opening a list makes it afresh. A step to the answer `at` reuses a long one from the cache."""
    key = "disagreements:" + sha256(repr((version.pk, filters["criterion"].pk, filters)).encode()).hexdigest()
    listed = cache.get(key, []) if at else []
    shown = [each.verdict_id for each in listed if each.answer_id == at]
    if Verdict.objects.filter(pk__in=shown, status__in=Verdict.ATTEMPTED).exists():
        return listed
    listed = disagreements(version, **filters)
    cache.set(key, listed if len(listed) >= CACHED_FROM else [], CACHE_SECONDS)
    return listed


@require_safe
def judge_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    counts = count_causes(project)
    judges = [(judge, _causes(counts[judge.pk])) for judge in project.judges.filter(removed=False)]
    context = {"project": project, "section": "judges", "judges": judges, "kinds": Cause.Kind}
    return render(request, "judges/review/judges.html", context)


@require_safe
def one_disagreement(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    """Shows the answer `at`, or else the worst one without a cause. Only one, since each ends blindness on it."""
    project = get_project(request, slug, Role.REVIEWER)
    judge = get_judge(project, judge_id)
    at = cleaned(request.GET, at=ID)["at"]
    return show(request, judge, select(request, judge, at), at)


def show(request: HttpRequest, judge: Judge, selection: Selection, at: int | None, **more: Any) -> HttpResponse:
    kinds = dict(judge.causes.values_list("answer_id", "kind"))
    ids = [each.answer_id for each in selection.listed]
    waiting = [index for index, answer_id in enumerate(ids) if answer_id not in kinds]
    index = ids.index(at) if at and at in ids else next(iter(waiting), None)
    context = {
        **more,
        "project": judge.project,
        "section": "judges",
        "judge": judge,
        "selection": selection,
        "criterion": selection.criterion,
        "being_tuned": is_being_tuned(judge),
        "takes_examples": selection.version and takes_examples(selection.version),
        "held_back": held_back(selection.criterion) if selection.half == OPEN else None,
        "causes": _causes(Counter(kinds.values())),
        "waiting": len(waiting),
    }
    if index is not None:
        context |= _case(signed_in_user(request), judge, selection.criterion, selection.listed[index]) | {
            "number": index + 1,
            "earlier": ids[index - 1] if index else None,
            "later": ids[index + 1] if index + 1 < len(ids) else None,
            "next_waiting": next((ids[each] for each in waiting if each > index), None),
        }
    return render(request, "judges/review/disagreement.html", context)


@require_POST
def save_cause(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    judge, sent = get_judge(project, judge_id), cleaned(request.POST, answer=ID, kind=TEXT, note=TEXT)
    mark_cause(signed_in_user(request), judge, get_answer(project, sent.pop("answer")), **sent)
    return redirect(way_back(request, reverse("review-judge", args=[slug, judge.pk])))


def _causes(counts: Counter[str]) -> list[dict[str, Any]]:
    return [{"kind": kind, "key": key, "count": counts[kind.value]} for kind, key in CAUSE_KEYS.items()]


def _case(user: User, judge: Judge, criterion: Criterion, found: Disagreement) -> dict[str, Any]:
    answer = get_answer(judge.project, found.answer_id)
    (verdict,) = reveal_verdicts(judge.project, user, Verdict.objects.filter(pk=found.verdict_id).defer("raw"))
    labelled = labelled_parts(answer, criterion, labels_of(answer), seen=SEEN_BY_ME)
    parts = [part for name, part in labelled.items() if name in found.parts]
    for part in parts:
        part.verdict = part_values(verdict.detail, criterion.name).get(part.name, "")
    return {
        "disagreement": found,
        "answer": answer,
        "finding": Finding(judge, verdict),
        "parts": parts,
        "keyed": next((part for part in parts if not part.settlement), parts[0] if parts else None),
        "cause": answer.causes.filter(judge=judge).first(),
    }
