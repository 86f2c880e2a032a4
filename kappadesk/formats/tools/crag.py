"""CRAG: questions with references, slices and search results, and no system's answers."""

import html
from collections.abc import Iterable

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.base import Cells, Format
from kappadesk.text.language import gettext as _
from kappadesk.text.markup import page_text

SLICES = ("domain", "question_type", "static_or_dynamic", "popularity", "split", "query_time")


class Crag(Format):
    key = "crag"
    title = "CRAG"
    fields = {
        "interaction_id": "id",
        "query": "question",
        **dict.fromkeys(("answer", "alt_ans", "alternative_answers"), "references"),
        "search_results": "passages",
        **{name: f"meta:{name}" for name in SLICES},
    }

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        keys = entry.cells.keys()
        return {"interaction_id", "query"} <= keys and bool(
            {"search_results", "static_or_dynamic", "query_time"} & keys
        )

    def rows(self, entry: Entry) -> Iterable[Cells]:
        row = dict(entry.cells)
        if row.get("answer") == "nan":
            self.warn(entry.where, _("the reference “nan” was read as no reference"))
            row["answer"] = None
        row = {"answer": row.pop("answer", None)} | row  # the main reference comes first
        if "alternative_answers" in row:
            row["alternative_answers"] = cells.decoded(row["alternative_answers"])
        if "search_results" in row:
            row["search_results"] = [_passage(page) for page in cells.objects(row["search_results"])]
        yield row


def _passage(page: Cells) -> str:
    body = page_text(cells.text(page.get("page_result"))) or page_text(cells.text(page.get("page_snippet")))
    return "\n".join(filter(None, (html.unescape(cells.text(page.get("page_name"))).strip(), body)))
