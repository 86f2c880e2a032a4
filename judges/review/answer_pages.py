"""All that is known about one answer, and what a reviewer can do with it."""

from typing import Any

from django.contrib import messages
from django.db.models import F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from annotate.labels import gold
from annotate.labels.criteria import find_criterion
from annotate.models import Answer, Label, Role
from annotate.web.access import get_project, note_labels_seen, signed_in_user
from annotate.web.forms import FLAG, ID, TEXT, cleaned, way_back
from judges.models import Judge, Verdict
from judges.review import settling
from judges.review.cases import Finding, labelled_parts, overlays
from judges.review.parameters import get_answer
from judges.versions.exposure import SEEN_BY_ME, reveal_causes, reveal_verdicts, who_has_seen
from judges.versions.halves import is_being_tuned
from kappadesk.errors import InputError

REVEALING = (Verdict.Status.SCORED, Verdict.Status.FAILED)  # a failure quotes the reply, which may hold a grade


@require_safe
def answer_page(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    return _page(request, get_answer(get_project(request, slug, Role.REVIEWER), answer_id))


@require_POST
def save_settlement(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    sent = cleaned(request.POST, criterion=TEXT, value=TEXT, part=TEXT, note=TEXT, replaces=ID)
    criterion = find_criterion(project, sent.pop("criterion"))
    settling.settle(signed_in_user(request), criterion, get_answer(project, answer_id), **sent)
    return redirect(way_back(request, reverse("answer", args=[slug, answer_id])))


@require_POST
def save_gold(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    sent = cleaned(request.POST, criterion=TEXT, action=TEXT, value=TEXT, explanation=TEXT)
    answer, criterion = get_answer(project, answer_id), find_criterion(project, sent["criterion"])
    if sent["action"] == "remove":
        gold.remove_gold(answer, criterion)
        messages.success(request, _("It is an ordinary answer again."))
        return redirect("answer", slug, answer_id)
    practice = sent["action"] == "practice"
    try:
        gold.set_gold(answer, criterion, sent["value"], explanation=sent["explanation"], practice=practice)
    except InputError as error:
        return _page(request, answer, refused={**sent, "criterion": criterion.name, "problem": error})
    messages.success(request, _("It is a practice answer now.") if practice else _("It is a gold answer now."))
    return redirect("answer", slug, answer_id)


def _page(request: HttpRequest, answer: Answer, refused: dict[str, Any] | None = None) -> HttpResponse:
    project, user = answer.project, signed_in_user(request)
    criteria = {criterion.pk: criterion for criterion in project.criteria.all()}
    history = list(Label.with_excluded.filter(answer=answer).select_related("rater").order_by("id"))
    labels = [label for label in history if not label.excluded]
    note_labels_seen(project, user, ((answer.pk, label.rater.name) for label in history))
    seen = who_has_seen(user, answer.pk)
    current = answer.verdicts.filter(repeat=0, version__judge__removed=False, version__judge__current=F("version"))
    revealing = Q(current__in=current.filter(status__in=REVEALING).values("version"))
    judges = list(project.judges.filter(revealing | Q(pk__in=answer.causes.values("judge"))))
    insists = cleaned(request.GET, verdicts=FLAG)["verdicts"]
    held_back = "" if insists else _why_held_back(answer, judges, seen=seen.by_me)
    verdicts, causes = [], []
    if not held_back:
        current = current.select_related("version__judge__criterion").order_by("version__judge")
        verdicts = reveal_verdicts(project, user, current, REVEALING)
        causes = reveal_causes(project, user, answer.causes.order_by("id"))
        seen = SEEN_BY_ME if judges else seen
    golds = {known.criterion_id: known for known in answer.golds.all()}
    findings = [Finding(verdict.version.judge, verdict) for verdict in verdicts]
    parts = {each: labelled_parts(answer, each, labels, seen=seen) for each in criteria.values()}
    context = {
        "project": project,
        "answer": answer,
        "sections": [
            {
                "criterion": criterion,
                "parts": list(parts[criterion].values()),
                "gold": golds.get(criterion.pk),
                "refused": refused if refused and refused["criterion"] == criterion.name else None,
            }
            for criterion in criteria.values()
        ],
        "history": _history(history, criteria),
        "findings": findings,
        "overlays": [each for on in parts for each in overlays(answer, on, parts[on].get(""), findings, names=True)],
        "held_back": held_back,
        "submissions": answer.submissions.select_related("system").order_by("system"),
        "skips": answer.skips.select_related("rater").order_by("id"),
        "flags": answer.flags.select_related("rater").order_by("id"),
        "causes": causes,
        "edits": answer.question.reference_edits.select_related("rater").order_by("-id"),
        "siblings": answer.question.answers.exclude(pk=answer.pk).order_by("position").only("text", "question")[:20],
        "meta": list(answer.question.meta.items()),
        "problem": refused and refused["problem"],
    }
    return render(request, "judges/review/answer.html", context, status=400 if refused else 200)


def _why_held_back(answer: Answer, judges: list[Judge], *, seen: bool) -> str:
    """Why the verdicts are hidden until a click: they would spoil a blind settlement or the sealed test."""
    disputed = list(answer.standings.values_list("disputed", flat=True))
    if judges and any(disputed) and not seen:
        return _("People differ on this answer. Settle it first: once you have seen a verdict, you cannot do so blind.")
    if disputed and answer.question.sealed and any(map(is_being_tuned, judges)):
        return _("This answer is in the sealed half, and a judge is being tuned. Seeing its verdict counts as a look.")
    return ""


def _history(labels: list[Label], criteria: dict[int, Any]) -> list[dict[str, Any]]:
    """Newest first. A label is replaced by a later one of the same person, a settlement by any later settlement."""
    rows, later = [], set()
    for label in reversed(labels):
        author = None if label.source == Label.Source.ADJUDICATION else label.rater_id
        key = (label.criterion_id, label.part, author, label.blind)
        if label.criterion_id in criteria:
            rows.append({"label": label, "criterion": criteria[label.criterion_id], "replaced": key in later})
        if not label.excluded:
            later.add(key)
    return rows
