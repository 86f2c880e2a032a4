"""The table for analysis: a row for each answer of a system, with a column for each slice, annotator and judge."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db.models import Sum

from annotate.data.export_rows import Contents, Data
from annotate.data.writing import among
from annotate.db.background import give_way
from annotate.labels.sample import draw_sample
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Criterion, Project, Question, Request, Submission, System
from judges.models import Judge, Verdict
from kappadesk.formats.writers.table import Cell
from kappadesk.rubrics.consensus import Votes, mean_score

LARGEST_EXACT = 10**15  # a spreadsheet rounds a longer whole number


class _Subject(NamedTuple):
    """What one row is about."""

    question_id: int
    answer_id: int
    system: str
    given: Data  # the question, the answer and the submission, by their names in a native row
    verdicts: dict[int, Data]  # by version


_Read = Callable[[_Subject], Cell]


class AnalysisTable:
    """`types` has the columns in order. What is unknown is None."""

    def __init__(self, project: Project, split: str = "") -> None:
        self.types: dict[str, type] = {}
        self._reads: list[_Read] = []
        self._taken: set[str] = set()
        self._contents = contents = Contents(project, split)
        self._systems = dict(contents.visible(System).filter(project=project).values_list("pk", "name"))
        judges = contents.visible(Judge).filter(project=project, removed=False, current__isnull=False)
        self._versions = dict(judges.order_by("name").values_list("current", "name"))
        for name in ("id", "question", "references", "conversation", "half", "system", "answer"):
            self._add_given(name, str)
        self._add_given("times", int)
        self._add_given("latency_ms", float)
        for name, kind in _slices(contents).items():
            self._add_slice(name, kind)
        for criterion in contents.criteria.values():
            self._add_criterion(criterion)
        for version_id, name in self._versions.items():
            self._add_judge(name, version_id)
        votes = load_votes(project, vocabulary := vocabulary_of(project))
        for name in sorted(each.name for each in vocabulary.current):
            self._add_tag(name, votes.shares(name))

    def __iter__(self) -> Iterator[dict[str, Cell]]:
        return (dict(zip(self.types, line, strict=True)) for line in self.lines())

    def lines(self) -> Iterator[list[Cell]]:
        for subject in self._subjects():
            give_way()
            yield [read(subject) for read in self._reads]

    def _add(self, wanted: str, kind: type, read: _Read) -> None:
        """Spreadsheets and SQL take names that differ only in case for one, so the later gets a number."""
        name, count = wanted, 1
        while name.casefold() in self._taken:
            count += 1
            name = f"{wanted} ({count})"
        self._taken.add(name.casefold())
        self.types[name] = kind
        self._reads.append(read)

    def _add_given(self, name: str, kind: type) -> None:
        self._add(name, kind, lambda row: _as(kind, row.given.get(name)))

    def _add_slice(self, name: str, kind: type) -> None:
        self._add(f"meta:{name}", kind, lambda row: _as(kind, row.given["meta"].get(name)))

    def _add_tag(self, name: str, shares: dict[int, float]) -> None:
        self._add(f"tag:{name}", float, lambda row: shares.get(row.answer_id))

    def _add_judge(self, name: str, version_id: int) -> None:
        def said(field: str) -> _Read:
            return lambda row: row.verdicts.get(version_id, {}).get(field)

        self._add(f"verdict:{name}", str, said("value"))
        self._add(f"score:{name}", float, said("score"))
        self._add(f"status:{name}", str, said("status"))

    def _add_criterion(self, criterion: Criterion) -> None:
        sample, name = draw_sample(criterion), criterion.name
        if criterion.retired and not sample.votes:
            return

        def by_part(read: Callable[[Votes], str | None]) -> _Read:
            def cell(row: _Subject) -> Cell:
                said = {
                    part: value for part, votes in sample.votes.get(row.answer_id, {}).items() if (value := read(votes))
                }
                return said.get("") or _as(str, said)

            return cell

        def score(row: _Subject) -> Cell:
            weights: Any = Counter()
            for votes in sample.votes.get(row.answer_id, {}).values():
                weights.update(votes.consensus)
            return mean_score(weights, criterion.scale)

        def said_by(group: str, rater_id: int) -> _Read:
            return by_part(lambda votes: getattr(votes, group).get(rater_id))

        everyone = [votes for parts in sample.votes.values() for votes in parts.values()]
        for prefix, group in (("label", "ratings"), ("assisted", "assisted")):
            rater_ids = {rater_id for votes in everyone for rater_id in getattr(votes, group)}
            for annotator, rater_id in sorted((self._contents.annotator(pk), pk) for pk in rater_ids):
                self._add(f"{prefix}.{name}:{annotator}", str, said_by(group, rater_id))
        self._add(f"consensus.{name}", str, by_part(lambda votes: " | ".join(votes.consensus)))
        self._add(f"consensus_score.{name}", float, score)
        if any(votes.after_review != votes.consensus for votes in everyone):
            self._add(f"after_review.{name}", str, by_part(lambda votes: " | ".join(votes.after_review)))
        drawn = {(each.system.name, response.question_id) for each in sample.systems for response in each.labelled}
        self._add(f"in_sample.{name}", bool, lambda row: (row.system, row.question_id) in drawn)

    def _subjects(self) -> Iterator[_Subject]:
        contents = self._contents
        for page in contents.pages():
            ids, verdicts = among(page.questions), self._verdicts(page.answers)
            traffic = contents.visible(Request).filter(submission__question_id__in=ids)
            requests = dict(traffic.values_list("submission").annotate(Sum("times")))
            stored = contents.visible(Submission).filter(question_id__in=ids).order_by("question_id", "system_id", "id")
            for given in stored.values_list(named=True):
                if (system := self._systems.get(given.system_id)) and (answer := page.answers.get(given.answer_id)):
                    own = {
                        "system": system,
                        "times": requests.get(given.id, given.times),
                        "latency_ms": given.latency_ms,
                    }
                    data = page.questions[given.question_id] | answer | own
                    yield _Subject(given.question_id, given.answer_id, system, data, verdicts[given.answer_id])

    def _verdicts(self, answers: dict[int, Data]) -> dict[int, dict[int, Data]]:
        """A verdict that failed, is stale or does not apply has a status, and no value or score."""
        found: dict[int, dict[int, Data]] = defaultdict(dict)
        stored = self._contents.visible(Verdict).filter(
            answer_id__in=among(answers), version__in=list(self._versions), repeat=0
        )
        for answer, version, status, value, score in stored.values_list(
            "answer", "version", "status", "value", "score"
        ):
            said = {"value": value or None, "score": score} if status == Verdict.Status.SCORED else {}
            found[answer][version] = {"status": status, **said}
        return found


def _slices(contents: Contents) -> dict[str, type]:
    """Each key of the questions' `meta`, with the one type that holds all of its values."""
    kinds: dict[str, set[type]] = defaultdict(set)
    for meta in contents.visible(Question).filter(project=contents.project).values_list("meta", flat=True).iterator():
        for name, value in meta.items():
            if value not in (None, ""):
                kinds[name].add(str if type(value) is int and abs(value) >= LARGEST_EXACT else type(value))
    return {
        name: next((kind for kind, holds in _HOLDS.items() if found <= holds), str)
        for name, found in sorted(kinds.items())
    }


_HOLDS: dict[type, set[type]] = {bool: {bool}, int: {int}, float: {int, float}}


def _as(kind: type, value: Any) -> Any:
    if value in (None, [], {}) or (value == "" and kind is not str):
        return None
    if kind is str and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return kind(value)
