"""DeepEval's data sets, and its test runs with their metrics."""

import re
from collections.abc import Iterable
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.headers import words
from kappadesk.formats.tools.base import Cells, Format, scored

SOURCED = re.compile(r"deepeval_source=(.*?),deepeval_context=(.*)", re.DOTALL)


class DeepEval(Format):
    key = "deepeval"
    title = "DeepEval"
    fields = {"context": "passages"}  # the ideal context, not the one that was retrieved

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        keys = {words(header) for header in entry.cells}
        marks = {"retrieval_context", "metrics_data", "source_file", "tools_called"}
        return "input" in keys and bool(marks & keys)

    def rows(self, entry: Entry) -> Iterable[Cells]:
        row: Cells = {}
        for header, value in entry.cells.items():
            name = words(header)
            if name in ("context", "retrieval_context"):
                row[name] = _contexts(value)
            elif name == "metrics_data":
                row["verdicts"] = [self._verdict(metric) for metric in cells.objects(value)]
            else:
                row[header] = None if name == "actual_output" and value == "" else value  # a golden has none yet
        yield row

    def _verdict(self, metric: Cells) -> Cells:
        name, error = metric["name"], metric.get("error")
        return scored(
            f"deepeval-{words(name).replace('_', '-')}",
            None if error else metric.get("score"),
            reason=error or metric.get("reason"),
            criterion=self.criterion(name),
            detail={key: metric[key] for key in ("threshold", "success", "evaluationModel") if key in metric},
        )


def _contexts(value: Any) -> list[str]:
    joined = type(value) is str and value.strip() and type(cells.decoded(value)) is not list
    passages = value.split("|") if joined else cells.passages(value)
    return [f"{found[1]}\n{found[2]}" if (found := SOURCED.fullmatch(text)) else text for text in passages]
