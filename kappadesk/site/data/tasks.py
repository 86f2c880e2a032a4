"""Imports uploads in the background."""

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from annotate.data import batches
from annotate.db import background
from annotate.db.project_lock import BusyError
from annotate.models import Batch
from kappadesk.errors import ConflictError, InputError
from kappadesk.formats.advice import about_an_upload
from kappadesk.formats.reading import read_files
from kappadesk.site.data import dry_runs, uploads
from kappadesk.site.data.imports import cause_of, import_rows

State = Batch.State


def start(batch: Batch, may_replace: dict[str, int] | None = None) -> None:
    """Imports an upload as `uploads.choose` left it. It waits its turn behind another import into the project.

    `may_replace` is as in `StoreOptions`: the labels that a person has agreed to replace.
    """
    options = batch.options | {"language": translation.get_language(), "may_replace": may_replace}
    ready = Batch.objects.filter(pk=batch.pk, state=State.UPLOADED)
    if not ready.update(state=State.WAITING, options=options, summary={}, heartbeat=timezone.now()):
        raise ConflictError(_("This import has already been started."))
    batch.refresh_from_db()
    background.enqueue("kappadesk.site.data.tasks.import_upload", batch.pk)


def import_upload(batch_id: int) -> None:
    if batch := Batch.objects.filter(pk=batch_id, state=State.WAITING).select_related("project").first():
        with translation.override(batch.options.get("language")), about_an_upload():
            _import(batch)


def _import(batch: Batch) -> None:
    try:
        reading = read_files(uploads.paths_of(batch), uploads.read_options(batch))
        options = uploads.store_options(batch) | {"may_replace": batch.options.get("may_replace")}
        import_rows(batch.project, reading, batch=batch, progress=_stop_with_the_workers, **options)
    except BusyError:
        return
    except Exception as error:
        # One that had begun has recorded its own failure, unless another worker is the one that began it.
        Batch.objects.filter(pk=batch.pk, state=State.WAITING).update(state=State.FAILED, error=cause_of(error))
        if not isinstance(error, InputError):
            raise
    else:
        uploads.forget_files(batch)


def _stop_with_the_workers(rows: int, share: float | None) -> None:
    if background.stopping.is_set():
        raise ConflictError(_("The import was interrupted. Nothing was stored."))


def sweep_imports() -> None:
    batches.sweep()
    running = Batch.objects.filter(state=State.RUNNING).values("project")
    waiting = Batch.objects.filter(state=State.WAITING).exclude(project__in=running).order_by("id")
    for pk in waiting.values_list("pk", flat=True):
        background.spawn(import_upload, pk)
    for pk in dry_runs.pending().exclude(project__in=running).values_list("pk", flat=True):
        background.spawn(dry_runs.run_pending, pk)
