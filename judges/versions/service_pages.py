"""The administrator describes a team's HTTP service, which managers can then have answer their questions."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from annotate.web.access import require_administrator, signed_in_user
from annotate.web.forms import errors_on
from judges.models import Endpoint
from judges.versions import endpoints, services
from judges.versions.endpoint_pages import EndpointForm
from kappadesk.errors import InputError

_EXAMPLE = """url = "http://localhost:9000/ask"
body = { query = "{question}", top_k = 5 }
answer = "result.text"
contexts = "result.sources[].content"
# headers = { Authorization = "Bearer ${RAG_KEY}" }
"""


class ServiceForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    service = forms.CharField(
        label=_("Request and reply, in TOML"),
        help_text=_(
            "{question} is filled in. “answer” and “contexts” are JMESPath expressions into the reply. "
            "Write a secret as ${NAME}: it is read from the server's environment, and never stored."
        ),
        widget=forms.Textarea({"rows": 8, "spellcheck": "false"}),
    )
    concurrency = EndpointForm.base_fields["concurrency"]
    requests_per_minute = EndpointForm.base_fields["requests_per_minute"]
    timeout_seconds = EndpointForm.base_fields["timeout_seconds"]


def edit_service(request: HttpRequest, service_id: int | None = None) -> HttpResponse:
    require_administrator(request)
    endpoint = None if service_id is None else get_object_or_404(services.described(), pk=service_id)
    if endpoint and "delete" in request.POST:
        endpoints.delete_endpoint(endpoint, signed_in_user(request))
        messages.success(request, _("The service is deleted. Its answers stay."))
        return redirect("endpoints")
    initial = {name: getattr(endpoint or Endpoint(service=_EXAMPLE), name) for name in ServiceForm.base_fields}
    form = ServiceForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            saved = services.save_service(endpoint, signed_in_user(request), **form.cleaned_data)
            messages.success(request, _("The service is saved. Managers find it under Data, in “Collect answers”."))
            try:
                services.file_of(saved)
            except InputError as error:
                messages.warning(request, str(error))
            return redirect("endpoints")
    return render(request, "judges/versions/service.html", {"form": form, "saved": endpoint})
