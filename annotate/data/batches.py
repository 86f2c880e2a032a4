"""The life of a batch: who may run one, and how it ends, also when its process has died."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import Error, connection, models
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from annotate.data import amendments
from annotate.data.writing import Pace, id_pages
from annotate.labels import consensus_index
from annotate.models import Amendment, Batch, BatchedModel, Label, Project
from annotate.queues import planning
from kappadesk.errors import ConflictError

ROWS_PER_DELETE = 2000
MADE_PROJECT = "made_project"  # a key of `Batch.options`: the project goes too, if the import fails


class BusyError(ConflictError):
    """Another import into the project is under way."""


@contextmanager
def importing_alone(slug: str) -> Iterator[None]:
    """A lock that dies with its process. So whoever holds it knows that any running batch was abandoned."""
    key = int.from_bytes(hashlib.sha256(f"import:{slug}".encode()).digest()[:7])
    busy = BusyError(_("Another import into “%(project)s” is running. Try again when it ends.") % {"project": slug})
    if connection.vendor == "sqlite":
        (settings.HOME / "locks").mkdir(exist_ok=True)
        try:
            held = FileLock(settings.HOME / "locks" / f"import-{key:x}").acquire(timeout=0.5)
        except Timeout:
            raise busy from None
        with held:
            yield
        return
    with connection.cursor() as cursor:
        # The server takes a moment to notice that a killed client has gone.
        for pause in (0, 0.1, 0.4, 1):
            cursor.execute("SELECT pg_sleep(%s), pg_try_advisory_lock(%s)", [pause, key])
            if cursor.fetchone()[1]:
                break
        else:
            raise busy
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection has lost its lock
            cursor.execute("SELECT pg_advisory_unlock(%s)", [key])


def fail(batch: Batch, error: str) -> bool:
    """Whether it has failed now. A batch that has ended stays as it is."""
    unfinished = Batch.objects.filter(pk=batch.pk).exclude(state__in=[Batch.State.COMPLETE, Batch.State.FAILED])
    return bool(unfinished.update(state=Batch.State.FAILED, error=error))


def sweep() -> None:
    """Finishes or removes what dead imports left, in every project."""
    for slug in set(_not_cleaned_up().values_list("project__slug", flat=True)):
        with suppress(BusyError), importing_alone(slug):
            clean_up(slug)


def clean_up(slug: str) -> None:
    """Leaves each of the project's batches whole or absent. The caller holds `importing_alone`."""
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
    for model in _dependants_first():
        delete_rows(model, batch, pace)
    project = batch.project
    in_use = project.questions.exists() or project.batches.exclude(pk=batch.pk).exists()
    if batch.options.get(MADE_PROJECT) and not in_use:
        Project.objects.filter(pk=project.pk).delete()


def _dependants_first() -> list[type[models.Model]]:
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
