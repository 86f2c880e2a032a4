"""The labelling page, and the pieces that it shows."""

from collections.abc import Collection

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotate.labels.tasks import Sheet, sheet_for
from annotate.models import Queue
from annotate.queues.annotator import Desk
from annotate.queues.progress import progress_of, why_empty
from annotate.queues.reservations import next_slot
from annotate.web.access import open_desk


@require_GET
@never_cache
def label(request: HttpRequest, slug: str) -> HttpResponse:
    desk = open_desk(request, slug)
    criterion = chosen_pass(request, desk)
    passes = [desk.asked_in(queue) for queue in desk.queues if queue.kind == Queue.Kind.RANDOM]
    context = {
        "criterion": criterion,
        "passes": passes if len(passes) > 1 else [],
        **next_piece(request, desk, besides=()),
    }
    return render(request, "annotate/labels/screen.html", context)


@require_GET
@never_cache
def progress(request: HttpRequest, slug: str) -> HttpResponse:
    desk = open_desk(request, slug)
    context = {"progress": progress_of(desk, chosen_pass(request, desk))}
    return render(request, "annotate/labels/progress.html", context)


def chosen_pass(request: HttpRequest, desk: Desk) -> str:
    criterion = request.GET.get("criterion", "")
    return criterion if criterion in desk.criteria else ""


def next_piece(request: HttpRequest, desk: Desk, besides: Collection[int]) -> dict[str, str]:
    """The next sheet; or, when the screen has no other left, why there is none."""
    criterion = chosen_pass(request, desk)
    if slot := next_slot(desk, criterion=criterion, besides=besides):
        return {"sheet": sheet_html(sheet_for(desk, slot))}
    if besides:
        return {}
    context = {"reason": why_empty(desk, criterion), "criterion": criterion}
    return {"nothing": render_to_string("annotate/labels/nothing.html", context, request)}


def sheet_html(sheet: Sheet) -> str:
    return render_to_string("annotate/labels/sheet.html", {"sheet": sheet})
