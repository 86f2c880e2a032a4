"""The life of a batch: how it ends, also when its process has died."""

from contextlib import suppress
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db import connection, models
from django.utils.translation import gettext as _

from annotate.data import amendments
from annotate.data.writing import Pace, id_pages
from annotate.db.project_lock import BusyError, project_lock
from annotate.labels import consensus_index
from annotate.models import Amendment, Batch, BatchedModel, Label, Project, Provenance
from annotate.queues import planning

ROWS_PER_DELETE = 2000
DRY_RUN = "dry_run"  # a key of `Batch.options`: the batch is deleted when it ends, and is no import to list
MADE_PROJECT = "made_project"  # a key of `Batch.options`: the project goes too, if the import fails


def fail(batch: Batch, error: str) -> bool:
    """Whether it has failed now. A batch that has ended stays as it is."""
    unfinished = Batch.objects.filter(pk=batch.pk).exclude(state__in=Batch.ENDED)
    return bool(unfinished.update(state=Batch.State.FAILED, error=error))


def sweep() -> None:
    """Finishes or removes what dead imports left, in every project."""
    for slug in set(_not_cleaned_up().values_list("project__slug", flat=True)):
        with suppress(BusyError), project_lock(slug, urgent=False):
            clean_up(slug)


def clean_up(slug: str) -> None:
    """Leaves each of the project's batches whole or absent. The caller holds `project_lock`."""
    for batch in _not_cleaned_up().filter(project__slug=slug).select_related("project").order_by("id"):
        if batch.state == Batch.State.COMPLETE:
            _apply(batch)
        else:
            fail(batch, _("The import was interrupted. Nothing was stored."))
            _remove(batch)
        Batch.objects.filter(pk=batch.pk).update(tidied=True)


def _not_cleaned_up() -> models.QuerySet[Batch]:
    return Batch.objects.filter(tidied=False).exclude(state__in=[Batch.State.UPLOADED, Batch.State.WAITING])


def _apply(batch: Batch) -> None:
    """Applies a completed import's amendments, and updates counts and indexes. Every step can be repeated."""
    pace = Pace()
    amendments.apply(batch, pace)
    delete_rows(Amendment, batch, pace)
    planning.recount(batch.project)
    labels = Label.including_hidden.filter(batch=batch)
    for answer_ids in id_pages(labels, consensus_index.ANSWERS_PER_TRANSACTION, "answer_id"):
        with pace.transaction():
            consensus_index.refresh(batch.project, answer_ids)


def _remove(batch: Batch) -> None:
    """Deletes all that a failed import wrote."""
    pace = Pace()
    delete_rows(Amendment, batch, pace)
    delete_rows(Provenance, batch, pace)
    for model in dependants_first():
        delete_rows(model, batch, pace)
    project = batch.project
    in_use = project.questions.exists() or project.batches.exclude(pk=batch.pk).exists()
    if batch.options.get(MADE_PROJECT) and not in_use:
        Project.objects.filter(pk=project.pk).delete()


def dependants_first() -> list[type[models.Model]]:
    batched = [model for model in apps.get_models() if issubclass(model, BatchedModel)]
    owners: dict[Any, list[Any]] = {
        model: [
            field.related_model
            for field in model._meta.concrete_fields
            if field.related_model in batched and field.remote_field.on_delete is models.CASCADE  # type: ignore[union-attr]
        ]
        for model in batched
    }
    return list(TopologicalSorter(owners).static_order())[::-1]


def delete_rows(model: type[models.Model], batch: Batch, pace: Pace, **only: Any) -> int:
    """Deletes the batch's rows, and counts them. In plain SQL: the ORM would load each, and look for dependants."""
    deleted = 0
    pointers = [
        relation.field
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is models.SET_NULL
    ]
    for ids in id_pages(model._base_manager.filter(batch=batch, **only), ROWS_PER_DELETE):
        with pace.transaction(), connection.cursor() as cursor:
            for pointer in pointers:
                pointer.model._base_manager.filter(**{f"{pointer.name}__in": ids}).update(**{pointer.name: None})
            listed = ", ".join(map(str, ids))
            cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE batch_id = {batch.pk} AND id IN ({listed})")
            deleted += cursor.rowcount
    return deleted
