"""The administrator's model endpoints. No page ever holds a key."""

import json
import os
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from annotate.web.access import require_administrator, signed_in_user
from annotate.web.forms import errors_on
from judges.models import Endpoint, ToolService
from judges.versions import endpoints, services
from kappadesk.errors import InputError
from kappadesk.text.numbers import amount


def _number(kind: type[forms.IntegerField], name: str, label: Any, help_text: Any = "", **options: Any) -> forms.Field:
    least, most = endpoints.LIMITS[name]
    return kind(label=label, help_text=help_text, min_value=int(least), max_value=int(most), **options)


class EndpointForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    base_url = forms.CharField(
        label=_("Base URL"),
        help_text=_("Such as https://api.openai.com/v1, or http://localhost:11434/v1 for Ollama."),
        widget=forms.TextInput({"inputmode": "url", "spellcheck": "false"}),
    )
    api_key = forms.CharField(
        label=_("API key"), required=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )
    forget_key = forms.BooleanField(label=_("Forget the stored key"), required=False)
    concurrency = _number(forms.IntegerField, "concurrency", _("Calls at once"))
    requests_per_minute = _number(forms.IntegerField, "requests_per_minute", _("Requests a minute"), required=False)
    timeout_seconds = _number(forms.IntegerField, "timeout_seconds", _("Time-out in seconds"))
    input_price = _number(forms.FloatField, "input_price", _("Price of a million tokens in"), required=False)
    output_price = _number(forms.FloatField, "output_price", _("Price of a million tokens out"), required=False)
    spending_cap = _number(forms.FloatField, "spending_cap", _("Spending cap, over all runs"), required=False)
    extra_body = forms.CharField(
        label=_("Extra request body"),
        help_text=_('JSON that is added to every chat request, such as {"enable_thinking": false}. Put no key here.'),
        required=False,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
    )

    def clean_extra_body(self) -> Any:
        try:
            return json.loads(self.cleaned_data["extra_body"] or "{}")
        except (ValueError, RecursionError):
            raise forms.ValidationError(_("This is not valid JSON.")) from None


def endpoint_list(request: HttpRequest) -> HttpResponse:
    require_administrator(request)
    rows = [(each, bool(endpoints.key_for(each))) for each in Endpoint.objects.order_by("name")]
    context = {"rows": rows, "services": services.described(), "tool_services": ToolService.objects.all()}
    return render(request, "judges/versions/endpoints.html", context)


@sensitive_post_parameters("api_key")
def edit_endpoint(request: HttpRequest, endpoint_id: int | None = None) -> HttpResponse:
    require_administrator(request)
    endpoint = None if endpoint_id is None else get_object_or_404(Endpoint, pk=endpoint_id)
    form = _form(endpoint, request.POST if request.method == "POST" else None)
    if form.is_valid():
        fields = dict(form.cleaned_data)
        key = fields.pop("api_key") or ("" if fields.get("forget_key") else None)
        fields.pop("forget_key", None)
        with errors_on(form):
            saved = endpoints.save_endpoint(endpoint, signed_in_user(request), api_key=key, **fields)
            if endpoint and endpoint.api_key and key is None and not saved.api_key:
                messages.warning(request, _("The address has changed, so the key was dropped. Enter it again."))
            else:
                messages.success(request, _("The endpoint is saved."))
            if endpoint and saved.revision != endpoint.revision:
                messages.warning(request, _("Another model may answer now. Its verdicts will be measured apart."))
            return redirect("endpoint", saved.pk)
    return _page(request, endpoint, form)


@require_POST
def try_connection(request: HttpRequest, endpoint_id: int) -> HttpResponse:
    require_administrator(request)
    endpoint = get_object_or_404(Endpoint, pk=endpoint_id)
    models = {name: request.POST.get(name, "") for name in ("model", "embedding_model")}
    try:
        result: dict[str, Any] = {"found": endpoints.try_endpoint(endpoint, **models)}
    except InputError as error:
        result = {"problem": str(error)}
    if request.headers.get("HX-Request"):
        return render(request, "judges/versions/connection.html", result)
    return _page(request, endpoint, _form(endpoint, None), **result)


@require_POST
def delete(request: HttpRequest, endpoint_id: int) -> HttpResponse:
    require_administrator(request)
    endpoints.delete_endpoint(get_object_or_404(Endpoint, pk=endpoint_id), signed_in_user(request))
    messages.success(request, _("The endpoint and its key are deleted. Its verdicts stay."))
    return redirect("endpoints")


def _form(endpoint: Endpoint | None, data: Any) -> EndpointForm:
    shown = endpoint or Endpoint(base_url=endpoints.environment_url())
    initial = {name: getattr(shown, name) for name in ("name", "base_url", *endpoints.LIMITS)}
    initial["extra_body"] = json.dumps(shown.extra_body, ensure_ascii=False) if shown.extra_body else ""
    form = EndpointForm(data, initial=initial)
    if shown.api_key:
        hint = _("A key is stored, and is never shown again. Leave this empty to keep it. A new address drops it.")
    elif os.environ.get("OPENAI_API_KEY") and shown.base_url and shown.base_url == endpoints.environment_url():
        hint = _("Left empty, the server's OPENAI_API_KEY is used, for this address only.")
    else:
        hint = _("It is sent to this address only, and never shown again. A local server may need none.")
    form.fields["api_key"].help_text = hint
    if not shown.api_key:
        del form.fields["forget_key"]
    return form


def _page(request: HttpRequest, endpoint: Endpoint | None, form: EndpointForm, **more: Any) -> HttpResponse:
    context = {"form": form, **more}
    if endpoint:
        model = next(reversed(endpoint.capabilities), "")
        context |= {"saved": {"pk": endpoint.pk, "name": endpoint.name}, "model": model}
        context["spent"] = amount(endpoint.spent) if endpoint.spent else ""
    return render(request, "judges/versions/endpoint.html", context)
