"""Reads a request's JSON, and refuses what no database or reply could hold."""

import json
import math
from collections.abc import Iterable
from typing import IO, Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from kappadesk.text.storable import UNSTORABLE

MOST_BYTES = 4 * 2**20
MOST_DEPTH = 20


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ParseError(_("A request's JSON can be at most %(most)s MB.") % {"most": MOST_BYTES // 2**20})
        try:
            data = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise ParseError(_("The request is not JSON in UTF-8: %(problem)s") % {"problem": error}) from None
        if not isinstance(data, dict):
            raise ParseError(_("The request must be a JSON object."))
        _check(data, MOST_DEPTH)
        return data


class AlwaysJSON(DefaultContentNegotiation):
    """A file's format is chosen by `format`, and an error is JSON whatever the caller accepts."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def _check(value: Any, depth: int) -> None:
    if isinstance(value, str) and UNSTORABLE.search(value):
        raise ParseError(_("The request holds a NUL character or half of a surrogate pair."))
    if isinstance(value, float) and not math.isfinite(value):
        raise ParseError(_("The request holds a number that is not finite."))
    if isinstance(value, dict | list):
        if not depth:
            raise ParseError(_("The request is nested more than %(most)s deep.") % {"most": MOST_DEPTH})
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(inner, depth - 1)
