"""Native rows as one long table: a line for each label, verdict and request, or for an answer that has none."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Cell = str | float | bool | None

_CONTENT = ("id", "question", "references", "system", "answer")
_LABEL = ("annotator", "label", "note", "source", "blind", "seconds", "time", "rubric_version")
_VERDICT = ("judge", "verdict", "score", "confidence", "reason", "status", "version", "repeat")
_CONSENSUS = ("reference_label", "reference_score", "after_review")
_REST = ("skips", "history", "meta", "contexts", "statements", "latency_ms", "rank", "half", "sampled", "wave")
_LAST = ("sampled_in", "conversation", "pair", "preferences")
_OWN = ("times", "asked_at", "before_review")  # these differ between the lines of one answer
_MARKS = ("guidelines_version", "excluded")
COLUMNS = (
    *(*_CONTENT, "criterion", "part", *_CONSENSUS, *_LABEL, *_VERDICT, "current", *_REST, *_LAST, *_OWN, *_MARKS),
    *("drafted", "spans", "failure_tags", "checked_for"),
)

_NO_LABEL, _NO_VERDICT, _NO_CONSENSUS = ([None] * len(names) for names in (_LABEL, _VERDICT, _CONSENSUS))
_UNGRADED: list[Cell] = [*_NO_LABEL, *_NO_VERDICT, None]
_NO_END: list[Cell] = [None] * (1 + len(_MARKS))  # from `before_review` on
FORMULA = re.compile(r"'*[=+\-@\t\r]")  # text that a spreadsheet would run


def table(rows: Iterable[dict[str, Any]], current_versions: Mapping[str, int | None]) -> Iterator[list[Cell]]:
    for row in rows:
        content = [_cell(row.get(name)) for name in _CONTENT]
        rest = [_cell(row.get(name)) for name in (*_REST, *_LAST)]
        drafted = _cell(row.get("drafted"))
        consensus_labels = {
            (entry["criterion"], entry["part"]): [
                " | ".join(entry["values"]),
                entry["score"],
                " | ".join(entry["after_review"]),
            ]
            for entry in row.get("review", {}).get("reference_labels", ())
        }
        lines, requests = list(_labels_and_verdicts(row, current_versions)), row.get("requests", ())
        for about, cells, end, said in lines or ([] if requests else [(("", ""), _UNGRADED, _NO_END, {})]):
            consensus = consensus_labels.get(about, _NO_CONSENSUS)
            yield [*content, *about, *consensus, *cells, *rest, row.get("times"), None, *end, drafted, *_details(said)]
        for request in requests:
            own = [request["times"], request["asked_at"], *_NO_END]
            yield [*content, "", "", *_NO_CONSENSUS, *_UNGRADED, *rest, *own, drafted, *_details({})]


def _labels_and_verdicts(
    row: dict[str, Any], current_versions: Mapping[str, int | None]
) -> Iterator[tuple[tuple[str, str], list[Cell], list[Cell], Any]]:
    for latest in row.get("labels", ()):
        chain = [*latest.get("history", ()), latest]
        counting = next((label for label in reversed(chain) if not label.get("excluded")), None)
        for label in chain:
            cells = [label["value" if name == "label" else name] for name in _LABEL]
            yield (
                (label["criterion"], label["part"]),
                [*cells, *_NO_VERDICT, label is counting],
                [None, *map(label.get, _MARKS)],
                label,
            )
    for verdict in row.get("verdicts", ()):
        cells = [verdict.get("value" if name == "verdict" else name) for name in _VERDICT]
        current = verdict["version"] == current_versions[verdict["judge"]] and not verdict["repeat"]
        cells = [*_NO_LABEL, *cells, current and verdict["status"] != "stale"]
        end = [_cell(verdict.get("before_review")), *_NO_END[1:]]
        yield (verdict["criterion"], ""), cells, end, verdict


def _details(said: Mapping[str, Any]) -> list[Cell]:
    """Being checked for no tag is not the same as an empty cell."""
    checked = said.get("checked_for")
    return [_cell(said.get("spans")), _cell(said.get("tags")), "[]" if checked == [] else _cell(checked)]


def _cell(value: Any) -> Cell:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else None
    return value
