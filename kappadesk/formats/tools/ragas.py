"""Ragas data sets under their old and new column names, and results with a column per metric."""

from collections.abc import Iterable, Sequence

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.fields import Field
from kappadesk.formats.headers import words
from kappadesk.formats.tools.base import Cells, Format
from kappadesk.formats.tools.chats import answered, asked
from kappadesk.text.language import gettext as _

METRICS = (
    *("faithfulness", "answer_relevancy", "answer_correctness", "answer_similarity", "semantic_similarity"),
    *("context_relevancy", "context_precision", "context_recall", "context_entity_recall", "context_utilization"),
    *("llm_context_precision", "non_llm_", "factual_correctness", "noise_sensitivity", "nv_"),
    *("bleu_score", "rouge_score", "exact_match", "string_present", "chrf_score", "id_based_context_"),
    *("answer_accuracy", "context_relevance", "response_groundedness", "summary_score", "tool_call_accuracy"),
)


class Ragas(Format):
    key = "ragas"
    title = "Ragas"

    def prepare(self, sample: Sequence[Entry]) -> None:
        headers = dict.fromkeys(header for entry in sample for header in entry.cells)
        self.metrics = [name for name in headers if words(name).startswith(METRICS) and _holds_scores(sample, name)]
        self.fields = {"reference_contexts": "passages"}
        for header in self.metrics:
            judge = f"ragas-{words(header).replace('_', '-')}"
            self.fields[header] = str(Field("score", judge, self.criterion(header)))

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        keys = {words(header) for header in entry.cells}
        marked = bool({"ground_truth", "ground_truths"} & keys) or any(key.startswith(METRICS) for key in keys)
        return "user_input" in keys or ({"question", "contexts"} <= keys and marked)

    def rows(self, entry: Entry) -> Iterable[Cells]:
        row = dict(entry.cells)
        if type(chat := row.get("user_input")) is list:
            del row["user_input"]
            row |= asked(chat)
            if type(chat[-1]) is dict and chat[-1].get("type") == "ai":
                row.setdefault("response", answered(chat))
        for header in self.metrics:
            score = cells.number(row.get(header))
            if score is not None and -1 <= score < 0:
                self.warn(entry.where, _("a negative cosine in “%(header)s” was read as 0") % {"header": header})
                score = 0
            row[header] = "nan" if score is None else score  # Ragas leaves a gap where it failed
        yield row


def _holds_scores(sample: Sequence[Entry], header: str) -> bool:
    """People's ratings of faithfulness may bear the metric's name."""
    try:
        return all(abs(cells.number(entry.cells.get(header)) or 0) < 1.001 for entry in sample)
    except cells.CellError:
        return False
