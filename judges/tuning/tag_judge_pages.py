"""Making a judge from a failure tag."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotate.models import Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import TEXT, cleaned, errors_on
from judges.models import Endpoint
from judges.review.tag_pages import ModelForm
from judges.runs.judge_pages import start_and_show
from judges.tuning.tag_judge import make_judge


def from_tag(request: HttpRequest, slug: str, tag_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    tag = get_object_or_404(project.tags, pk=tag_id)
    form = ModelForm(request.POST if request.method == "POST" else None, project)
    if form.is_valid():
        with errors_on(form):
            version = make_judge(tag, **form.cleaned_data, by=signed_in_user(request))
            return start_and_show(request, version, cleaned(request.POST, scope=TEXT)["scope"])
    context = {"project": project, "tag": tag, "form": form, "has_endpoint": Endpoint.objects.exists()}
    return render(request, "judges/tuning/from_tag.html", context)
