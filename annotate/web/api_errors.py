"""Gives every error of the API one shape."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotate.web.middleware import describe_problem, problem_data
from kappadesk.text.storable import storable


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if known := describe_problem(error):
        return Response(problem_data(known[0], storable(known[1])), status=known[0])
    if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        error = ParseError(_("The request has too many files or fields, or a field that is too long."))
    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        fields = dict(_by_field(error.detail, ""))
        message = " ".join(f"{name}: {problem}" if name else problem for name, problem in fields.items())
        response.data = problem_data(response.status_code, message, {name: fields[name] for name in fields if name})
    else:
        response.data = problem_data(response.status_code, storable(response.data["detail"]))
    return response


def _by_field(detail: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, list) and detail and all(isinstance(entry, str) for entry in detail):
        yield path, storable(" ".join(detail))
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        yield from _by_field(inner, path if key == "non_field_errors" else f"{path}.{storable(str(key))}".lstrip("."))
