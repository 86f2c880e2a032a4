"""A stored report's HTML, made once in each process. With many systems that takes longer than all else on a visit."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

from django.http import HttpResponse
from django.template.loader import render_to_string

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Document
from kappadesk.report.document import lay_out
from kappadesk.report.values import Report

PLACE = b"<!-- the report -->"  # in judges/reports/page.html. Users' text is escaped, so it cannot hold this


@dataclass(frozen=True)
class Rendered:
    document: Document
    body: bytes

    def placed_in(self, page: HttpResponse) -> HttpResponse:
        """Puts the body at `PLACE`. Nested templates would each copy it, holding up other requests meanwhile."""
        page.content = page.content.replace(PLACE, self.body, 1)
        return page


def render_body(report: Report, addresses: Addresses, key: Hashable | None) -> Rendered:
    """`key` must cover the build, and all that differs between readers. Without one, nothing is kept."""
    lock, kept = (threading.Lock(), []) if key is None else _place_for(key)
    with lock:
        if not kept:
            document = lay_out(report, addresses)
            kept.append(Rendered(document, render_to_string("report/body.html", {"document": document}).encode()))
    return kept[0]


@lru_cache(maxsize=8)
def _place_for(key: Hashable) -> tuple[threading.Lock, list[Rendered]]:
    return threading.Lock(), []
