"""A project's questions, answers and labels as native rows, a page of questions at a time."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Max, Q, QuerySet, TextField
from django.db.models.functions import Cast

from annotate.data import portable
from annotate.data.labels import replacement_key
from annotate.data.portable import plain
from annotate.data.writing import among
from annotate.models import (
    Answer,
    Batch,
    BatchedModel,
    Criterion,
    Flag,
    Gold,
    Label,
    Project,
    Question,
    Rater,
    ReferenceEdit,
    Request,
    Skip,
    Submission,
    System,
)
from kappadesk.formats.writers.splits import questions_in
from kappadesk.identity import unit_digest
from kappadesk.rubrics.consensus import LabelRow, gather, mean_score
from kappadesk.rubrics.files import rubric_data

QUESTIONS_PER_PAGE = 500

Data = dict[str, Any]
RowT = TypeVar("RowT", bound=BatchedModel)


@dataclass
class Page:
    questions: dict[int, Data]
    answers: dict[int, Data]  # the layer above adds to these


def add_review(data: Data, key: str, entry: Data) -> None:
    data.setdefault("review", {}).setdefault(key, []).append(entry)


class Contents:
    """An import that completes while this is read stays out of it altogether."""

    def __init__(self, project: Project, split: str = "") -> None:
        self.project, self.split = project, split
        self._last_batch = project.batches.aggregate(last=Max("pk"))["last"] or 0
        self._hidden = list(project.batches.exclude(state=Batch.State.COMPLETE).values_list("pk", flat=True))
        self._visible: dict[type[BatchedModel], QuerySet[Any]] = {}
        self.criteria = {row.pk: row for row in self.visible(Criterion).filter(project=project)}
        self._systems = {row.pk: row for row in self.visible(System).filter(project=project)}
        self._raters = {row.pk: row for row in self.visible(Rater).filter(project=project).order_by("id")}

    def visible(self, model: type[RowT]) -> QuerySet[RowT]:
        if model not in self._visible:
            self._visible[model] = model.including_hidden.exclude(batch__gt=self._last_batch).exclude(
                batch__in=self._hidden
            )
        return self._visible[model].all()

    def annotator(self, rater_id: int) -> str:
        if rater_id not in self._raters:  # they have only just begun
            self._raters[rater_id] = Rater.including_hidden.get(pk=rater_id)
        return self._raters[rater_id].name

    def header(self) -> Data:
        criteria = list(self.criteria.values())
        scales = rubric_data(criterion.scale for criterion in criteria)["criteria"]
        return {
            "format": portable.FORMAT_VERSION,
            "seed": self.project.seed,
            "settings": plain(self.project, portable.SETTINGS),
            "criteria": [scale | plain(row, portable.CRITERION) for scale, row in zip(scales, criteria, strict=True)],
            "systems": [plain(system, portable.SYSTEM) for system in self._systems.values()],
            "annotators": [plain(rater, portable.RATER) for rater in self._raters.values()],
        }

    def pages(self) -> Iterator[Page]:
        questions = self.visible(Question).filter(project=self.project)
        if self.split:
            found = questions.values_list("pk", "digest", "conversation").iterator()
            ids = questions_in(self.split, self.project.seed, ((pk, unit_digest(*unit)) for pk, *unit in found))
        else:
            ids = sorted(questions.values_list("pk", flat=True).iterator())
        for start in range(0, len(ids), QUESTIONS_PER_PAGE):
            some = ids[start : start + QUESTIONS_PER_PAGE]
            page = Page(self._questions(some), self._answers(some))
            self._add_labels(page.answers)
            self._add_reviews(page)
            yield page

    def rows(self, page: Page, *, with_passages: bool) -> Iterator[Data]:
        """One for each submission, or for a question that has none. Passages come once, on a question's first row."""
        submissions: dict[int, list[list[Any]]] = defaultdict(list)
        stored = self.visible(Submission).filter(question_id__in=among(page.questions)).order_by("id")
        requests: dict[int, list[Data]] = defaultdict(list)
        traffic = self.visible(Request).filter(submission__question_id__in=among(page.questions)).order_by("asked_at")
        for pk, asked_at, times in traffic.values_list("submission", "asked_at", "times"):
            requests[pk].append({"asked_at": asked_at.isoformat(), "times": times})
        for pk, question_id, *rest in stored.values_list(
            "pk", "question", "system", "answer", "latency_ms", "wave", "sampled_in", "times"
        ):
            if rest[0] in self._systems and rest[1] in page.answers:
                submissions[question_id].append([*rest, requests.get(pk)])
        for pk, question in page.questions.items():
            once = {}
            if question.pop("has_passages") and with_passages:
                once["passages"] = Question.including_hidden.values_list("passages", flat=True).get(pk=pk)
            for row in [self._row(question, page, *given) for given in submissions[pk]] or [question]:
                yield row | once if once else row
                once = {}

    def _row(
        self,
        question: Data,
        page: Page,
        system: int,
        answer: int,
        latency: float | None,
        wave: int,
        sampled: int | None,
        times: int,
        requests: list[Data] | None,
    ) -> Data:
        said = page.answers[answer]
        row = {**question, "system": self._systems[system].name, **said, "wave": wave, "sampled": sampled is not None}
        if sampled is not None:
            row["sampled_in"] = sampled
        if latency is not None:
            row["latency_ms"] = latency
        if times > 1:
            row["times"] = times
        if requests:
            row["requests"] = requests
        if "review" in question and "review" in said:
            row["review"] = question["review"] | said["review"]
        return row

    def _questions(self, ids: list[int]) -> dict[int, Data]:
        stored = Question.including_hidden.filter(pk__in=among(ids)).order_by("id")
        stored = stored.annotate(has_passages=~Q(passages=[]))
        columns = stored.values_list(
            "pk",
            "key",
            "text",
            *_as_text("references", "history", "meta"),
            "rank",
            "sealed",
            "has_passages",
            "conversation",
        )
        found = {}
        for pk, key, text, references, history, meta, rank, sealed, has_passages, conversation in columns:
            data = {"id": key, "question": text, "references": _decoded(references)}
            data |= {"history": _decoded(history), "meta": _decoded(meta)}
            data |= {"rank": rank, "half": "sealed" if sealed else "open", "has_passages": has_passages}
            if not key:
                del data["id"]
            if conversation:
                data["conversation"] = conversation
            found[pk] = data
        return found

    def _answers(self, question_ids: list[int]) -> dict[int, Data]:
        stored = self.visible(Answer).filter(question_id__in=among(question_ids))
        found = {}
        for pk, text, contexts, statements in stored.values_list("pk", "text", *_as_text("contexts", "statements")):
            found[pk] = {"answer": text, "contexts": _decoded(contexts), "labels": [], "verdicts": []}
            if statements is not None:
                found[pk]["statements"] = _decoded(statements)
        return found

    def _add_labels(self, answers: dict[int, Data]) -> None:
        stored = self.visible(Label).filter(answer_id__in=among(answers)).order_by("id")
        labels, latest = [], dict[tuple[Any, ...], Data]()
        for *own, note, seconds, version, time in stored.values_list(*LabelRow._fields, *_LABEL_DETAILS):
            label = LabelRow(*own)
            if label.criterion_id not in self.criteria:
                continue
            labels.append(label)
            data: Data = {"annotator": self.annotator(label.rater_id), "value": label.value}
            data |= {"criterion": self.criteria[label.criterion_id].name, "part": label.part, "note": note}
            details = {"seconds": seconds, "time": time.isoformat(), "rubric_version": version}
            data |= {"source": label.source, "blind": label.blind, **details}
            key = (
                label.answer_id,
                replacement_key(label.criterion_id, label.part, label.rater_id, label.source, label.blind),
            )
            if current := latest.get(key):
                history = current.pop("history", [])
                current.update(data, history=[*history, current.copy()])
            else:
                latest[key] = data
                answers[label.answer_id]["labels"].append(data)
        for (answer_id, criterion_id, part), votes in sorted(gather(labels).items()):
            criterion, reference = self.criteria[criterion_id], votes.consensus
            entry: Data = {"criterion": criterion.name, "part": part, "values": list(reference)}
            entry |= {"score": mean_score(reference, criterion.scale), "after_review": list(votes.after_review)}
            add_review(answers[answer_id], "reference_labels", entry)

    def _add_reviews(self, page: Page) -> None:
        answers, ids = page.answers, among(page.answers)
        for skip in self.visible(Skip).filter(answer_id__in=ids).order_by("id"):
            who = {"annotator": self.annotator(skip.rater_id) if skip.rater_id else ""}
            answers[skip.answer_id].setdefault("skips", []).append(who | plain(skip, ("reason", "time")))
        for flag in self.visible(Flag).filter(answer_id__in=ids).order_by("id"):
            who = {"annotator": self.annotator(flag.rater_id)}
            add_review(answers[flag.answer_id], "flags", who | plain(flag, portable.FLAG))
        for gold in self.visible(Gold).filter(answer_id__in=ids).order_by("id"):
            if criterion := self.criteria.get(gold.criterion_id):
                add_review(answers[gold.answer_id], "gold", {"criterion": criterion.name} | plain(gold, portable.GOLD))
        for edit in self.visible(ReferenceEdit).filter(question_id__in=among(page.questions)).order_by("id"):
            who = {"annotator": self.annotator(edit.rater_id)}
            add_review(page.questions[edit.question_id], "reference_edits", who | plain(edit, portable.REFERENCE_EDIT))


_LABEL_DETAILS = ("note", "seconds", "rubric_version", "time")
_decode = json.JSONDecoder().raw_decode


def _as_text(*names: str) -> list[Cast]:
    """JSON columns for `_decoded`, which is several times quicker than the ORM on their mostly empty values."""
    return [Cast(name, TextField()) for name in names]


def _decoded(text: str) -> Any:
    return [] if text == "[]" else {} if text == "{}" else _decode(text)[0]
