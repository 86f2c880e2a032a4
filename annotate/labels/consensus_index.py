"""Keeps the `ConsensusLabel` index in step with the labels."""

from collections.abc import Iterable, Mapping
from itertools import islice

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from annotate.labels.tag_votes import write_derived_labels
from annotate.models import Answer, ConsensusLabel, Criterion, Label, Project, direct
from annotate.queues.exclusion import IS_RATING
from annotate.queues.votes import label_rows
from kappadesk.rubrics.consensus import LabelRow, Votes, gather
from kappadesk.rubrics.scale import MARKED
from kappadesk.rubrics.spans import marked_apart

ANSWERS_PER_TRANSACTION = 200


def refresh(project: Project, answer_ids: Iterable[int]) -> None:
    criteria = {criterion.pk: criterion for criterion in project.criteria.all()}
    remaining = iter(answer_ids)
    while chunk := list(islice(remaining, ANSWERS_PER_TRANSACTION)):
        with transaction.atomic():
            answers = Answer.including_hidden.filter(pk__in=chunk).order_by("pk").select_for_update(no_key=True)
            positions = dict(answers.values_list("pk", "position"))
            if any(criterion.retired for criterion in criteria.values()):  # as that of a tag's judge is
                write_derived_labels(project, chunk)
            ConsensusLabel.objects.filter(~Exists(_counting_labels()), answer_id__in=chunk).delete()
            write(criteria, positions, label_rows(Label.objects.filter(answer_id__in=chunk)))


def refresh_tags(project: Project, answer_ids: Iterable[int] | None = None) -> None:
    """Call after whatever changes how a tag that has a judge is read. By default it covers every labelled answer."""
    if project.tags.filter(criterion__isnull=False).exists():
        labelled = Label.with_excluded.filter(criterion__project=project).values_list("answer", flat=True)
        refresh(project, sorted(set(labelled if answer_ids is None else answer_ids)))


def write(criteria: Mapping[int, Criterion], positions: Mapping[int, int], labels: Iterable[LabelRow]) -> None:
    """For a caller that has locked the answers and holds all of their labels on these criteria."""
    rows = [
        _consensus_label(criteria[criterion_id], answer_id, part, positions[answer_id], votes)
        for (answer_id, criterion_id, part), votes in gather(labels).items()
        if criterion_id in criteria
    ]
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in ("value", "merged", "final", "disputed", "settled"))
    direct.insert(rows, on_conflict=f"(answer_id, criterion_id, part) DO UPDATE SET {changes}")


def _counting_labels() -> QuerySet[Label]:
    labels = Label.objects.alias(on=F("criterion") + 0).exclude(source=Label.Source.PRACTICE)  # + 0: by the answer
    return labels.filter(answer=OuterRef("answer"), on=OuterRef("criterion"), part=OuterRef("part"))


def _consensus_label(criterion: Criterion, answer_id: int, part: str, position: int, votes: Votes) -> ConsensusLabel:
    return ConsensusLabel(
        criterion_id=criterion.pk,
        answer_id=answer_id,
        part=part,
        position=position,
        value=_only(votes.consensus),
        merged=_only(map(criterion.scale.merge, votes.by_class(criterion.scale))),
        final=_only(votes.after_review),
        disputed=not votes.settled and _people_differ(criterion, answer_id, votes),
        settled=votes.settled,
    )


def _people_differ(criterion: Criterion, answer_id: int, votes: Votes) -> bool:
    values = set(votes.ratings.values())
    if criterion.unit != "span" or values != {MARKED} or len(votes.ratings) < 2:
        return len(values) > 1
    given = Label.objects.filter(IS_RATING, answer=answer_id, criterion=criterion).order_by("id")
    text = Answer.including_hidden.values_list("text", flat=True).get(pk=answer_id)
    return marked_apart(text, dict(given.values_list("rater", "spans")).values())


def _only(values: Iterable[str]) -> str:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else ""
