"""Turns plain functions into the API's views: each says who may call it, what it takes and what it gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import URLPattern, path
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from annotate.models import Project, Role, User
from annotate.web.access import get_project, require_administrator, signed_in_user
from annotate.web.serializers import Problem, valid
from kappadesk.errors import NotFoundError

PROJECT = "projects/<str:slug>/"
ANYONE: Literal["anyone"] = "anyone"
ADMINISTRATOR: Literal["administrator"] = "administrator"
_CALLERS: dict[str, str] = {ANYONE: "any token", ADMINISTRATOR: "the site's administrator"}
RowT = TypeVar("RowT", bound=Model)


class RequestContext:
    """One request, once its caller and its shape have been checked."""

    project: Project  # of an operation that needs a role
    given: dict[str, Any]  # the query of a GET or DELETE, and otherwise the body

    def __init__(self, request: Request) -> None:
        self.request = request
        self.user: User = signed_in_user(request)


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    needs: Role | Literal["anyone", "administrator"]
    takes: type[Serializer] | None = None
    gives: type[Serializer] | None = None
    status: int = 200
    uploads: bool = False
    also: dict[Any, Any] | None = None  # further replies, for the schema

    def answer(self, request: Request, **place: Any) -> HttpResponseBase:
        context = RequestContext(request)
        if isinstance(self.needs, Role):
            context.project = get_project(request, place.pop("slug"), self.needs)
        elif self.needs == ADMINISTRATOR:
            require_administrator(request)
        if self.takes:
            context.given = valid(self.takes, request.query_params if _has_query(request.method) else request.data)
        result = self.function(context, **place)
        if isinstance(result, HttpResponseBase):
            return result
        return Response(self.gives(result).data, status=self.status) if self.gives else Response(status=204)

    def handler(self, method: str) -> Callable[..., HttpResponseBase]:
        def handle(view: APIView, request: Request, **place: Any) -> HttpResponseBase:
            if self.uploads:
                request.parsers = [MultiPartParser()]
            return self.answer(request, **place)

        summary, _break, rest = (self.function.__doc__ or "").partition("\n\n")
        who = _CALLERS.get(self.needs, f"the role {self.needs}")
        body = None if _has_query(method) else self.takes
        replies: dict[Any, Any] = {self.status: self.gives} if self.gives else {} if self.also else {204: None}
        return extend_schema(
            operation_id=self.function.__name__,
            summary=summary,
            description=f"{' '.join(rest.split())} Needs {who}.".strip(),
            tags=[self.function.__module__.rpartition(".")[2].removesuffix("_api")],
            parameters=[self.takes] if self.takes and not body else None,
            request={"multipart/form-data": body} if self.uploads else body,
            responses={**replies, **(self.also or {}), "default": Problem},
        )(handle)


def operation(
    needs: Role | Literal["anyone", "administrator"], **shape: Any
) -> Callable[[Callable[..., Any]], Operation]:
    """The function gets a RequestContext and the path's values. It returns what `gives` reads, or a response."""
    return partial(Operation, needs=needs, **shape)


def route(pattern: str, name: str, **operations: Operation) -> URLPattern:
    """`operations` are by method."""
    handlers = {method: each.handler(method) for method, each in operations.items()}
    view: type[APIView] = type(name, (APIView,), {**handlers, "operations": operations})
    return path(pattern, view.as_view(), name=name)


def one(rows: QuerySet[RowT], **which: Any) -> RowT:
    found = rows.filter(**which).first()
    if found is None:
        raise NotFoundError(_("There is no such %(thing)s.") % {"thing": rows.model._meta.verbose_name})
    return found


def files_of(*content_types: str) -> dict[Any, Any]:
    """For `also`."""
    return {(200, content_type): OpenApiTypes.BINARY for content_type in content_types}


def download(content: bytes | Iterable[bytes], name: str, content_type: str) -> HttpResponseBase:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    kind = HttpResponse if isinstance(content, bytes) else StreamingHttpResponse
    return kind(content, content_type=content_type, headers=headers)


def _has_query(method: str | None) -> bool:
    return (method or "").upper() in ("GET", "HEAD", "DELETE")
