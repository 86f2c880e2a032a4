"""Where the live page leads. A file or a snapshot leads nowhere: what it would open has moved on."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from judges.report.blocks import Link
from judges.report.values import Report


@dataclass(frozen=True)
class Addresses:
    report: Report
    slug: str = ""
    can_manage: bool = False

    def tab(self, route: str, text: str) -> Link | None:
        if not self.slug or (route == "data" and not self.can_manage):
            return None
        return Link(text, reverse(route, args=[self.slug]))

    def answer_holding_up(self, system: str) -> str:
        pk = self.report.links.held_up_by.get(system)
        return reverse("answer", args=[self.slug, pk]) if self.slug and pk else ""

    def comparison(self, a: str, b: str) -> Link | None:
        query = urlencode({"a": a, "b": b, "criterion": self.report.criterion.name})
        return (
            Link(_("Open a comparison queue"), f"{reverse('compare', args=[self.slug])}?{query}") if self.slug else None
        )

    def confusion_cell(self, judge: str, human: str, verdict: str) -> str:
        if not self.slug:
            return ""
        query = urlencode({"human": human, "verdict": verdict, "criterion": self.report.criterion.name})
        return f"{reverse('review-judge', args=[self.slug, self.report.links.judges[judge]])}?{query}"
