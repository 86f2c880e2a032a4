"""Where people differ from each other. These pages read no verdict and no system."""

from collections import defaultdict
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotate.labels.criteria import find_criterion
from annotate.models import ConsensusLabel, Label, Project, Role
from annotate.queues.votes import label_rows
from annotate.web.access import get_project, note_labels_seen, signed_in_user
from annotate.web.forms import FLAG, ID, TEXT, cleaned
from annotate.web.keyset import page_of, tally
from judges.review.cases import labelled_parts, labels_of, overlays
from judges.review.parameters import get_answer, page_bounds
from judges.review.settling import DISPUTES, IN_DOUBT, WORKLISTS, next_id, worklist
from judges.versions.exposure import who_has_seen
from kappadesk.rubrics.consensus import gather


@require_safe
def one_dispute(request: HttpRequest, slug: str) -> HttpResponse:
    """The row `at`, or the open one `after` another, or the first."""
    project = get_project(request, slug, Role.REVIEWER)
    rows, context = _chosen_worklist(request, project)
    criterion = context["criterion"]
    consensus = ConsensusLabel.objects.filter(criterion=criterion)
    asked = cleaned(request.GET, at=ID, after=ID, names=FLAG)
    at, previous = consensus.filter(pk=asked["at"]).first(), consensus.filter(pk=asked["after"]).first()
    if at is None and (following := next_id(rows, previous) or next_id(rows)):
        at = consensus.get(pk=following)
    context |= {"previous": previous, "dispute": at}
    if at:
        answer = get_answer(project, at.answer_id)
        user, labels = signed_in_user(request), labels_of(answer)
        note_labels_seen(project, user, ((answer.pk, label.rater.name) for label in labels))
        part = labelled_parts(answer, criterion, labels, seen=who_has_seen(user, answer.pk)).get(at.part)
        context |= {"answer": answer, "part": part, "names": asked["names"]}
        context["overlays"] = overlays(answer, criterion, part, names=asked["names"])
        if context["show"] == IN_DOUBT:
            context["edit"] = answer.question.reference_edits.order_by("id").last()
    return render(request, "judges/review/dispute.html", context)


@require_safe
def dispute_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    rows, context = _chosen_worklist(request, project)
    page = page_of(rows, **page_bounds(request))
    excerpts = {"question": Left("answer__question__text", 200), "text": F("answer__text")}
    consensus = list(ConsensusLabel.objects.filter(pk__in=page.ids).annotate(**excerpts).order_by("position", "id"))
    labels = Label.objects.filter(answer__in=[row.answer_id for row in consensus])
    ratings = defaultdict(list, {key: list(each.ratings.values()) for key, each in gather(label_rows(labels)).items()})
    note_labels_seen(project, signed_in_user(request), labels.values_list("answer", "rater__name"))
    listed = [(row, ratings[row.answer_id, row.criterion_id, row.part]) for row in consensus]
    return render(request, "judges/review/disputes.html", context | {"page": page, "rows": listed})


def _chosen_worklist(request: HttpRequest, project: Project) -> tuple[QuerySet[ConsensusLabel], dict[str, Any]]:
    """Without a choice of criterion, the first that has something to do."""
    asked = cleaned(request.GET, show=TEXT, criterion=TEXT)
    show = asked["show"] if asked["show"] in WORKLISTS else DISPUTES
    counts = {each: tally(worklist(each, show)) for each in project.criteria.all() if not each.retired}
    busy_first = sorted(counts, key=lambda each: not counts[each])
    criterion = busy_first[0] if busy_first and not asked["criterion"] else find_criterion(project, asked["criterion"])
    rows = worklist(criterion, show)
    return rows, {
        "project": project,
        "section": "people",
        "show": show,
        "criterion": criterion,
        "criteria": list(counts.items()),
        "count": counts[criterion] if criterion in counts else tally(rows),
        "elsewhere": next((each for each in busy_first if counts[each] and each != criterion), None),
        "any_in_doubt": show == IN_DOUBT or worklist(criterion, IN_DOUBT).exists(),
    }
