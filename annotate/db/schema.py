"""Brings the database to this program's schema, safely."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, DatabaseError, InterfaceError, OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from kappadesk.errors import InputError
from kappadesk.home import private_file

_MIGRATION_LOCK = 0x6B61707061  # any number that other programs on the database are unlikely to use


def prepare_database() -> None:
    if _is_current():
        return
    with schema_lock():
        if not _is_current():
            migrate(DEFAULT_DB_ALIAS)


def open_for_reading() -> None:
    """For a command that only takes data out, and must do so on a full disk.

    SQLite's first connection makes a file that it shares with the others. Without room for it, this one keeps that
    in memory, and has the database to itself.
    """
    if connection.vendor != "sqlite":
        return
    try:
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=60)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_IOERR_SHM"):
            raise
        options = connection.settings_dict["OPTIONS"]
        options["init_command"] = f"PRAGMA locking_mode=EXCLUSIVE; PRAGMA temp_store=MEMORY; {options['init_command']}"


def migrate(using: str) -> None:
    """An empty database gets its tables straight from the models, which is several times faster than migrating."""
    database = connections[using]
    if database.introspection.table_names():
        call_command("migrate", database=using, verbosity=0, interactive=False)
        return
    executor = MigrationExecutor(database)
    with database.schema_editor() as editor:
        for model in (executor.recorder.migration_qs.model, *apps.get_models()):
            if model._meta.can_migrate(database):
                editor.create_model(model)
        for app, name in executor.loader.disk_migrations:
            executor.recorder.record_applied(app, name)


def guard_migration(using: str, plan: list[object] | None = None, **_: object) -> None:
    """Runs before every `migrate`, so `manage.py migrate` is as safe as our own commands."""
    _is_current(using)
    if (
        plan
        and using == DEFAULT_DB_ALIAS
        and connection.vendor == "sqlite"
        and "annotate_label" in connection.introspection.table_names()
    ):
        copy = settings.HOME / f"before-migration-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.sqlite3"
        copy_sqlite(copy)
        print(f"The database is being upgraded. A copy of it as it was: {copy}", file=sys.stderr)


def copy_sqlite(target: Path) -> None:
    """A consistent copy, while others go on writing."""
    connection.ensure_connection()
    with closing(sqlite3.connect(private_file(target))) as copy:
        connection.connection.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")  # one file, with no journal beside it


def purge_sqlite() -> bool:
    """Rewrites the database and empties its log, so that neither holds deleted text. Writers wait meanwhile.

    False if a long read keeps the log in use. Try again later.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    with connection.cursor() as cursor:
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()

        def empty_log() -> bool:
            cursor.execute("PRAGMA busy_timeout=200")  # labels wait while this does
            try:
                return any(not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] for _ in range(10))
            finally:
                cursor.execute(f"PRAGMA busy_timeout={patience}")

        if not empty_log():  # first, or each retry would add another copy of the database to the log
            return False
        cursor.execute("VACUUM")
        return empty_log()


def describe_failure(error: Exception) -> str:
    """One line for a fault of the machine. Empty for a fault of the program, which deserves its traceback."""
    cause = " ".join(str(error).split())
    if isinstance(error, OperationalError | InterfaceError | sqlite3.OperationalError) or type(error) is DatabaseError:
        return f"The database failed: {cause}"
    return cause if isinstance(error, OSError) else ""


def _is_current(using: str = DEFAULT_DB_ALIAS) -> bool:
    executor = MigrationExecutor(connections[using])
    loader = executor.loader
    unknown = [
        key
        for key in loader.applied_migrations
        if key[0] in ("annotate", "judges") and key not in loader.disk_migrations
    ]
    if unknown:
        raise InputError(
            f"This database was written by a newer Kappadesk (it has the migration {'.'.join(max(unknown))}). "
            "Upgrade Kappadesk. Nothing was changed."
        )
    return not executor.migration_plan(loader.graph.leaf_nodes())


@contextmanager
def schema_lock() -> Iterator[None]:
    """Processes that start together must not change the schema together."""
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migration.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
