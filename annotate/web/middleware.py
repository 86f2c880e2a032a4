"""Turns the faults that a person can understand into a page, or a line for htmx, instead of a server error."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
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
    if any(sign in str(error).lower() for sign in ("disk is full", "no space left", "disk i/o error")):
        logger.error("Cannot write to the disk: %s", error)
        return 507, _("The server's disk is full or cannot be written, so this was not saved. Free some space.")
    if isinstance(error, OSError):
        return None
    logger.error("The database failed: %s", error)
    return 503, _("The database is not available, so this was not done. Try again in a moment.")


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
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = describe_problem(error)
        return problem_response(request, *problem) if problem else None
