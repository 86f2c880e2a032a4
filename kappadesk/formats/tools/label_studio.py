"""Label Studio's exports: JSON with a task per item, and JSON-MIN or CSV with a row per annotation.

A task's id is not used as the question's: it numbers answers, and starts again in every project.
"""

from collections.abc import Iterable
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.base import Cells, Format, add, confidence, flattened
from kappadesk.text.language import gettext as _

RESULT_KEYS = ("choices", "rating", "number", "text")


class LabelStudio(Format):
    key = "label-studio"
    title = "Label Studio"

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        marks = {"annotations", "completions", "predictions"}
        return type(entry.cells.get("data")) is dict and bool(marks & entry.cells.keys())

    def rows(self, entry: Entry) -> Iterable[Cells]:
        task, row = entry.cells, flattened(entry.cells["data"])
        for annotation in task.get("annotations") or task.get("completions") or []:
            self._annotation(annotation, row, entry.where)
        for prediction in task.get("predictions") or []:
            if type(prediction) is not dict:
                self.warn(
                    entry.where, _("this export holds only the ids of predictions; a snapshot can hold them whole")
                )
                continue
            for control, value in self._results(prediction, entry.where)[0].items():
                judge = prediction.get("model_version") or "label-studio"
                verdict = {"judge": judge, "value": value, "confidence": confidence(prediction.get("score"))}
                add(row, f"{control} (verdicts)", verdict)
        if task.get("drafts"):
            self.warn(entry.where, _("a draft is no label, and was left out"))
        yield row

    def _annotation(self, annotation: Cells, row: Cells, where: str) -> None:
        author = annotation.get("completed_by")
        if type(author) is dict:
            author = author.get("email") or author.get("id")
        about = {
            "annotator": author or "label-studio",
            "time": annotation.get("updated_at") or annotation.get("created_at"),
        }
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            add(row, "skips", about)
            return
        if annotation.get("last_action") == "rejected":
            self.warn(where, _("a reviewer rejected an annotation; it was kept as its annotator's label"))
        values, note = self._results(annotation, where)
        about |= {"seconds": annotation.get("lead_time"), "note": note}
        if values and annotation.get("parent_prediction"):
            self.warn(where, _("an annotation began as a prediction, so its label does not count as blind"))
            about["blind"] = False
        for control, value in values.items():
            add(row, f"{control} (labels)", about | {"value": value})

    def _results(self, annotation: Cells, where: str) -> tuple[Cells, str]:
        """The value of each control, and the notes."""
        values, notes = {}, []
        for result in annotation.get("result") or []:
            kind, value = result.get("type"), result.get("value") or {}
            if kind == "textarea":
                notes += cells.texts(value.get("text"))
            elif kind not in RESULT_KEYS or "start" in value or "x" in value:
                self.warn(
                    where,
                    _("a result of the type “%(kind)s” is no label of a whole answer, and was left out")
                    % {"kind": kind},
                )
            elif value.get(kind) not in (None, []):
                values[result["from_name"]] = _plain(value[kind])
        return values, "\n".join(notes)


class LabelStudioRows(Format):
    key = "label-studio-min"
    title = "Label Studio, flat"
    fields = {"id": "ignore", "annotation_id": "ignore"}

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        return {"annotation_id", "annotator", "lead_time"} <= entry.cells.keys()

    def rows(self, entry: Entry) -> Iterable[Cells]:
        row = {header: _unwrapped(value) for header, value in entry.cells.items()}
        for header in entry.cells:
            if header.startswith("_data_"):  # a data key that has a control's name
                name = header.removeprefix("_data_")
                row[f"{name} (control)"], row[name] = row.get(name), row.pop(header)
        yield row


def _unwrapped(value: Any) -> Any:
    """A rating is written as [{"rating": 4}], and several choices as {"choices": [...]}."""
    found = cells.decoded(value)
    if type(found) is list and len(found) == 1 and type(found[0]) is dict and "text" not in found[0]:
        found = found[0]
    if type(found) is dict and len(found) == 1 and (key := next(iter(found))) in RESULT_KEYS:
        return value if key == "text" and type(found[key]) is not list else _plain(found[key])
    return value


def _plain(value: Any) -> str:
    """Several choices become one value, which no rubric has until `--value` says what it means."""
    return ", ".join(map(cells.name, value)) if type(value) is list else cells.name(value)
