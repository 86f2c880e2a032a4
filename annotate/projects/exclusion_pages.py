"""The page that says what excluding or restoring labels will change, and the versions of the guidelines."""

from datetime import UTC

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from annotate.labels.guidelines import versions_of
from annotate.models import Role
from annotate.projects import exclusions
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import FLAG, TEXT, cleaned

BEFORE = forms.DateTimeField(required=False, input_formats=["%Y-%m-%d"])  # and ISO 8601
VERSION = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


@require_http_methods(["GET", "HEAD", "POST"])
def exclude(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    with timezone.override(UTC):
        asked = cleaned(request.GET, annotator=TEXT, before=BEFORE, before_guidelines=VERSION, restore=FLAG)
    restore = asked.pop("restore")
    selection = exclusions.select(project, **asked)
    back = "guidelines" if selection.before_guidelines else "team"
    if request.method == "POST":
        exclusions.exclude(selection, restore=restore, by=signed_in_user(request))
        done = _("%(labels)s: restored.") if restore else _("%(labels)s: excluded.")
        messages.success(request, done % {"labels": selection})
        return redirect(back, slug)
    said = exclusions.consequences(selection, exclusions.effect_of(selection, restore=restore), restore=restore)
    context = {"project": project, "selection": selection, "restore": restore, "consequences": said, "back": back}
    return render(request, "annotate/projects/exclude.html", context)


@require_GET
def guidelines(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    earlier = exclusions.Selection(project, before_guidelines=project.guidelines_version)
    context = {"project": project, "versions": versions_of(project), "earlier": exclusions.effect_of(earlier).labels}
    return render(request, "annotate/projects/guidelines.html", context)
