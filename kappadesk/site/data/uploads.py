"""Files that wait to be imported: received, previewed, started, and in the end thrown away."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.data import batches
from annotate.data.summary import Summary
from annotate.db.project_lock import project_lock
from annotate.models import Batch, Project, UploadPiece, User
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.formats import limits
from kappadesk.formats.reading import ReadOptions
from kappadesk.text.storable import storable

MOST_FILES = 100
PIECE_BYTES = 4 * 2**20
KEPT_FOR = timedelta(days=1)
UPLOADED = "uploaded"  # a key of `Batch.options`: its files are still kept
# More keys, with their defaults.
STORE_OPTIONS = {"system": "", "random_sample": False, "skip_invalid": False, "new_version": False, "date": None}
State = Batch.State


def receive(project: Project, user: User | None, files: Sequence["File[bytes]"]) -> Batch:
    """Keeps the files for a preview. Nothing is imported before `tasks.start`."""
    if not 1 <= len(files) <= MOST_FILES:
        raise InputError(_("Choose from 1 to %(most)s files.") % {"most": MOST_FILES})
    if sum(file.size for file in files) > settings.MAX_UPLOAD_BYTES:
        raise InputError(too_large())
    described = [{"name": safe_name(file.name or ""), "size": file.size} for file in files]
    batch = Batch.objects.create(project=project, user=user, state=State.UPLOADED, files=described)
    try:
        for number, file in enumerate(files):
            _write(_path(batch, number), file.chunks(PIECE_BYTES))
            if connection.vendor != "sqlite":  # whoever shares a SQLite database shares its folder too
                with _path(batch, number).open("rb") as kept:
                    while piece := kept.read(PIECE_BYTES):
                        UploadPiece.objects.create(batch=batch, file=number, content=piece)
        batch.options = {UPLOADED: True}
        batch.save(update_fields=["options"])
    except BaseException:
        shutil.rmtree(_folder(batch), ignore_errors=True)
        batch.delete()
        raise
    return batch


def too_large() -> str:
    message = _("An upload can be at most %(size)s. Compress the file with gzip, or use `kappadesk import`.")
    return message % {"size": limits.size(settings.MAX_UPLOAD_BYTES)}


def listed_batches(project: Project) -> QuerySet[Batch]:
    """Uploads and imports. A dry run also has a batch while it lasts."""
    return project.batches.exclude(pk__in=project.batches.filter(**{f"options__{batches.DRY_RUN}": True}))


def find_batch(project: Project, pk: int) -> Batch:
    if batch := project.batches.filter(pk=pk).first():
        return batch
    raise NotFoundError(_("There is no such import. An upload that is not imported is deleted after a day."))


def summary_of(batch: Batch) -> Summary | None:
    return Summary(**batch.summary) if batch.state == State.COMPLETE else None


def read_options(batch: Batch) -> ReadOptions:
    """What has been said about the files so far."""
    options = ReadOptions.from_dict(batch.options.get("read", {}))
    options.criteria = list(batch.project.criteria.values_list("name", flat=True))
    options.system = batch.options.get("system", "")
    return options


def store_options(batch: Batch) -> dict[str, Any]:
    options: dict[str, Any] = {name: batch.options.get(name, default) for name, default in STORE_OPTIONS.items()}
    return options | {"date": options["date"] and date.fromisoformat(options["date"])}


def choose(batch: Batch, read: ReadOptions, **chosen: Any) -> None:
    """Saves how the files are to be read, and those of STORE_OPTIONS that are in `chosen`."""
    if chosen.get("date"):
        chosen["date"] = chosen["date"].isoformat()
    batch.options |= {"read": read.to_dict()} | {name: chosen[name] for name in STORE_OPTIONS if name in chosen}
    if not Batch.objects.filter(pk=batch.pk, state=State.UPLOADED).update(options=batch.options):
        raise ConflictError(_("This import has already been started."))


def paths_of(batch: Batch) -> list[Path]:
    """On a machine that did not receive the files, they are first fetched from the database."""
    paths = [_path(batch, number) for number in range(len(batch.files))]
    for number, path in enumerate(paths):
        if path.exists():
            continue
        ids = list(batch.pieces.filter(file=number).order_by("id").values_list("pk", flat=True))
        if not batch.options.get(UPLOADED) or (not ids and batch.files[number]["size"]):
            raise ConflictError(_("The uploaded files are no longer here. Upload them again."))
        _write(path, (UploadPiece.objects.get(pk=pk).content for pk in ids))
    return paths


def can_retry(batch: Batch) -> bool:
    return batch.state == State.FAILED and bool(batch.options.get(UPLOADED))


def retry(batch: Batch) -> None:
    """Takes a failed import back to its preview, with the choices that were made."""
    if not can_retry(batch):
        raise ConflictError(_("The uploaded files are no longer here. Upload them again."))
    if not batch.tidied:
        with project_lock(batch.project.slug):
            batches.clean_up(batch.project.slug)
    fresh = {"error": "", "rows_read": 0, "share_read": 0, "tidied": False, "heartbeat": timezone.now()}
    Batch.objects.filter(pk=batch.pk, state=State.FAILED).update(state=State.UPLOADED, **fresh)


def cancel(batch: Batch) -> None:
    """An upload is deleted. An import that has started stops at its next chunk, and stores nothing."""
    if Batch.objects.filter(pk=batch.pk, state=State.UPLOADED).delete()[0]:
        shutil.rmtree(_folder(batch), ignore_errors=True)
    elif not batches.fail(batch, _("The import was cancelled. Nothing was stored.")):
        raise ConflictError(_("This import has already ended."))


def forget_files(batch: Batch) -> None:
    Batch.objects.filter(pk=batch.pk).update(options=batch.options | {UPLOADED: False})
    batch.pieces.all().delete()
    shutil.rmtree(_folder(batch), ignore_errors=True)


def sweep() -> None:
    """Deletes the files that nobody will import, also this machine's copies of those that another has imported."""
    folders = set((settings.HOME / "uploads").glob("*"))  # first, so that each one's batch is seen below
    long_ago = timezone.now() - KEPT_FOR
    for batch in Batch.objects.filter(Q(state=State.UPLOADED) | Q(**{f"options__{UPLOADED}": True})):
        if batch.state == State.UPLOADED and batch.heartbeat < long_ago:
            cancel(batch)
        elif batch.state in (State.COMPLETE, State.UNDONE) or (
            batch.state == State.FAILED and batch.heartbeat < long_ago
        ):
            forget_files(batch)
        else:
            folders.discard(_folder(batch))
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def safe_name(name: str) -> str:
    """Messages name a file as its owner does, so the name is kept, as far as every file system allows it."""
    kept = "".join("_" if letter in '/\\:*?"<>|' or letter < " " else letter for letter in storable(name))
    return kept.encode()[-200:].decode(errors="ignore").strip(". ") or "upload"


def _folder(batch: Batch) -> Path:
    return settings.HOME / "uploads" / f"{batch.pk}-{batch.created:%Y%m%d%H%M%S%f}"


def _path(batch: Batch, number: int) -> Path:
    return _folder(batch) / str(number) / batch.files[number]["name"]


def _write(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    """The file appears only when it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.writelines(pieces)
    Path(draft.name).replace(path)
