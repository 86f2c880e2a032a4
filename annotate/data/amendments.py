"""Changes to rows that were there before an import. They are made only once it has completed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.apps import apps
from django.db import connection, models
from django.db.models import Exists, Max, OuterRef

from annotate.data import provenance
from annotate.data.writing import Pace, as_json, as_stored, id_pages, insert
from annotate.models import Amendment, Answer, Batch, Label, Skip, Submission

Kind = Amendment.Kind


class Change(NamedTuple):
    """A SAMPLE change is to an answer. Its `system` None is all that gave it; only `afresh` replaces a declaration."""

    kind: Kind
    model: type[models.Model]
    target: int
    changes: dict[str, Any]


def stage(batch: Batch, changes: list[Change]) -> None:
    rows = [(batch.pk, kind.value, model._meta.label, target, as_json(data)) for kind, model, target, data in changes]
    insert(Amendment, "batch_id kind model target changes", rows)


def apply(batch: Batch, pace: Pace) -> None:
    for kind in (Kind.FILL, Kind.REPLACE):
        for page in _pages(batch, kind):
            with pace.transaction():
                for label in {amendment.model for amendment in page}:
                    _change(batch, apps.get_model(label), [each for each in page if each.model == label])
    if batch.amendments.filter(kind=Kind.SAMPLE).exists():
        _declare_sample(batch, pace)


def _pages(batch: Batch, kind: Kind) -> Iterator[list[Amendment]]:
    return (
        list(Amendment.objects.filter(pk__in=ids).order_by("id"))
        for ids in id_pages(batch.amendments.filter(kind=kind))
    )


def _change(batch: Batch, model: type[models.Model], page: list[Amendment]) -> None:
    names = {name for amendment in page for name in amendment.changes}
    targets = model._base_manager.filter(pk__in=[amendment.target for amendment in page]).order_by("pk")
    rows = {row["pk"]: row for row in targets.select_for_update(no_key=True).values("pk", "batch", *names)}
    before: dict[int | None, list[provenance.Entry]] = defaultdict(list)  # by the batch of the row
    changed: dict[str, set[int]] = defaultdict(set)
    for amendment in page:
        if not (row := rows.get(amendment.target)):
            continue
        was = provenance.plain({name: row[name] for name in amendment.changes})
        if row["batch"] != batch.pk and was != amendment.changes:
            before[row["batch"]].append((amendment.target, was))
        for name, value in amendment.changes.items():
            if amendment.kind == Kind.REPLACE or not row[name]:
                row[name] = value
            elif isinstance(value, dict):
                row[name] = value | row[name]
            changed[name].add(amendment.target)
    for owner, entries in before.items():
        provenance.store(batch.project_id, owner, provenance.Kind.BEFORE, model, entries)
    with connection.cursor() as cursor:  # `bulk_update` is many times slower
        for name, ids in changed.items():
            field: Any = model._meta.get_field(name)
            sql = f"UPDATE {model._meta.db_table} SET {connection.ops.quote_name(field.column)} = %s WHERE id = %s"
            cursor.executemany(sql, [(as_stored(field, rows[pk][name]), pk) for pk in ids])


def _declare_sample(batch: Batch, pace: Pace) -> None:
    """A system's sample is its own labelled rows: an answer that it merely shares was not drawn for it.

    But where all of its answers to the drawn questions have labels, the file gave each shared answer once.
    """
    submissions = Submission.objects.filter(system__project=batch.project)
    last_wave = dict(submissions.values_list("system_id").annotate(Max("wave")))
    covered = _covered_systems(batch, list(last_wave)) if batch.options.get("random_sample") else set()
    for page in _pages(batch, Kind.SAMPLE):
        questions = dict(Answer.objects.filter(pk__in=[item.target for item in page]).values_list("pk", "question_id"))
        declared, entries = defaultdict(list), []
        for item in page:
            named = item.changes["system"] if item.changes["system"] in last_wave else None
            declared[questions[item.target]].append((item.target, named, item.changes["afresh"]))
            entries.append((item.target, item.changes | {"system": named}))
        chosen = defaultdict(list)
        nearby = Submission.objects.filter(question_id__in=list(declared))
        for pk, question, answer, system, wave in nearby.values_list(
            "pk", "question", "answer", "system", "sampled_in"
        ):
            if any(is_declared((answer, system, wave), each, covered) for each in declared[question]):
                chosen[system].append(pk)
        with pace.transaction():
            provenance.store(batch.project_id, batch.pk, provenance.Kind.SAMPLE, Answer, entries)
            for system_id, ids in chosen.items():
                Submission.including_hidden.filter(pk__in=set(ids)).update(sampled_in=last_wave[system_id])


def is_declared(
    submission: tuple[int, int, int | None], declaration: tuple[int, int | None, bool], covered: set[int]
) -> bool:
    """Takes a submission's answer, system and `sampled_in`, and a SAMPLE change's answer, system and `afresh`."""
    (answer, system, sampled_in), (its_answer, named, afresh) = submission, declaration
    its_own = answer == its_answer and named in (system, None)
    return (its_own or system in covered) and (sampled_in is None or afresh)


def _covered_systems(batch: Batch, system_ids: list[int]) -> set[int]:
    drawn = Answer.objects.filter(pk__in=batch.amendments.filter(kind=Kind.SAMPLE).values("target"))
    unfinished = Submission.objects.filter(
        ~Exists(Label.with_excluded.filter(answer=OuterRef("answer"))),
        ~Exists(Skip.objects.filter(answer=OuterRef("answer"))),
        question__in=drawn.values("question_id"),
    )
    return set(system_ids) - set(unfinished.values_list("system_id", flat=True).distinct())
