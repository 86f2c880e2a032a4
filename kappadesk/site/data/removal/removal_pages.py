"""The pages that say what a removal would take, and ask."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from annotate.models import Batch, Project, Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import FLAG, TEXT, cleaned, errors_on
from kappadesk.site.data import uploads
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.forget import plan_forgetting
from kappadesk.site.data.removal.systems import plan_deletion
from kappadesk.site.data.removal.undo import plan_undo

_GET_OR_POST = require_http_methods(["GET", "HEAD", "POST"])


class ForgetForm(forms.Form):
    ids = forms.CharField(
        label=gettext_lazy("Ids of the questions"),
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=gettext_lazy(
            "One on each line, as your files gave them. For a question without an id, its whole text."
        ),
    )
    where = forms.CharField(
        label=gettext_lazy("Or a value of their meta"),
        required=False,
        help_text=gettext_lazy("As KEY=VALUE, such as customer=42."),
    )


@_GET_OR_POST
def undo(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    project, back = get_project(request, slug, Role.MANAGER), reverse("import", args=[slug, pk])
    if uploads.find_batch(project, pk).state != Batch.State.COMPLETE:  # as after a second click
        return redirect(back)
    return _confirm(request, project, partial(plan_undo, project, pk), _("Undo the import"), back, back)


@_GET_OR_POST
def delete_system(request: HttpRequest, slug: str, system_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    planner = partial(plan_deletion, get_object_or_404(project.systems, pk=system_id))
    back = reverse("system", args=[slug, system_id])
    return _confirm(request, project, planner, _("Delete the system"), back, reverse("systems", args=[slug]))


@_GET_OR_POST
def forget(request: HttpRequest, slug: str) -> HttpResponse:
    """The ids and the value are always posted, since addresses end up in logs."""
    project, data = get_project(request, slug, Role.MANAGER), reverse("data", args=[slug])
    form = ForgetForm(request.POST or None)
    if form.is_valid():
        ids = [line.strip() for line in form.cleaned_data["ids"].splitlines() if line.strip()]
        planner = partial(plan_forgetting, project, ids, form.cleaned_data["where"])
        with errors_on(form):
            return _confirm(request, project, planner, _("Forget the questions"), data, data, form)
    context = {"project": project, "form": form}
    return render(request, "site/data/forget.html", context, status=400 if form.errors else 200)


def _confirm(
    request: HttpRequest,
    project: Project,
    planner: steps.Planner,
    button: str,
    back: str,
    onwards: str,
    form: forms.Form | None = None,
) -> HttpResponse:
    sent, refusal = cleaned(request.POST, confirm=FLAG, discard_work=FLAG, token=TEXT), ""
    if sent["confirm"]:
        try:
            done = steps.carry_out(
                project, planner, discard_work=sent["discard_work"], by=signed_in_user(request), token=sent["token"]
            )
        except steps.OutdatedError as error:
            refusal = str(error)
        except steps.LaterWorkError:
            refusal = _("Nothing was changed, because later work would go too. Read the list, and tick the box.")
        else:
            messages.success(request, f"{done.result} {done.unfinished}")
            if done.out_of_reach:
                messages.warning(request, " ".join(done.out_of_reach))
            return redirect(onwards)
    outline = steps.foresee(project, planner)
    context = {"project": project, "outline": outline, "button": button, "back": back, "form": form, "refusal": refusal}
    return render(request, "site/data/removal.html", context, status=409 if refusal else 200)
