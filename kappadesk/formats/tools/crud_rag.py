"""CRUD-RAG: its tasks in `split_merged.json`, and the result files that its evaluator writes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.base import Cells, Format, scored
from kappadesk.text.language import gettext as _


class Task(NamedTuple):
    evaluator: str  # its name in a result file
    inputs: tuple[str, ...]
    reference: str
    articles: tuple[str, ...] = ()
    instruction: str = ""  # where the input is no question; it becomes a system turn


TASKS = {
    "event_summary": Task("Summary", ("event",), "summary", ("text",), "请为下面的新闻事件写一段摘要。"),
    "continuing_writing": Task(
        "ContinueWriting", ("beginning",), "continuing", (), "请接着下面的开头，把这则新闻写完。"
    ),
    "hallu_modified": Task(
        "HalluModified",
        ("newsBeginning", "hallucinatedContinuation"),
        "hallucinatedMod",
        ("newsRemainder",),
        "下面第一段是新闻的开头，第二段是与事实不符的续写。请改正续写，只给出改正后的文字。",
    ),
    "questanswer_3docs": Task("QuestAnswer3Docs", ("questions",), "answers", ("news1", "news2", "news3")),
    "questanswer_2docs": Task("QuestAnswer2Docs", ("questions",), "answers", ("news1", "news2")),
    "questanswer_1doc": Task("QuestAnswer1Doc", ("questions",), "answers", ("news1",)),
}
METRICS = {
    "bleu-avg": "crud-bleu",
    "rouge-L": "crud-rouge-l",
    "bertScore": "crud-similarity",  # it is a sentence embedding's cosine
    "QA_avg_F1": "crud-qa-f1",
    "QA_recall": "crud-qa-recall",
}
FAILED_REQUEST = "request openai failed"


class CrudRag(Format):
    key = "crud-rag"
    title = "CRUD-RAG"
    fields = {"task": "meta:task", "model": "model"}
    one_run = True

    def prepare(self, sample: Sequence[Entry]) -> None:
        # A metric that was switched off is stored as 0 throughout.
        recorded = [entry.cells["metrics"] for entry in sample if type(entry.cells.get("metrics")) is dict]
        self.metrics = [name for name in METRICS if any(metrics.get(name) for metrics in recorded)]

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        return _is_result(entry.cells) or ("ID" in entry.cells and bool(_task_of(entry.section, entry.cells)))

    def rows(self, entry: Entry) -> Iterable[Cells]:
        if _is_result(entry.cells):
            yield self._result(entry)
        else:
            yield self._question(_task_of(entry.section, entry.cells), entry.cells, entry.where)

    def _question(self, name: str, data: Cells, where: str) -> Cells:
        if not name:
            raise cells.CellError(_("the row belongs to none of CRUD-RAG's tasks"))
        task = TASKS[name]
        reference = data.get(task.reference)
        if FAILED_REQUEST in cells.text(reference):
            self.warn(where, _("the reference is an API's error message, and was left out"))
            reference = None
        return {
            "id": f"{name}:{cells.name(data['ID'])}",  # an ID repeats across tasks
            "task": name,
            "question": "\n\n".join(cells.text(data[key]) for key in task.inputs if not cells.is_blank(data.get(key))),
            "history": [{"role": "system", "content": task.instruction}] if task.instruction else [],
            "references": [reference],
            "passages": [data[key] for key in task.articles if not cells.is_blank(data.get(key))],
        }

    def _result(self, entry: Entry) -> Cells:
        result, info = entry.cells, (entry.envelope or {}).get("info") or {}
        original, log = result.get("original_data") or {}, result["log"]
        named = next((name for name, task in TASKS.items() if task.evaluator == info.get("task")), "")
        name = _task_of(named or cells.text(info.get("task")), original)
        row = self._question(name, {"ID": result["id"]} | original, entry.where)
        if not original:
            row = {"id": row["id"]}
            self.warn(entry.where, _("the results hold no questions, so they need those of split_merged.json"))
        llm = cells.decoded(info.get("llm"))
        model = llm.get("model_name") if type(llm) is dict else llm
        row |= {"system": None if self.options.system else model, "model": model, "answer": log["generated_text"]}
        row["contexts"] = [original["retrieve_context"]] if original.get("retrieve_context") else []
        scores = {name: cells.number(result["metrics"].get(name)) for name in self.metrics if result.get("valid", True)}
        row["verdicts"] = [scored(METRICS[name], score and max(score, 0)) for name, score in scores.items()]
        return row


def _is_result(row: Cells) -> bool:
    return "metrics" in row and type(row.get("log")) is dict and "generated_text" in row["log"]


def _task_of(section: str, row: Cells) -> str:
    if section in TASKS:
        return section
    fitting = (name for name, task in TASKS.items() if {*task.inputs, task.reference, *task.articles} <= row.keys())
    return next(fitting, "")
