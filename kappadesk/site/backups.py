"""A backup is a SQLite database, whichever database it came from. Migrations keep old ones readable."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import Model

from annotate.accounts import audit
from annotate.db.schema import copy_sqlite, migrate
from annotate.models import Project, User
from judges.models import DataState, StoredReport
from judges.review.index import schema as search_index
from kappadesk.errors import ConflictError, InputError
from kappadesk.home import private_file

_FILE = "backup"  # the alias of the backup while it is open
_ROWS_AT_ONCE = 200


def back_up(target: Path) -> None:
    """The target is replaced only by a whole backup."""
    if _is_empty():
        raise InputError(f"There is nothing to back up. Is KAPPADESK_HOME ({settings.HOME}) or DATABASE_URL right?")
    if target.is_dir() or target.resolve() == Path(connection.settings_dict["NAME"]).resolve():
        raise InputError(f"Cannot write the backup to {target}: it is a folder, or the database itself.")
    with _draft_in(target.absolute().parent) as draft:
        if connection.vendor == "sqlite":
            copy_sqlite(draft)
        else:
            with _opened(draft), transaction.atomic(), transaction.atomic(_FILE):
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                _copy_rows(DEFAULT_DB_ALIAS, _FILE)
        draft.replace(target)
    with audit.if_there_is_room(f"a backup to {target.name}"):
        audit.record(None, None, "backed-up", file=target.name)


def restore(source: Path, *, replace: bool = False) -> Path | None:
    """All or nothing. Returns the backup that it first made of what it replaces."""
    if not replace and not _is_empty():
        raise ConflictError(
            "This installation already has projects or people. Add --replace to put the backup in their place."
        )
    with _draft_in(settings.HOME) as draft:
        _copy_checked(source, draft)
        with _opened(draft):
            kept = (
                None if _is_empty() else settings.HOME / f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.sqlite3"
            )
            if kept:
                back_up(kept)
            with transaction.atomic():
                search_index.drop()
                tables = [model._meta.db_table for model in (*_models(), apps.get_model("sessions", "Session"))]
                connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables, allow_cascade=True))
                _copy_rows(_FILE, DEFAULT_DB_ALIAS)
                for sql in connection.ops.sequence_reset_sql(no_style(), _models()):
                    connection.cursor().execute(sql)
    audit.record(None, None, "restored", file=source.name)
    return kept


def _is_empty() -> bool:
    return not Project.objects.exists() and not User.objects.exists()


def _models() -> list[type[Model]]:
    return [model for app in ("annotate", "judges") for model in apps.get_app_config(app).get_models()]


def _copy_rows(source: str, target: str) -> None:
    """Inside a transaction on the target, which checks foreign keys only at its end."""
    for model in _models():
        if model in (DataState, StoredReport):
            continue
        rows = model._base_manager.using(source).order_by("pk").iterator(_ROWS_AT_ONCE)
        while chunk := list(islice(rows, _ROWS_AT_ONCE)):
            model._base_manager.using(target).bulk_create(chunk)


def _copy_checked(source: Path, draft: Path) -> None:
    """Migrations will change the copy. The user's file is only read."""
    try:
        shutil.copyfile(source, draft)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error
    log = source.with_name(f"{source.name}-wal")
    if log.exists():  # the database of a running or killed server, whose latest labels are in its log
        shutil.copyfile(log, draft.with_name(f"{draft.name}-wal"))
    try:
        with closing(sqlite3.connect(draft)) as copy:
            copy.execute("SELECT 1 FROM annotate_label, django_migrations LIMIT 1")
            (finding,) = copy.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        finding = str(error)
    if finding != "ok":
        raise InputError(f"{source} is not a whole Kappadesk backup ({finding}). Nothing was changed.")


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    try:
        scratch = tempfile.TemporaryDirectory(dir=folder, prefix=".kappadesk-")
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    with scratch as name:
        yield private_file(Path(name) / "backup.sqlite3")


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """Makes the file a second database, with today's schema."""
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path)}
    connections.settings[_FILE] = connections.configure_settings({DEFAULT_DB_ALIAS: sqlite})[DEFAULT_DB_ALIAS]
    try:
        migrate(_FILE)
        yield
    finally:
        connections[_FILE].close()
        del connections[_FILE]
        del connections.settings[_FILE]
