"""Tells whether a project's data has changed, without reading it.

The database's own triggers note each change, in the transaction that makes it, so no code has to remember to. They are
derived from the models: a new table or column is watched unless it is listed below.
"""

import hashlib
import secrets
from collections.abc import Iterator
from functools import cache

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction

from annotate.models import Project
from judges.models import DataState

# What changes often, and no report reads. A test compares both with the queries of a build.
UNREAD_TABLES = {
    *("User", "Membership", "Link", "ApiToken", "AuditEntry", "SentForm"),
    *("Slot", "Cursor", "PairQueue", "PairSlot", "Amendment", "UploadPiece", "Provenance"),
    *("Run", "Memo", "ToolService", "Document", "Draft", "AcceptanceRecord", "VerdictExposure"),
    *("Snapshot", "DataState", "StoredReport"),
}
UNREAD_COLUMNS = {
    "Rater": {"last_saw_verdicts_at"},
    "Endpoint": {"spent", "next_request_at", "capabilities"},
    "Judge": {"errors_shown"},
    "Verdict": {"lease_holder", "lease_until"},
    "PairVerdict": {"lease_holder", "lease_until"},
}
UNREAD_WHEN_NEW = {"Rater"}  # a reader gets one, and it is in no report until it has a label
_PREFIX = "note_change_"
_NOTE = "INSERT INTO judges_datastate (project_number)"
Table = type[models.Model]


def current_state(project: Project) -> str | None:
    """The name that `name_state` last gave, or None if the data has changed since."""
    names = list(DataState.objects.filter(project_number=project.pk).values_list("name", flat=True)[:2])
    return names[0] if len(names) == 1 and names[0] else None


def name_state(project: Project) -> str:
    """Call before reading the data. A change that is committed meanwhile leaves its note, and so ends this state."""
    watch()
    if name := current_state(project):
        return name
    with transaction.atomic():
        DataState.objects.filter(project_number=project.pk).delete()
        return DataState.objects.create(project_number=project.pk, name=secrets.token_hex(16)).name


def watched_tables() -> list[Table]:
    tables = (table for app in ("annotate", "judges") for table in apps.get_app_config(app).get_models())
    return [table for table in tables if table.__name__ not in UNREAD_TABLES]


def watch() -> None:
    """Makes the triggers match the models. Migrations drop them, so a new database has none until its first report."""
    wanted = _triggers(connection.vendor)
    if _installed(DEFAULT_DB_ALIAS) == wanted.keys():
        return
    DataState.objects.all().delete()
    unwatch(DEFAULT_DB_ALIAS)
    with connection.cursor() as cursor:
        for statement in wanted.values():  # each commits by itself: locks on several tables could deadlock with a label
            cursor.execute(statement)


def before_migrating(using: str, plan: list[object] | None = None, **_: object) -> None:
    """SQLite cannot rebuild a table that a trigger names, and PostgreSQL cannot change such a column."""
    if plan and _installed(using):
        DataState.objects.using(using).all().delete()
        unwatch(using)


def unwatch(using: str) -> None:
    drop = "DROP TRIGGER {}" if connections[using].vendor == "sqlite" else "DROP FUNCTION {} CASCADE"
    with connections[using].cursor() as cursor:
        for name in _installed(using):
            cursor.execute(drop.format(name))


def _installed(using: str) -> set[str]:
    with connections[using].cursor() as cursor:
        if connections[using].vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        else:
            cursor.execute("SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)")
        return {name for (name,) in cursor.fetchall() if name.startswith(_PREFIX)}


@cache
def _triggers(vendor: str) -> dict[str, str]:
    """Each is named after its own text, so that a changed one is noticed."""
    define = _on_sqlite if vendor == "sqlite" else _on_postgresql
    texts = [text for table in watched_tables() for text in define(table)]
    names = [_PREFIX + hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts]
    return {name: text.replace("{name}", name) for name, text in zip(names, texts, strict=True)}


def _on_sqlite(table: Table) -> Iterator[str]:
    """There is one writer at a time, so one note is enough."""
    for event, row in (("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD")):
        if event == "INSERT" and table.__name__ in UNREAD_WHEN_NEW:
            continue
        when = f"WHEN {_columns(table, 'OLD')} IS NOT {_columns(table, 'NEW')}" if event == "UPDATE" else ""
        project = _project_of(table, row)
        if project is None:
            note = f"{_NOTE} SELECT id FROM annotate_project"
        else:
            noted = f"SELECT 1 FROM judges_datastate WHERE project_number = {project} AND name = ''"
            note = f"{_NOTE} SELECT {project} WHERE NOT EXISTS ({noted}) AND {project} IS NOT NULL"
        yield f"CREATE TRIGGER {{name}} AFTER {event} ON {table._meta.db_table} {when} BEGIN {note}; END"


def _on_postgresql(table: Table) -> Iterator[str]:
    """Each statement adds a note of its own: it waits for no other writer, and shows just when its change does."""
    project = _project_of(table, "changed")
    before = f"JOIN earlier USING (id) WHERE {_columns(table, 'earlier')} IS DISTINCT FROM {_columns(table, 'changed')}"
    for event, tables, only in (
        ("INSERT", "NEW TABLE AS changed", ""),
        ("UPDATE", "OLD TABLE AS earlier NEW TABLE AS changed", before),
        ("DELETE", "OLD TABLE AS changed", ""),
    ):
        if event == "INSERT" and table.__name__ in UNREAD_WHEN_NEW:
            continue
        projects = f"SELECT id FROM annotate_project WHERE id IN (SELECT {project} FROM changed {only})"
        if project is None:
            projects = f"SELECT id FROM annotate_project WHERE EXISTS (SELECT 1 FROM changed {only})"
        # EXECUTE plans afresh: a plan kept from a change of one row would take minutes over thousands.
        body = (
            f"BEGIN EXECUTE '{_NOTE} {projects}'; RETURN NULL; END"
            if only
            else f"BEGIN {_NOTE} {projects}; RETURN NULL; END"
        )
        yield (
            f"CREATE OR REPLACE FUNCTION {{name}}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$; "
            f"CREATE TRIGGER {{name}} AFTER {event} ON {table._meta.db_table} REFERENCING {tables} "
            "FOR EACH STATEMENT EXECUTE FUNCTION {name}()"
        )


def _columns(table: Table, row: str) -> str:
    unread = UNREAD_COLUMNS.get(table.__name__, ())
    columns = (f'{row}."{field.column}"' for field in table._meta.fields if field.name not in unread)
    return f"({', '.join(columns)})"


def _project_of(table: Table, row: str) -> str | None:
    """SQL for the id of a row's project, by the shortest way. None for a table that all projects share."""
    if table is Project:
        return f"{row}.id"
    ways = []
    for field in table._meta.fields:
        if isinstance(field, models.ForeignKey) and not field.null:
            parent, alias = field.remote_field.model, f"{row}_{field.name}"
            if parent is Project:
                return f"{row}.{field.column}"
            if above := _project_of(parent, alias):
                ways.append(
                    f"(SELECT {above} FROM {parent._meta.db_table} {alias} WHERE {alias}.id = {row}.{field.column})"
                )
    return min(ways, key=lambda way: way.count("SELECT"), default=None)
