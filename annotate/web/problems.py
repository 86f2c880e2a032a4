"""Django's error handlers, in the product's own words."""

import sys

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from annotate.web.middleware import describe_problem, problem_response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = _("The request was refused. If this server has a public address, set KAPPADESK_URL to it.")
    return problem_response(request, 400, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem_response(request, 403, str(exception) or _("You are not allowed to do this."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return problem_response(request, 403, _("This page is out of date, so nothing was saved. Reload it and try again."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem_response(request, 404, _("There is no such page, or it is in a project that you are not part of."))


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    known = describe_problem(error) if error else None
    return problem_response(request, *(known or (500, _("Something went wrong. The server's log has the details."))))
