"""Turns errors into a page, a line for htmx or JSON: the middleware, and Django's error handlers."""

import logging
import sys
from collections.abc import Callable
from pathlib import PurePosixPath

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.urls import is_valid_path
from django.utils.encoding import escape_uri_path
from django.utils.translation import gettext as _

from kappadesk.errors import ConflictError, InputError, NotFoundError

logger = logging.getLogger(__name__)


def describe_problem(error: BaseException) -> tuple[int, str] | None:
    """The status and message of a known fault. Pages and the API both use it."""
    if isinstance(error, InputError):
        status = 409 if isinstance(error, ConflictError) else 404 if isinstance(error, NotFoundError) else 400
        return status, str(error)
    if not isinstance(error, OperationalError | InterfaceError | OSError):
        return None
    if is_disk_full(error):
        logger.error("Cannot write to the disk: %s", error)
        return 507, _("The server's disk is full or cannot be written, so this was not saved. Free some space.")
    if isinstance(error, OSError):
        return None
    logger.error("The database failed: %s", error)
    return 503, _("The database is not available, so this was not done. Try again in a moment.")


def is_disk_full(error: BaseException) -> bool:
    signs = ("disk is full", "no space left", "disk i/o error", "quota exceeded", "file too large")
    return any(sign in str(error).lower() for sign in signs)


def problem_data(status: int, message: str, fields: object = None) -> dict[str, object]:
    """The one shape of every error in the API."""
    return {"status": status, "detail": message, "fields": fields or {}}


def problem_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(problem_data(status, message), status=status)
    if request.headers.get("HX-Request"):
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    # Without the request: the page must not need the database.
    page = render_to_string("problem.html", {"status": status, "message": message})
    return HttpResponse(page, status=status)


class ProblemMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\x00" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return problem_response(request, 400, _("The address holds a NUL character."))
        response = self.get_response(request)
        is_visit = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
        if response.status_code == 405 and is_visit and not request.path.startswith("/api/"):
            return HttpResponseRedirect(_page_above(request))
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = describe_problem(error)
        return problem_response(request, *problem) if problem else None


def _page_above(request: HttpRequest) -> str:
    """Where to go from an address that only takes a form, as after switching language on the form's refusal."""
    above = (f"{parent}/" for parent in PurePosixPath(request.path).parents[:-1])
    page, query = next(filter(is_valid_path, above), "/"), request.GET.urlencode()
    return escape_uri_path(page) + (f"?{query}" if query else "")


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
