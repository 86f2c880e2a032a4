"""Where a judge differs from the people."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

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
from judges.review import kept_lists
from judges.review.cases import Finding, labelled_parts, labels_of, overlays
from judges.review.causes import count_causes, mark_cause
from judges.review.disagreements import Disagreement, part_values
from judges.review.parameters import get_answer, get_judge
from judges.versions.exposure import SEEN_BY_ME, reveal_verdicts
from judges.versions.grading import takes_examples
from judges.versions.halves import OPEN, half_to_show, held_back, is_being_tuned

CAUSE_KEYS = dict(zip(Cause.Kind, "jlrg", strict=True))


@dataclass(frozen=True)
class Selection:
    """The disagreements that a query string selects."""

    version: JudgeVersion | None
    criterion: Criterion
    half: str
    human: str
    verdict: str
    listed: list[Disagreement]
    made: datetime | None = None  # of a kept list


def select(request: HttpRequest, judge: Judge, at: int | None = None, *, afresh: bool = True) -> Selection:
    """Unless `afresh`, a large project's list may be a kept one, if what it says of the answer to show still holds."""
    asked = cleaned(request.GET, version=ID, criterion=TEXT, half=TEXT, human=TEXT, verdict=TEXT)
    number = asked.pop("version")
    version = judge.current if number is None else judge.versions.filter(number=number).first()
    if version is None and number is not None:
        raise Http404(_("The judge has no such version."))
    asked["criterion"] = find_criterion(judge.project, asked["criterion"]) if asked["criterion"] else judge.criterion
    asked["half"] = half_to_show(judge, asked["half"])
    if version is None:
        return Selection(version, listed=[], **asked)
    key = kept_lists.Key(version, **asked)
    if not afresh and (kept := kept_lists.kept(key)):
        explained = set(judge.causes.values_list("answer_id", flat=True))
        candidates = (each for each in kept.listed if (each.answer_id == at if at else each.answer_id not in explained))
        if (shown := next(candidates, None)) and kept_lists.still_holds(key, shown):
            return Selection(version, listed=kept.listed, made=kept.made, **asked)
    return Selection(version, listed=kept_lists.afresh(key), **asked)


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
    return show(request, judge, select(request, judge, at, afresh=False), at)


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
        "overlays": overlays(answer, criterion, labelled.get(""), [Finding(judge, verdict)]),
        "keyed": next((part for part in parts if not part.settlement), parts[0] if parts else None),
        "cause": answer.causes.filter(judge=judge).first(),
    }
