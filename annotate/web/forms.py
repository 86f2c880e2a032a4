"""Reading a page's input with Django's form fields, and showing why it was refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict
from django.utils.http import url_has_allowed_host_and_scheme

from kappadesk.errors import InputError
from kappadesk.text.storable import storable


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return storable(value or "")


class IdField(forms.IntegerField):
    def clean(self, value: Any) -> int | None:
        """What cannot be an id becomes -1, which matches no row."""
        try:
            return super().clean(value)
        except forms.ValidationError:
            return -1


TEXT = TextField(required=False)
ID = IdField(required=False, min_value=0, max_value=2**63 - 1)
LIST = forms.Field(required=False, widget=forms.MultipleHiddenInput)  # every value of a repeated name
FLAG = forms.BooleanField(required=False, widget=forms.HiddenInput)


def cleaned(data: QueryDict, **fields: forms.Field) -> dict[str, Any]:
    """The cleaned data of a form that is not rendered, such as a query string or a button's hidden fields."""
    form = forms.Form(data)
    form.fields = fields
    if not form.is_valid():
        raise InputError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


@contextmanager
def errors_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Turns an InputError into an error of the form, so that the page is shown again with what was typed."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))


def way_back(request: HttpRequest, otherwise: str) -> str:
    """The address in `next`, if it is on this site."""
    asked = cleaned(request.POST, next=TEXT)["next"] or cleaned(request.GET, next=TEXT)["next"]
    is_ours = asked.startswith("/") and asked.isprintable() and url_has_allowed_host_and_scheme(asked, None)
    return asked if is_ours else otherwise
