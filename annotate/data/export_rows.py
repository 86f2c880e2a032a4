"""A project's questions, answers and labels as native rows, a page of questions at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from django.db.models import Max, Q, QuerySet

from annotate.data import portable
from annotate.data.portable import plain
from annotate.data.writing import among, in_pages
from annotate.db.removals import watch_removals
from annotate.labels.tag_votes import Checks, read_taggings, tagged_in_part, vocabulary_of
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
    Tag,
    Tagging,
)
from kappadesk.formats.contexts import joined_contexts
from kappadesk.formats.filtered_exports import RUBRIC, short_rubric
from kappadesk.formats.merging import replacement_key
from kappadesk.formats.tags import described_tags
from kappadesk.formats.writers.splits import questions_in
from kappadesk.identity import unit_digest
from kappadesk.rubrics.consensus import LabelRow, gather, mean_score
from kappadesk.rubrics.files import rubric_data
from kappadesk.rubrics.scale import GRADE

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
    """An import that completes while this is read stays out of it altogether. A removal makes the reading fail."""

    def __init__(self, project: Project, split: str = "") -> None:
        self.project, self.split = project, split
        self._require_no_removal = watch_removals(project)
        self._last_batch = project.batches.aggregate(last=Max("pk"))["last"] or 0
        self._hidden = list(project.batches.exclude(state=Batch.State.COMPLETE).values_list("pk", flat=True))
        self.criteria = {row.pk: row for row in self.visible(Criterion).filter(project=project)}
        self._systems = {row.pk: row for row in self.visible(System).filter(project=project)}
        self._raters = {row.pk: row for row in self.visible(Rater).filter(project=project).order_by("id")}
        self._tags = vocabulary_of(project, self.visible(Tag).filter(project=project))

    @cached_property
    def _rubric(self) -> Data:
        """Each row repeats it in short, so that a filtered export can still be imported."""
        is_default = [criterion.scale for criterion in self.criteria.values()] == [GRADE]
        return {} if is_default else {RUBRIC: short_rubric(self.header()["criteria"])}

    def visible(self, model: type[RowT]) -> QuerySet[RowT]:
        return model.including_hidden.exclude(batch__gt=self._last_batch).exclude(batch__in=self._hidden)

    def annotator(self, rater_id: int) -> str:
        if rater_id not in self._raters:  # they have only just begun
            self._raters[rater_id] = Rater.including_hidden.get(pk=rater_id)
        return self._raters[rater_id].name

    def header(self) -> Data:
        criteria = list(self.criteria.values())
        earlier_guidelines = self.project.earlier_guidelines.all()
        scales = rubric_data(criterion.scale for criterion in criteria)["criteria"]
        return {
            "format": portable.FORMAT_VERSION,
            "seed": self.project.seed,
            "settings": plain(self.project, portable.SETTINGS),
            **plain(self.project, portable.EXCLUSIONS),
            "earlier_guidelines": [plain(each, portable.EARLIER_GUIDELINES) for each in earlier_guidelines],
            "criteria": [scale | plain(row, portable.CRITERION) for scale, row in zip(scales, criteria, strict=True)],
            "systems": [plain(system, portable.SYSTEM + portable.SYSTEM_STATE) for system in self._systems.values()],
            "annotators": [plain(rater, portable.RATER) for rater in self._raters.values()],
        } | (self._about_tags() if self._tags.current else {})

    def _about_tags(self) -> Data:
        return {"tags": described_tags(self._tags)} | ({"tagged_in_part": True} if tagged_in_part(self.project) else {})

    def pages(self) -> Iterator[Page]:
        questions = self.visible(Question).filter(project=self.project)
        if self.split:
            found = questions.values_list("pk", "digest", "conversation").iterator()
            ids = questions_in(self.split, self.project.seed, ((pk, unit_digest(*unit)) for pk, *unit in found))
        else:
            ids = sorted(questions.values_list("pk", flat=True).iterator())
        for some in in_pages(ids, QUESTIONS_PER_PAGE):
            self._require_no_removal()
            page = Page(self._questions(some), self._answers(some))
            self._add_labels(page.answers)
            self._add_reviews(page)
            if self._tags.current:
                self._add_taggings(page.answers)
            yield page
        self._require_no_removal()

    def rows(self, page: Page, *, with_passages: bool) -> Iterator[Data]:
        """One for each submission, or for a question that has none. Passages come once, on a question's first row."""
        ids = among(page.questions)
        requests: dict[int, list[Data]] = defaultdict(list)
        traffic = self.visible(Request).filter(submission__question_id__in=ids).order_by("asked_at")
        for pk, asked_at, times in traffic.values_list("submission", "asked_at", "times"):
            requests[pk].append({"asked_at": asked_at.isoformat(), "times": times})
        submissions = defaultdict(list)
        for given in self.visible(Submission).filter(question_id__in=ids).order_by("id").values_list(named=True):
            if given.system_id in self._systems and given.answer_id in page.answers:
                submissions[given.question_id].append(given)
        for pk, question in page.questions.items():
            has_passages = question.pop("has_passages")
            rows = [self._row(question, page, given, requests[given.id]) for given in submissions[pk]] or [question]
            if has_passages and with_passages:
                rows[0] = rows[0] | Question.including_hidden.values("passages").get(pk=pk)
            for row in rows:
                yield row | {"review": row.get("review", {}) | self._rubric} if self._rubric else row

    def _row(self, question: Data, page: Page, given: Any, requests: list[Data]) -> Data:
        answer = page.answers[given.answer_id]
        row = {**question, "system": self._systems[given.system_id].name, **answer, "wave": given.wave}
        row["sampled"] = given.sampled_in is not None
        optional = {"sampled_in": given.sampled_in, "latency_ms": given.latency_ms}
        optional |= {"times": given.times if given.times > 1 else None, "requests": requests or None}
        row |= {name: value for name, value in optional.items() if value is not None}
        if "review" in question and "review" in answer:
            row["review"] = question["review"] | answer["review"]
        return row

    def _questions(self, ids: list[int]) -> dict[int, Data]:
        stored = Question.including_hidden.filter(pk__in=among(ids)).annotate(has_passages=~Q(passages=[]))
        copied = ("references", "history", "meta", "rank", "has_passages")
        found = {}
        for row in stored.order_by("id").values("pk", "key", "text", "sealed", "conversation", "drafted", *copied):
            data = found[row["pk"]] = {"id": row["key"]} if row["key"] else {}
            data |= {"question": row["text"], **{name: row[name] for name in copied}}
            data["half"] = "sealed" if row["sealed"] else "open"
            data |= {name: row[name] for name in ("conversation", "drafted") if row[name]}
        return found

    def _answers(self, question_ids: list[int]) -> dict[int, Data]:
        stored = self.visible(Answer).filter(question_id__in=among(question_ids))
        found = {}
        columns = ("pk", "text", "contexts", "sources", "statements")
        for pk, text, contexts, sources, statements in stored.values_list(*columns):
            found[pk] = {"answer": text, "contexts": joined_contexts(contexts, sources), "labels": [], "verdicts": []}
            if statements is not None:
                found[pk]["statements"] = statements
        return found

    def _add_labels(self, answers: dict[int, Data]) -> None:
        stored = self.visible(Label).filter(answer_id__in=among(answers)).order_by("id")
        tags = self._tags_of(stored) if self._tags.current else {}
        labels, latest = [], dict[tuple[Any, ...], Data]()
        columns = (*LabelRow._fields, "note", "seconds", "rubric_version", "time", "guidelines_version", "excluded")
        found = stored.values_list(*columns, "spans", "pk")
        for *own, note, seconds, version, time, guidelines, excluded, spans, pk in found:
            label = LabelRow(*own)
            if label.criterion_id not in self.criteria:
                continue
            if not excluded:
                labels.append(label)
            if label.source == Label.Source.TAG:  # an import derives it again
                continue
            data: Data = {"annotator": self.annotator(label.rater_id), "value": label.value}
            data |= {"criterion": self.criteria[label.criterion_id].name, "part": label.part, "note": note}
            details = {"seconds": seconds, "time": time.isoformat(), "rubric_version": version}
            data |= {"source": label.source, "blind": label.blind, **details}
            marks = {"guidelines_version": guidelines, "excluded": excluded}
            data |= {name: mark for name, mark in marks.items() if mark}
            data |= tags.get(pk, {})
            if spans is not None:
                data["spans"] = spans
            key = (
                label.answer_id,
                replacement_key(label.criterion_id, label.part, label.rater_id, label.source, label.blind),
            )
            if current := latest.get(key):
                history = [*current.pop("history", []), current.copy()]
                current.clear()
                current.update(data, history=history)
            else:
                latest[key] = data
                answers[label.answer_id]["labels"].append(data)
        for (answer_id, criterion_id, part), votes in sorted(gather(labels).items()):
            criterion, consensus = self.criteria[criterion_id], votes.consensus
            entry: Data = {"criterion": criterion.name, "part": part, "values": list(consensus)}
            entry |= {"score": mean_score(consensus, criterion.scale), "after_review": list(votes.after_review)}
            add_review(answers[answer_id], "reference_labels", entry)

    def _tags_of(self, labels: QuerySet[Label]) -> dict[int, Data]:
        """By label. Each says what it was checked for, since another project could not work that out."""
        checks = Checks(self.project, self._tags)
        rows = labels.exclude(source=Label.Source.TAG).values_list(
            "pk", "tags", "answer", "batch", "time", "checked_for"
        )
        return {
            pk: {"tags": sorted(self._tags.meant(tags)), "checked_for": sorted(checks.of(answer, batch, time, named))}
            for pk, tags, answer, batch, time, named in rows
        }

    def _add_taggings(self, answers: dict[int, Data]) -> None:
        stored = self.visible(Tagging).filter(answer_id__in=among(answers)).order_by("id")
        for each, row in read_taggings(stored, self._tags):
            said = {
                "annotator": self.annotator(row.rater_id),
                "tags": sorted(row.tags),
                "checked_for": sorted(row.checked),
            }
            add_review(answers[row.answer_id], "taggings", said | plain(each, ["time"]))

    def _add_reviews(self, page: Page) -> None:
        answers, ids = page.answers, among(page.answers)
        for skip in self.visible(Skip).filter(answer_id__in=ids).order_by("id"):
            who = {"annotator": self.annotator(skip.rater_id) if skip.rater_id else ""}
            who |= {"criterion": self.criteria[skip.criterion_id].name} if skip.criterion_id in self.criteria else {}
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
