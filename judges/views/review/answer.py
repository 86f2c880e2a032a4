"""All that is known about one answer, and what a reviewer can do with it."""

from typing import Any

from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from annotate import gold
from annotate.access import get_project, note_labels_seen, signed_in_user
from annotate.models import Answer, Label, Role
from judges.models import Verdict
from judges.review import settling
from judges.review.cases import Finding, labelled_parts, labels_of
from judges.review.halves import is_being_tuned
from judges.review.sightings import SEEN_BY_ME, note_shown, who_has_seen
from judges.views.review.parameters import chosen_criterion, get_answer, way_back, whole_number
from kappadesk.errors import InputError


@require_safe
def answer_page(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    return _page(request, get_answer(get_project(request, slug, Role.REVIEWER), answer_id))


@require_POST
def save_settlement(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    project, sent = get_project(request, slug, Role.REVIEWER), request.POST
    settling.settle(
        signed_in_user(request),
        chosen_criterion(project, sent.get("criterion", "")),
        get_answer(project, answer_id),
        sent.get("value", ""),
        part=sent.get("part", ""),
        note=sent.get("note", ""),
        replaces=whole_number(sent.get("replaces")),
    )
    return redirect(way_back(request, reverse("answer", args=[slug, answer_id])))


@require_POST
def save_gold(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    project, sent = get_project(request, slug, Role.MANAGER), request.POST
    answer, criterion = get_answer(project, answer_id), chosen_criterion(project, sent.get("criterion", ""))
    if sent.get("action") == "remove":
        gold.remove_gold(answer, criterion)
        messages.success(request, _("It is an ordinary answer again."))
        return redirect("answer", slug, answer_id)
    practice, explanation = sent.get("action") == "practice", sent.get("explanation", "")
    try:
        gold.set_gold(answer, criterion, sent.get("value", ""), explanation=explanation, practice=practice)
    except InputError as error:
        return _page(request, answer, refused={**sent.dict(), "criterion": criterion.name, "problem": error})
    messages.success(request, _("It is a practice answer now.") if practice else _("It is a gold answer now."))
    return redirect("answer", slug, answer_id)


def _page(request: HttpRequest, answer: Answer, refused: dict[str, Any] | None = None) -> HttpResponse:
    project, user = answer.project, signed_in_user(request)
    criteria = {criterion.pk: criterion for criterion in project.criteria.all()}
    labels, findings = labels_of(answer), _findings(answer)
    note_labels_seen(project, user, ((answer.pk, label.rater.name) for label in labels))
    seen = who_has_seen(user, answer.pk)
    scored = [finding for finding in findings if finding.verdict.status == Verdict.Status.SCORED]
    held_back = "" if request.GET.get("verdicts") == "1" else _why_held_back(answer, scored, seen=seen.by_me)
    if scored and not held_back:
        note_shown(project, user, [(finding.judge, answer.pk) for finding in scored])
        seen = SEEN_BY_ME
    golds = {known.criterion_id: known for known in answer.golds.all()}
    context = {
        "project": project,
        "answer": answer,
        "sections": [
            {
                "criterion": criterion,
                "parts": list(labelled_parts(answer, criterion, labels, seen=seen).values()),
                "gold": golds.get(criterion.pk),
                "refused": refused if refused and refused["criterion"] == criterion.name else None,
            }
            for criterion in criteria.values()
        ],
        "history": _history(labels, criteria),
        "findings": [] if held_back else findings,
        "held_back": held_back,
        "submissions": answer.submissions.select_related("system").order_by("system"),
        "skips": answer.skips.select_related("rater").order_by("id"),
        "flags": answer.flags.select_related("rater").order_by("id"),
        "causes": [] if held_back else answer.causes.select_related("judge", "rater").order_by("id"),
        "edits": answer.question.reference_edits.select_related("rater").order_by("-id"),
        "siblings": answer.question.answers.exclude(pk=answer.pk).order_by("position").only("text", "question")[:20],
        "meta": list(answer.question.meta.items()),
        "problem": refused and refused["problem"],
    }
    return render(request, "judges/review/answer.html", context, status=400 if refused else 200)


def _findings(answer: Answer) -> list[Finding]:
    """What each judge's current version says."""
    verdicts = answer.verdicts.filter(repeat=0, version__judge__removed=False, version__judge__current=F("version"))
    verdicts = verdicts.select_related("version__judge__criterion").order_by("version__judge")
    return [Finding(verdict.version.judge, verdict) for verdict in verdicts]


def _why_held_back(answer: Answer, scored: list[Finding], *, seen: bool) -> str:
    """Verdicts wait for a click where merely opening the page would cost something."""
    disputed = list(answer.standings.values_list("disputed", flat=True))
    if scored and any(disputed) and not seen:
        return _("People differ on this answer. Settle it first: once you have seen a verdict, you cannot do so blind.")
    if disputed and answer.question.sealed and any(is_being_tuned(finding.judge) for finding in scored):
        return _("This answer is in the sealed half, and a judge is being tuned. Seeing its verdict counts as a look.")
    return ""


def _history(labels: list[Label], criteria: dict[int, Any]) -> list[dict[str, Any]]:
    """Newest first. A label is replaced by a later one of the same person, a settlement by any later settlement."""
    rows, standing = [], set()
    for label in reversed(labels):
        voice = None if label.source == Label.Source.ADJUDICATION else label.rater_id
        key = (label.criterion_id, label.part, voice, label.blind)
        if label.criterion_id in criteria:
            rows.append({"label": label, "criterion": criteria[label.criterion_id], "replaced": key in standing})
        standing.add(key)
    return rows
