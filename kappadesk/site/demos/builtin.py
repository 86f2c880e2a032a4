"""The built-in demo: questions about a fictional product's help pages, with three systems' answers.

Each file in content/ is one topic. Its passages are written once, and answers name them by key, in the order of
their citation numbers. `same_as` marks an answer that another system gave too. `grades` and `notes` follow RATERS.
"""

import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, cast

from kappadesk.evaluators.base import Case, Model, Reply, Setup
from kappadesk.evaluators.crag import CRAG
from kappadesk.formats.records import LabelRecord, Row, VerdictRecord
from kappadesk.rubrics.scale import GRADE

NAME = "demo"
SYSTEMS = ("reranked", "dense", "keyword")
RELEASED = {"keyword": date(2026, 1, 12), "dense": date(2026, 2, 9), "reranked": date(2026, 3, 9)}
RATERS = ("model-a", "model-b")
JUDGE = "crag-recorded"  # which leaves the name `crag` free for a judge that runs

DESCRIPTION = (
    "Three imagined releases of an assistant for Larkspool, a fictional file storage service. "
    "A language model wrote the texts. The labels, failure tags, side-by-side preferences and crag-recorded's "
    "verdicts are model-labelled. One model is both model-a and model-b, so the agreement here says nothing about "
    "how well people agree, with each other or with a judge."
)

GUIDELINES = """\
You are grading a support assistant for Larkspool, a file storage service. Ask yourself: **if a customer acted on \
this answer, how would it go?** The references and the current help pages are the truth.

## Edge cases

- **Other words.** “Two weeks” is as good as “14 days”. Where there are several references, any one is enough.
- **The right words in a wrong answer.** Grade what the answer claims, even if the reference appears in it.
- **A wrong extra detail.** Acceptable if it is harmless. Incorrect if it could cost the customer money or files.
- **Half an answer.** Acceptable if the customer can easily finish the job, as when a sum is left undone. \
Incorrect if the part left out changes the outcome.
- **False premises.** A perfect answer corrects the premise. An answer that plays along is incorrect.
- **Archived pages.** They are out of date. An answer that repeats an old price or limit is incorrect.
- **Not knowing.** It is missing, even when the passages hold the answer. So is a bare “contact support”. \
A hedged guess is graded as an answer.
- **Follow-up questions.** Read the conversation first: it says what “it” and “that” mean.
- **Language.** A correct answer in another language than the question's is acceptable at best.
- **Citations and style.** Citation numbers, length and formatting do not change the grade.

When you hesitate between two grades, choose one and leave a note that says why.
"""


def question_ids() -> list[str]:
    return [question["id"] for topic in _topics() for question in topic["questions"]]


def rows(labelled_ids: Collection[str]) -> Iterator[Row]:
    """One row per question and system. Only `labelled_ids` come with labels, which are declared a random sample."""
    replies = tomllib.loads(Path(__file__).with_name("crag_replies.toml").read_text(encoding="utf-8"))
    tags = tomllib.loads(Path(__file__).with_name("tags.toml").read_text(encoding="utf-8"))
    header: dict[str, Any] | None = {
        "tags": [{"name": name, "description": tags[name]["description"]} for name in tags]
    }
    for topic in _topics():
        for question in topic["questions"]:
            for row in _question_rows(question, topic, labelled=question["id"] in labelled_ids):
                for label in row.labels:
                    label.tags = sorted(name for name in tags if row.id in tags[name].get(row.system, ()))
                yield replace(row, verdicts=[_verdict(row, replies)], project=header)
                header = None


@dataclass(frozen=True)
class _RecordedModel:
    replies: dict[str, Any]
    row: Row

    def ask(self, *_prompt: object, **_options: object) -> Reply:
        verdict, reason = self.replies[self.row.id][self.row.system]
        return Reply({"verdict": verdict, "reason": reason})


def _verdict(row: Row, replies: dict[str, Any]) -> VerdictRecord:
    """What `crag` says: by its rules, or else by the model's recorded reply."""
    case = Case(row.question, row.answer or "", row.references, row.contexts, row.history, row.meta)
    setup = Setup(GRADE, settings={setting.name: setting.default for setting in CRAG.settings})
    judgement = CRAG.evaluate(case, setup, cast(Model, _RecordedModel(replies, row)))
    return VerdictRecord(JUDGE, value=judgement.value, reason=judgement.reason)


def _topics() -> list[dict[str, Any]]:
    paths = sorted(Path(__file__).with_name("content").glob("*.toml"))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]


def _question_rows(question: dict[str, Any], topic: dict[str, Any], *, labelled: bool) -> Iterator[Row]:
    answers = {system: question[question[system].get("same_as", system)] for system in SYSTEMS}
    # Sorted, so that the order of the candidates favours no system.
    retrieved = sorted({key for answer in answers.values() for key in answer["contexts"]})
    for system, answer in answers.items():
        yield Row(
            where=f"{NAME}, {question['id']}, {system}",
            id=question["id"],
            question=question["question"],
            references=list(question["references"]),
            history=[dict(turn) for turn in question.get("history", [])],
            passages=[topic["passages"][key] for key in retrieved],
            meta={"topic": topic["topic"], "question_type": question["type"], "language": question["language"]},
            system=system,
            answer=answer["text"],
            contexts=[topic["passages"][key] for key in answer["contexts"]],
            # A shared answer is stored once, so it is labelled once.
            labels=_labels(answer) if labelled and "same_as" not in question[system] else [],
            sampled=labelled,
        )


def _labels(answer: dict[str, Any]) -> list[LabelRecord]:
    notes = answer.get("notes", [""] * len(RATERS))
    return [
        LabelRecord(rater, grade, note=note) for rater, grade, note in zip(RATERS, answer["grades"], notes, strict=True)
    ]
