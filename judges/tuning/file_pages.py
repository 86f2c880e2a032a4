"""A judge as one file: downloading it, and adding it to another project."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotate.models import Project, Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import errors_on
from annotate.web.operations import download
from judges.models import Endpoint
from judges.tuning.frame import chosen_version
from judges.versions.editing import MAX_NAME
from kappadesk.formats.judge_file import read_judge


class ImportForm(forms.Form):
    def __init__(self, project: Project, *data: Any) -> None:
        super().__init__(*data)
        self.fields["file"] = forms.FileField(label=_("The judge's file"), widget=forms.FileInput({"accept": ".json"}))
        self.fields["name"] = forms.CharField(
            label=_("Name"), required=False, max_length=MAX_NAME, help_text=_("Leave it empty to keep its own.")
        )
        names = list(project.criteria.filter(retired=False).values_list("name", flat=True))
        if len(names) > 1:
            self.fields["criterion"] = forms.ChoiceField(
                label=_("Compare it with people's labels on"),
                required=False,
                choices=[("", _("The criterion that it names")), *((name, _(name)) for name in names)],
            )
        self.fields["endpoint"] = forms.ModelChoiceField(
            Endpoint.objects.order_by("name"),
            label=_("Endpoint"),
            required=False,
            empty_label=_("None"),
            help_text=_("For a judge that asks a model. The file names the model, and holds no address or key."),
        )


@require_POST
def export(request: HttpRequest, slug: str, judge_id: int) -> HttpResponseBase:
    from judges.tuning.judge_files import export_judge

    version = chosen_version(request, slug, judge_id, draft=False)
    content, judge = export_judge(version, signed_in_user(request)), version.judge
    return download(
        content, f"{slugify(judge.name, allow_unicode=True)}-{version.number}.judge.json", "application/json"
    )


def import_file(request: HttpRequest, slug: str) -> HttpResponse:
    from judges.tuning import judge_files

    project = get_project(request, slug, Role.MANAGER)
    form = ImportForm(project, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        choices = dict(form.cleaned_data)
        with errors_on(form):
            file = read_judge(choices.pop("file"))
            version = judge_files.import_judge(project, file, **choices)
            messages.success(request, _("It is unmeasured here until it has judged answers that people have labelled."))
            return redirect("judge", slug, version.judge_id)
    return render(request, "judges/tuning/import.html", {"project": project, "form": form})
