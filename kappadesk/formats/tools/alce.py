"""ALCE: questions with their retrieved documents, and in a result file an output that cites them as [n]."""

from collections.abc import Iterable

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.base import Cells, Format


class Alce(Format):
    key = "alce"
    title = "ALCE"
    fields = {"answer": "references", "output": "answer", "prompt": "ignore", "model": "model"}
    one_run = True

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        row = entry.cells
        marks = {"output", "qa_pairs", "claims", "answers"}
        return "question" in row and type(row.get("docs")) is list and bool(marks & row.keys())

    def rows(self, entry: Entry) -> Iterable[Cells]:
        row = dict(entry.cells)
        row["contexts" if "output" in row else "passages"] = row.pop("docs", None)
        if parts := row.pop("answers", None):
            listed = type(parts) is list and all(type(part) is list and part for part in parts)
            # QAMPARI's answer is a list of things, each with its spellings.
            row.setdefault("answer", ", ".join(cells.text(part[0]) for part in parts) if listed else parts)
        written = [note["long_answer"] for note in cells.objects(row.get("annotations")) if "long_answer" in note]
        if written:
            del row["annotations"]
            row["answer"] = list(dict.fromkeys(cells.texts(row.get("answer")) + written))
        if "output" in row and (model := ((entry.envelope or {}).get("args") or {}).get("model")):
            row = {"system": None if self.options.system else model, "model": model} | row
        yield row
