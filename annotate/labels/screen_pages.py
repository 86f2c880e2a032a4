"""The labelling page, and the pieces that it shows."""

from collections.abc import Collection

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotate.labels.tasks import Task, sheet_for
from annotate.models import Queue
from annotate.queues.annotator import AnnotatorContext, annotator_context
from annotate.queues.progress import progress_of, why_empty
from annotate.queues.reservations import next_slot


@require_GET
@never_cache
def label(request: HttpRequest, slug: str) -> HttpResponse:
    annotator = annotator_context(request, slug)
    criterion = chosen_pass(request, annotator)
    passes = [annotator.asked_in(queue) for queue in annotator.queues if queue.kind == Queue.Kind.RANDOM]
    context = {
        "criterion": criterion,
        "passes": passes if len(passes) > 1 else [],
        **next_piece(request, annotator, besides=()),
    }
    return render(request, "annotate/labels/screen.html", context)


@require_GET
@never_cache
def progress(request: HttpRequest, slug: str) -> HttpResponse:
    annotator = annotator_context(request, slug)
    context = {"progress": progress_of(annotator, chosen_pass(request, annotator))}
    return render(request, "annotate/labels/progress.html", context)


def chosen_pass(request: HttpRequest, annotator: AnnotatorContext) -> str:
    criterion = request.GET.get("criterion", "")
    return criterion if criterion in annotator.criteria else ""


def next_piece(request: HttpRequest, annotator: AnnotatorContext, besides: Collection[int]) -> dict[str, str]:
    """The next sheet; or, when the screen has no other left, why there is none."""
    criterion = chosen_pass(request, annotator)
    if slot := next_slot(annotator, criterion=criterion, besides=besides):
        return {"sheet": sheet_html(sheet_for(annotator, slot))}
    if besides:
        return {}
    context = {"reason": why_empty(annotator, criterion), "criterion": criterion}
    return {"nothing": render_to_string("annotate/labels/nothing.html", context, request)}


def sheet_html(sheet: Task) -> str:
    return render_to_string("annotate/labels/sheet.html", {"sheet": sheet})
