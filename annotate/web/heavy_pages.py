"""Makes a costly page give way to labelling, from before its reader's session is loaded until it is made."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse

from annotate.db.background import as_a_heavy_page

View = TypeVar("View", bound=Callable[..., HttpResponse])


def heavy_page(view: View) -> View:
    vars(view)["is_heavy"] = True
    return view


class HeavyPageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with ExitStack() as pacing:
            vars(request)["pacing"] = pacing  # the view is not known yet
            return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Callable[..., HttpResponse], *_: Any) -> None:
        if getattr(view, "is_heavy", False):
            vars(request)["pacing"].enter_context(as_a_heavy_page())
