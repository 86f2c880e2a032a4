"""A project's own settings, and deleting it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotate.models import Project, Role
from annotate.projects.lifecycle import LIMITS, change_project, delete_project
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import TEXT, cleaned
from kappadesk.errors import InputError


class PercentField(forms.FloatField):
    """Shows a share as a percentage."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:.12g}" if isinstance(value, float | int) else value

    def clean(self, value: Any) -> float:
        return float(f"{super().clean(value) / 100:.12g}")


def _number(name: str, label: Any, help_text: Any, kind: type[forms.IntegerField] = forms.FloatField) -> forms.Field:
    least, most = (round(limit * 100) if kind is PercentField else limit for limit in LIMITS[name])
    return kind(label=label, help_text=help_text, min_value=least, max_value=most)  # type: ignore[arg-type]


class SettingsForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    description = forms.CharField(label=_("Description"), required=False, widget=forms.Textarea({"rows": 3}))
    guidelines = forms.CharField(
        label=_("Guidelines"),
        required=False,
        widget=forms.Textarea({"rows": 10}),
        help_text=_("Shown beside every answer. You can use Markdown."),
    )
    labels_wanted = _number(
        "labels_wanted",
        _("Labels per answer"),
        _("With two or more, the report also shows how well people agree with each other."),
        forms.IntegerField,
    )
    overlap_share = _number(
        "overlap_share", _("Questions that get that many (%)"), _("The others get one label per answer."), PercentField
    )
    reservation_minutes = _number(
        "reservation_minutes",
        _("Minutes that an answer is kept"),
        _("When someone has been away this long, their answer goes to someone else."),
        forms.IntegerField,
    )
    gold_share = _number(
        "gold_share", _("Gold answers mixed in (%)"), _("Until a person has seen them all."), PercentField
    )
    good_kappa = _number("good_kappa", _("Kappa for “agrees well”"), _("A judge's whole interval must lie above this."))
    poor_kappa = _number(
        "poor_kappa", _("Kappa for “agrees poorly”"), _("A judge's whole interval must lie below this.")
    )
    target_margin = _number(
        "target_margin", _("Wanted margin of a score"), _("The report says how many more labels would reach it.")
    )
    alt_test_epsilon = _number(
        "alt_test_epsilon",
        _("Allowance for a judge (ε)"),
        _("How far a judge may fall short of a person in the alt-test, for being cheaper."),
    )
    period = forms.ChoiceField(
        label=_("Periods of traffic"),
        choices=[("day", _("Days")), ("week", _("Weeks")), ("month", _("Months"))],
        required=False,
        help_text=_("Each gets its own sample, and its own score in the trend."),
    )

    def clean_period(self) -> str:
        return self.cleaned_data["period"] or self.initial["period"]

    def groups(self) -> list[tuple[Any, list[forms.BoundField]]]:
        fields = list(self)
        return [(_("About"), fields[:3]), (_("Labelling"), fields[3:7]), (_("Report"), fields[7:])]


def settings(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    form = SettingsForm(request.POST or None, initial=vars(project))
    if form.is_valid():
        chosen = {name: _with_plain_newlines(value) for name, value in form.cleaned_data.items()}
        try:
            change_project(project, by=signed_in_user(request), **chosen)
        except InputError as error:
            project.refresh_from_db()
            form.add_error(None, str(error))
        else:
            messages.success(request, _("The settings are saved."))
            return redirect("project-settings", slug)
    return _page(request, project, form)


@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    project, typed = get_project(request, slug, Role.MANAGER), cleaned(request.POST, name=TEXT)["name"]
    try:
        delete_project(project, typed, signed_in_user(request))
    except InputError as error:
        return _page(request, project, SettingsForm(initial=vars(project)), typed=typed, delete_error=str(error))
    messages.success(request, _("The project “%(name)s” is deleted.") % {"name": project.name})
    return redirect("projects")


def _with_plain_newlines(value: Any) -> Any:
    return value.replace("\r\n", "\n") if isinstance(value, str) else value


def _page(request: HttpRequest, project: Project, form: SettingsForm, **context: str) -> HttpResponse:
    return render(request, "annotate/projects/general.html", {"project": project, "form": form, **context})
