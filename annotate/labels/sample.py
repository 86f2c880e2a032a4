"""Loads a criterion's labels, with the systems that they are a sample of."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, Value
from django.db.models.functions import MD5

from annotate.db.rows import by_first_column
from annotate.labels.criteria import find_criterion
from annotate.labels.parts import parts_of
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Answer, Criterion, Gold, Label, Request, Skip, Submission, System
from annotate.queues.exclusion import IS_IMPORTED_RATING
from annotate.queues.votes import counted_votes
from kappadesk.pacing import give_way
from kappadesk.report.periods import Traffic, by_period
from kappadesk.report.sample import (
    COVERED,
    Labels,
    Sample,
    SubmissionRow,
    SystemData,
    finished_while_retired,
    sample_of,
)
from kappadesk.report.tag_sample import TagSampler
from kappadesk.rubrics.consensus import Votes
from kappadesk.rubrics.scale import NO_PARTS

_FIELDS = ("question_id", "question__rank", "question__conversation", "answer_id", "wave", "sampled_in", "latency_ms")


def draw_sample(criterion: Criterion) -> Sample:
    votes = counted_votes(criterion)
    if criterion.retired and criterion.tags.exists() and (first := find_criterion(criterion.project)) != criterion:
        return _of_a_tag(criterion, votes, draw_sample(first))
    votes |= _with_nothing_to_label(criterion, votes)
    skips = Skip.objects.filter(Skip.on([criterion]), answer__project_id=criterion.project_id)
    skipped = set(skips.values_list("answer_id", flat=True))
    project = criterion.project
    excluded = Label.with_excluded.filter(criterion=criterion).exclude(excluded="")
    lost = set(excluded.filter(IS_IMPORTED_RATING).values_list("answer", flat=True))
    # Those who have practised on an answer cannot label it again, so it must not hold the sample up.
    practised = Gold.objects.filter(criterion=criterion, practice=True, answer__in=excluded.values("answer"))
    skipped.update(practised.values_list("answer", flat=True))
    skipped.update(criterion.labels.filter(source=Label.Source.PRACTICE).values_list("answer", flat=True))
    systems = _systems(criterion)
    if _picked_from_a_sample(criterion, systems, votes.keys() | skipped | lost):
        systems = [
            replace(each, submissions=[row._replace(sampled_in=None) for row in each.submissions]) for each in systems
        ]
    wording = dict(project.answers.exclude(contexts=[]).values_list("pk", MD5("text"))) if len(systems) > 1 else {}
    wording |= dict.fromkeys(project.answers.filter(text="").values_list("pk", flat=True), "")
    return sample_of(systems, votes, skipped, wording, lost)


def _picked_from_a_sample(criterion: Criterion, systems: list[SystemData], finished: set[int]) -> bool:
    """A sample was declared for another criterion, and an undeclared file has since labelled some of it on this."""
    declared = {row.answer_id for system in systems for row in system.submissions if row.sampled_in is not None}
    if len(declared & finished) >= COVERED * len(declared):
        return False
    own = Label.with_excluded.filter(criterion=criterion, source=Label.Source.IMPORT)
    first = own.order_by("time").first()
    if (
        first is None
        or criterion.project.batches.filter(
            pk__gte=first.batch_id or 0, state="complete", options__random_sample=True
        ).exists()
    ):
        return False
    earlier = Label.with_excluded.filter(answer=OuterRef("answer"), time__lt=first.time)
    return not own.exclude(Exists(earlier)).exists()


def _with_nothing_to_label(criterion: Criterion, votes: Labels) -> Labels:
    """The screen stores "n/a" for an answer without a citation, say. A file is just silent about it."""
    if criterion.unit == "answer" or not any(part.imported for parts in votes.values() for part in parts.values()):
        return {}
    labels = Label.objects.filter(criterion__project_id=criterion.project_id)
    passed_over = Answer.objects.filter(pk__in=labels.values("answer")).exclude(
        pk__in=criterion.labels.values("answer")
    )
    empty = [answer.pk for answer in passed_over if not parts_of(answer, criterion.unit)]
    return {pk: {"": Votes(adjudication=NO_PARTS)} for pk in empty}


def _systems(criterion: Criterion) -> list[SystemData]:
    systems = list(criterion.project.systems.all())
    given = Submission.objects.filter(system__in=systems).values_list("system", *_FIELDS, "times")
    rows = by_first_column(given.iterator(5000))
    has_traffic = Request.objects.filter(submission__system__in=systems).exists()
    return [
        _system(each, criterion, rows.pop(each.pk, []), _traffic(each, criterion) if has_traffic else {})
        for each in systems
    ]


def _traffic(system: System, criterion: Criterion) -> Traffic:
    asked = Request.objects.filter(submission__system=system).values_list("submission__answer", "asked_at", "times")
    return by_period(asked.iterator(5000), criterion.project.period)


def _system(system: System, criterion: Criterion, rows: list[tuple[Any, ...]], requests: Traffic) -> SystemData:
    give_way()
    totals = Counter[int]()
    for counts in requests.values():
        totals.update(counts)
    found = map(SubmissionRow._make, rows)
    submissions = [row._replace(times=totals[row.answer_id]) if row.answer_id in totals else row for row in found]
    state = system.date, system.retired, _late(system, criterion)
    return SystemData(system.name, system.model, bool(requests), submissions, *state, requests)


def _late(system: System, criterion: Criterion) -> set[int]:
    if system.retired_at is None:
        return set()
    own = {"answer__in": system.submissions.values("answer")}
    labels = criterion.labels.filter(blind=True, **own).exclude(source=Label.Source.PRACTICE)
    skips = Skip.objects.filter(Skip.on([criterion]), **own).values_list("answer", "time", Value("skip"))
    given = chain(labels.values_list("answer", "time", "source"), skips)
    return finished_while_retired(system.retired_at, None if system.retired else system.restored_at, given)


def _of_a_tag(criterion: Criterion, votes: Labels, whole: Sample) -> Sample:
    """The derived labels are written answer by answer, so they still hold a "no" from those who never tag."""
    vocabulary = vocabulary_of(criterion.project)
    said = load_votes(criterion.project, vocabulary)
    checks = said.ratings[next(each.name for each in vocabulary.entries.values() if each.criterion == criterion.name)]
    for pk, rater_id in said.set_aside:
        if pk in votes and rater_id not in checks.get(pk, ()):
            votes[pk][""].ratings.pop(rater_id, None)
            votes[pk][""].sources.pop(rater_id, None)
    return TagSampler(whole, said.in_part).with_votes(
        {pk: parts for pk, parts in votes.items() if parts[""] != Votes()}
    )
