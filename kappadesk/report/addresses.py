"""Where a report's links lead. A file or a snapshot leads nowhere: what it would open has moved on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode

from kappadesk.report.blocks import Link
from kappadesk.report.values import Links


@dataclass(frozen=True)
class Addresses:
    url_of: Callable[..., str] = lambda route, *ids: ""  # a page of the project; empty if the reader cannot open it
    links: Links = field(default_factory=Links)

    def link(self, route: str, text: str, **query: str) -> Link | None:
        url = self.url_of(route)
        return Link(text, f"{url}?{urlencode(query)}" if query else url) if url else None

    def answer_holding_up(self, system: str) -> str:
        return self.url_of("answer", self.links.held_up_by[system]) if system in self.links.held_up_by else ""

    def confusion_cell(self, judge: str, criterion: str, human: str, verdict: str) -> str:
        url = self.url_of("review-judge", self.links.judges[judge]) if judge in self.links.judges else ""
        return url and f"{url}?{urlencode({'human': human, 'verdict': verdict, 'criterion': criterion})}"
