"""The labelling page, and what its script asks for: JSON that holds pieces of HTML."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import chain, repeat, starmap, zip_longest

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotate.db.write_lock import write_lock
from annotate.labels import labelling
from annotate.labels.gold import practice_feedback
from annotate.labels.tasks import Task, earlier_task, task_for
from annotate.models import Label, Queue
from annotate.queues import reservations
from annotate.queues.annotator import AnnotatorContext, annotator_context
from annotate.queues.pairs import has_pairs_waiting
from annotate.queues.progress import progress_of, why_empty
from annotate.web.forms import LIST, TEXT, cleaned
from annotate.web.middleware import describe_problem
from kappadesk.errors import InputError


class IdsField(forms.Field):
    """The first 500 values of a repeated name, less those that cannot be ids."""

    widget = forms.MultipleHiddenInput

    def clean(self, value: list[str]) -> list[int]:
        return [int(text) for text in value[:500] if re.fullmatch("[0-9]{1,18}", text)]


class SecondsField(forms.FloatField):
    """A strange time is unknown, and no reason to refuse a label."""

    def clean(self, value: str | None) -> float | None:
        try:
            return super().clean(value)
        except forms.ValidationError:
            return None


IDS = IdsField()
SECONDS = SecondsField(min_value=0, max_value=24 * 3600)


@require_GET
@never_cache
def label(request: HttpRequest, slug: str) -> HttpResponse:
    annotator = annotator_context(request, slug)
    if not request.GET and has_pairs_waiting(annotator):
        return redirect("label-pairs", slug)
    criterion = _chosen_pass(request, annotator)
    passes = [annotator.asked_in(queue) for queue in annotator.queues if queue.kind == Queue.Kind.RANDOM]
    context = {
        "criterion": criterion,
        "passes": passes if len(passes) > 1 else [],
        **_next_task(request, annotator, besides=()),
    }
    return render(request, "annotate/labels/screen.html", context)


@require_GET
@never_cache
def progress(request: HttpRequest, slug: str) -> HttpResponse:
    annotator = annotator_context(request, slug)
    context = {"progress": progress_of(annotator, _chosen_pass(request, annotator))}
    return render(request, "annotate/labels/progress.html", context)


@require_POST
@write_lock()
def save_and_next(request: HttpRequest, slug: str) -> HttpResponse:
    """Stores a label, skip or flag if one is sent, and reserves the next answer if `next` is set.

    It also sends the guidelines, if they are no longer the version that the page is `showing`.
    Only a reply with "refused" is final. After any other failure the page keeps the choice and sends it again.
    """
    annotator = annotator_context(request, slug)
    sent = cleaned(request.POST, rater=TEXT, next=TEXT, besides=IDS, showing=IDS)
    if sent["rater"] not in ("", annotator.rater.name):
        raise PermissionDenied(_("Someone else has signed in to this browser. Sign in as yourself again."))
    try:
        reply = _store(annotator, request.POST) if "answer" in request.POST else {}
    except InputError as error:
        status, message = describe_problem(error) or (400, "")
        offer = {"replaceable": "1"} if isinstance(error, labelling.ChangedElsewhereError) else {}
        return _json({"refused": message} | offer, status)
    project = annotator.project
    if sent["showing"] not in ([], [project.guidelines_version]):
        reply["guidelines"] = render_to_string("annotate/labels/guidelines.html", {"project": project})
        reply["guidelines_version"] = str(project.guidelines_version)
    if sent["next"]:
        reply |= _next_task(request, annotator, besides=sent["besides"])
    return _json(reply)


@require_GET
@never_cache
def earlier(request: HttpRequest, slug: str) -> HttpResponse:
    annotator = annotator_context(request, slug)
    sent, besides = cleaned(request.GET, besides=IDS, asking=LIST), defaultdict(list)
    for answer_id, name in zip(sent["besides"], chain(sent["asking"], repeat("")), strict=False):
        besides[name].append(answer_id)
    task = earlier_task(annotator, besides, _chosen_pass(request, annotator))
    return _json({"sheet": _task_html(task)} if task else {})


@require_POST
def renew(request: HttpRequest, slug: str) -> HttpResponse:
    return JsonResponse(
        reservations.renew(annotator_context(request, slug), cleaned(request.POST, answer=IDS)["answer"])
    )


@require_POST
def leave(request: HttpRequest, slug: str) -> HttpResponse:
    sent = cleaned(request.POST, answer=IDS, receipt=LIST)
    tokens = dict(zip(sent["answer"], sent["receipt"], strict=False))
    reservations.give_back(annotator_context(request, slug), tokens)
    return HttpResponse(status=204)


def _store(annotator: AnnotatorContext, data: QueryDict) -> dict[str, str]:
    lists = dict.fromkeys(("value", "criterion", "part", "tags"), LIST)
    sent = cleaned(data, answer=IDS, action=TEXT, note=TEXT, seconds=SECONDS, feedback=TEXT, **lists)
    if not sent["answer"]:
        raise InputError(_("Say which answer this is about."))
    answer_id, action, note = sent["answer"][0], sent["action"] or "label", sent["note"]
    replaces = next(iter(cleaned(data, replaces=IDS)["replaces"]), None)
    if action == "skip":
        labelling.skip(annotator, answer_id, note, criteria=sent["criterion"], is_first=replaces == 0)
    elif action == "flag":
        labelling.flag_reference(annotator, answer_id, note)
    elif action == "label":
        choices = starmap(labelling.Choice, zip_longest(sent["value"], sent["criterion"], sent["part"], fillvalue=""))
        shown = next(iter(cleaned(data, guidelines_version=IDS)["guidelines_version"]), None)
        stored = labelling.submit(
            annotator,
            answer_id,
            choices,
            note=note,
            seconds=sent["seconds"],
            guidelines_version=shown,
            replaces=replaces,
            tags=sent["tags"],
        )
        known = stored or Label.with_excluded.filter(answer=answer_id, rater=annotator.rater)
        reply = {"version": str(max((label.pk for label in known), default=0))}
        if sent["feedback"]:
            context = {"feedback": practice_feedback(annotator, answer_id)}
            reply["feedback"] = render_to_string("annotate/labels/feedback.html", context)
        return reply
    else:
        raise InputError(_("The action must be label, skip or flag."))
    return {}


def _json(reply: dict[str, str], status: int = 200) -> JsonResponse:
    return JsonResponse(reply, status=status, json_dumps_params={"ensure_ascii": False})


def _chosen_pass(request: HttpRequest, annotator: AnnotatorContext) -> str:
    criterion = cleaned(request.GET, criterion=TEXT)["criterion"]
    return criterion if criterion in annotator.criteria else ""


def _next_task(request: HttpRequest, annotator: AnnotatorContext, besides: Collection[int]) -> dict[str, str]:
    """The next task; or, when the screen has no other left, why there is none."""
    criterion = _chosen_pass(request, annotator)
    if slot := reservations.next_slot(annotator, criterion=criterion, besides=besides):
        return {"sheet": _task_html(task_for(annotator, slot))}
    if besides:
        return {}
    context = {"reason": why_empty(annotator, criterion), "criterion": criterion}
    return {"nothing": render_to_string("annotate/labels/nothing.html", context, request)}


def _task_html(task: Task) -> str:
    return render_to_string("annotate/labels/task.html", {"task": task})
