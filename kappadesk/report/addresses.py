"""Where a report's links lead. A file or a snapshot leads nowhere: what it would open has moved on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from kappadesk.report.blocks import Link
from kappadesk.report.values import Links
from kappadesk.text.language import gettext as _


@dataclass(frozen=True)
class Addresses:
    url_of: Callable[..., str] = lambda route, *ids: ""  # a page of the project; empty if the reader cannot open it
    links: Links = field(default_factory=Links)

    def link(self, route: str, text: str, **query: str | Sequence[str]) -> Link | None:
        url = self.url_of(route)
        return Link(text, f"{url}?{urlencode(query, doseq=True)}" if query else url) if url else None

    def labels_first(self, criterion: str, sizes: Mapping[str, int] | None = None, answers: int = 0) -> Link | None:
        """To the labels that bring systems' samples to these numbers of questions, or else to the next `answers`."""
        wanted = {"system": [*sizes], "size": [*map(str, sizes.values())]} if sizes else {"answers": [str(answers)]}
        return self.link("label-first", _("Label these first"), criterion=criterion, **wanted)

    def comparison(self, criterion: str, system: str, than: str, margin: float | None = None) -> Link | None:
        query = {"system": system, "than": than} | ({} if margin is None else {"margin": f"{margin:g}"})
        return self.link("comparison", _("Is %(system)s worse than %(than)s?") % query, criterion=criterion, **query)

    def answer_holding_up(self, system: str) -> str:
        return self.url_of("answer", self.links.held_up_by[system]) if system in self.links.held_up_by else ""

    def confusion_cell(self, judge: str, criterion: str, human: str, verdict: str) -> str:
        url = self.url_of("report-cell", self.links.judges[judge]) if judge in self.links.judges else ""
        return url and f"{url}?{urlencode({'human': human, 'verdict': verdict, 'criterion': criterion})}"
