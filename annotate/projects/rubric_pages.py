"""The rubric editor."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from annotate.models import Criterion, Project, Role
from annotate.projects.rubric import change_rubric, is_used, set_retired
from annotate.web import operations
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import ID, LIST, TEXT, cleaned
from kappadesk.errors import ConflictError, InputError
from kappadesk.rubrics.files import MAX_OPTIONS, load_rubric, parse_rubric, rubric_data
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import Scale

UNITS = {
    "answer": _("The whole answer"),
    "statement": _("Each statement"),
    "citation": _("Each citation"),
    "passage": _("Each passage"),
    "span": _("Marked words"),
}
_OPTION_FIELDS = ("value", "score", "description", "merges_into")
_LARGEST_FILE = 1024 * 1024


def rubric(request: HttpRequest, slug: str) -> HttpResponse:
    project, error = get_project(request, slug, Role.MANAGER), ""
    if request.method == "POST":
        try:
            _change(request, project)
        except InputError as problem:
            error = str(problem)
        else:
            messages.success(request, _("The rubric is saved."))
            return redirect("rubric", slug)
    criteria = list(project.criteria.order_by("retired", "id"))
    context = {
        "project": project,
        "error": error,
        "criteria": [(criterion, UNITS[criterion.unit]) for criterion in criteria],
        "presets": {name: scales[0] for name, scales in PRESETS.items() if _missing(criteria, scales)},
    }
    return render(request, "annotate/projects/rubric.html", context)


def download(request: HttpRequest, slug: str) -> HttpResponseBase:
    project = get_project(request, slug, Role.MANAGER)
    data = rubric_data(criterion.scale for criterion in project.criteria.filter(retired=False))
    text = json.dumps(data, ensure_ascii=False, indent=2) + "\n"
    return operations.download(text.encode(), f"{project.slug}-rubric.json", "application/json")


def edit(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    project, error = get_project(request, slug, Role.MANAGER), ""
    criterion = None if pk is None else get_object_or_404(project.criteria, pk=pk)
    entry = asdict(criterion.scale) if criterion else {"unit": "answer", "options": [{"score": 1}, {"score": 0}]}
    if request.method == "POST":
        entry = _typed(request.POST) | ({"name": criterion.name} if criterion else {})
        try:
            scales = parse_rubric({"criteria": [entry]})
            if criterion is None and not _missing(list(project.criteria.all()), scales):
                raise ConflictError(_("There is already a criterion “%(name)s”.") % {"name": scales[0].name})
            change_rubric(project, scales, by=signed_in_user(request))
        except InputError as problem:
            error = str(problem)
        else:
            messages.success(request, _("The rubric is saved."))
            return redirect("rubric", slug)
    context = {
        "project": project,
        "criterion": criterion,
        "entry": entry,
        "fixed_values": [each.value for each in criterion.scale.options] if criterion and is_used(criterion) else (),
        "units": UNITS,
        "most_options": MAX_OPTIONS,
        "error": error,
    }
    return render(request, "annotate/projects/criterion.html", context)


def _change(request: HttpRequest, project: Project) -> None:
    sent, by = cleaned(request.POST, action=TEXT, criterion=ID, preset=TEXT), signed_in_user(request)
    action = sent["action"]
    if action in ("retire", "restore"):
        set_retired(get_object_or_404(project.criteria, pk=sent["criterion"]), action == "retire", by=by)
    elif action == "upload":
        upload = request.FILES.get("file")
        if upload is None or (upload.size or 0) > _LARGEST_FILE:
            raise InputError(_("Choose a rubric file of at most 1 MB."))
        change_rubric(project, load_rubric(upload.read(), upload.name or ""), by=by)
    else:
        preset = parse_rubric({"criteria": [{"preset": sent["preset"]}]})
        change_rubric(project, _missing(list(project.criteria.all()), preset), by=by)


def _missing(criteria: list[Criterion], scales: Sequence[Scale]) -> list[Scale]:
    known = {criterion.name.casefold() for criterion in criteria}
    return [scale for scale in scales if scale.name.casefold() not in known]


def _typed(sent: QueryDict) -> dict[str, Any]:
    """The form in the shape of a rubric file, so that both are checked alike."""
    rows = zip(*cleaned(sent, **dict.fromkeys(_OPTION_FIELDS, LIST)).values(), strict=False)
    options = [dict(zip(_OPTION_FIELDS, row, strict=True)) for row in rows if "".join(row).strip()]
    return cleaned(sent, name=TEXT, unit=TEXT, question=TEXT) | {
        "options": [option | {"score": _score(option["score"])} for option in options]
    }


def _score(text: str) -> float | str | None:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return text.strip() or None
    return int(number) if number.is_integer() else number
