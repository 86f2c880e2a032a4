"""The page that answers "Is v2 worse than v1?", and the one behind every "label N more"."""

import time
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotate.labels.criteria import find_criterion
from annotate.models import Project, Role
from annotate.queues import planning
from annotate.web.access import get_project, note_grades_seen, signed_in_user
from annotate.web.forms import FLAG, LIST, TEXT, cleaned
from judges.reports.comparing import Asked, wanted_answers
from judges.reports.states import name_state
from kappadesk.errors import InputError

SHORTEST_PAUSE = 4  # seconds between refreshes
PAUSES_PER_BUILD = 10  # so that watching a large project takes a tenth of a thread at most
_COUNT = forms.IntegerField(required=False, min_value=0, max_value=10**9)


@require_http_methods(["GET", "HEAD", "POST"])
def comparison(request: HttpRequest, slug: str) -> HttpResponse:
    is_post = request.method == "POST"
    project = get_project(request, slug, Role.MANAGER if is_post else Role.REVIEWER)
    names = list(project.systems.values_list("name", flat=True))
    sent = cleaned(request.GET, system=TEXT, than=TEXT, criterion=TEXT, margin=forms.FloatField(required=False))
    context = {"project": project, "names": names, "criteria": project.criteria.filter(retired=False), "sent": sent}
    if len(names) < 2:
        return render(request, "judges/reports/comparison.html", context)
    try:
        asked = Asked.of(project, **sent)
    except InputError as error:
        status = 400 if request.GET else 200
        return render(request, "judges/reports/comparison.html", context | {"error": error}, status=status)
    sent = {"system": asked.system.name, "than": asked.than.name, "criterion": asked.criterion.name}
    sent["margin"] = f"{asked.margin:g}"
    here = f"{reverse('comparison', args=[slug])}?{urlencode(sent)}"
    if is_post:
        if cleaned(request.POST, action=TEXT)["action"] != "close":
            asked.open_queue(signed_in_user(request))
        elif queue := asked.queue():
            planning.set_closed(project, queue.pk, True)
        return redirect(here)
    shown, mark = cleaned(request.GET, mark=TEXT, questions=FLAG), name_state(project)
    if shown["mark"] == mark:
        return HttpResponse(status=204)
    context |= {"sent": sent, "here": here, "mark": mark, **_answer(request, project, asked, shown["questions"])}
    return render(request, "judges/reports/comparison.html", context)


def _answer(request: HttpRequest, project: Project, asked: Asked, wants_questions: bool) -> dict[str, object]:
    from judges.reports.build import addresses_of
    from kappadesk.report.blocks import Text
    from kappadesk.report.sections import changes

    began = time.monotonic()
    found, queue = asked.answer(), asked.queue()
    is_open = bool(queue and not queue.closed and queue.done < queue.wanted)
    listed = found.changes if found.changes and found.changes.labelled else None
    # Answers beside their systems' names would teach whoever still labels to tell the two apart.
    tables = changes.question_tables(listed) if listed and (wants_questions or not is_open) else []
    if tables:
        note_grades_seen(project, signed_in_user(request))
    return {
        "asked": asked,
        "found": found,
        "queue": queue,
        "is_open": is_open,
        "is_first": is_open and queue == planning.first_queue(project),
        "unpaired": addresses_of(project).labels_first(asked.criterion.name, found.sizes),
        "headline": changes.headline(found),
        "grounds": changes.grounds(found),
        "history": changes.history_table(found, asked.criterion.scale),
        "questions": listed and [Text(changes.tally(listed)), *tables],
        "withheld": listed and not tables and listed.worse + listed.better,
        "wants_questions": wants_questions,
        "pause": max(SHORTEST_PAUSE, round(PAUSES_PER_BUILD * (time.monotonic() - began))),
    }


@require_http_methods(["GET", "HEAD", "POST"])
def label_first(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER if request.method == "POST" else Role.REVIEWER)
    sent = cleaned(request.GET, criterion=TEXT, system=LIST, size=LIST, answers=_COUNT)
    try:
        sizes = {
            TEXT.clean(name): _COUNT.clean(size) or 0
            for name, size in zip(sent["system"] or (), sent["size"] or (), strict=True)
        }
    except (ValueError, forms.ValidationError):
        raise InputError(_("Give each system one size, as a whole number of questions.")) from None
    criterion = find_criterion(project, sent["criterion"])
    if tag := criterion.tags.first():  # its labels come from looking again, and then from any new label
        return redirect(f"{reverse('recheck', args=[slug])}?{urlencode({'tag': tag.name})}")
    wanted = wanted_answers(criterion, sizes, sent["answers"] or 0)
    if request.method == "POST" and wanted:
        planning.put_first(criterion, wanted, by=signed_in_user(request))
        return redirect("label", slug)
    context = {"project": project, "sizes": sizes, "count": len(wanted)}
    return render(request, "judges/reports/label_first.html", context)
