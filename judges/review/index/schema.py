"""Makes and drops the index, with the triggers that note which answers need indexing."""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256

from django.db import DEFAULT_DB_ALIAS, connection, connections

from annotate.db.schema import schema_lock
from judges.review.index.engines import engine

VERSION = 2  # raise it when an answer's terms change, so that the index is made anew
_PREFIX = "search_note_"
_NOTE = "INSERT INTO search_pending (project_id, answer_id, batch_id) SELECT"
# The table, its columns that terms depend on, the rows that count, and the answers of a row.
_WATCHED = (
    ("annotate_question", "text, key, meta", "", "question_id = {row}.id"),
    ("annotate_label", "note, answer_id, batch_id", "{row}.note <> ''", "id = {row}.answer_id"),
    ("annotate_flag", "note, answer_id, batch_id", "{row}.note <> ''", "id = {row}.answer_id"),
    (
        "annotate_preference",
        "note, first_id, second_id, batch_id",
        "{row}.note <> ''",
        "id IN ({row}.first_id, {row}.second_id)",
    ),
    ("annotate_skip", "reason, answer_id, batch_id", "", "id = {row}.answer_id"),
)


def is_made() -> bool:
    return _installed(DEFAULT_DB_ALIAS) == _statements(connection.vendor).keys()


def make() -> None:
    """Each statement commits by itself: locks on several tables could deadlock with a label."""
    if is_made():
        return
    with schema_lock():
        if not is_made():
            drop()
            *triggers, last = _statements(connection.vendor).values()
            every_answer = f"{_NOTE} project_id, id, batch_id FROM annotate_answer ORDER BY id"
            with connection.cursor() as cursor:
                for statement in (*engine().SCHEMA, *triggers, every_answer, last):
                    cursor.execute(statement)


def drop(using: str = DEFAULT_DB_ALIAS) -> None:
    """The next search makes the index again."""
    on_sqlite = connections[using].vendor == "sqlite"
    with connections[using].cursor() as cursor:
        for name in _installed(using):
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}" if on_sqlite else f"DROP FUNCTION IF EXISTS {name} CASCADE")
        for table in ("search_pending", "search_entry", "search_index"):
            cursor.execute(f"DROP TABLE IF EXISTS {table}")


def before_migrating(using: str, plan: list[object] | None = None, **_: object) -> None:
    """SQLite cannot rebuild a table that a trigger names, and PostgreSQL cannot change such a column."""
    if plan:
        drop(using)


def _installed(using: str) -> set[str]:
    sql = "SELECT name FROM sqlite_master"
    if connections[using].vendor == "postgresql":
        sql = (
            "SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid) UNION ALL "
            "SELECT relname FROM pg_class JOIN pg_index ON indexrelid = oid "
            "WHERE indrelid = to_regclass('search_pending')"
        )
    with connections[using].cursor() as cursor:
        cursor.execute(sql)
        return {name for (name,) in cursor.fetchall() if name.startswith(_PREFIX)}


@cache
def _statements(vendor: str) -> dict[str, str]:
    """Each names what it makes after its own text, so that a changed one is noticed. The last marks a whole schema."""
    texts = [_trigger(vendor, *each) for each in _events(vendor)]
    texts.append("CREATE INDEX {name} ON search_pending (project_id, id)")
    names = [_PREFIX + sha256(f"{VERSION} {text}".encode()).hexdigest()[:16] for text in texts]
    return {name: text.replace("{name}", name) for name, text in zip(names, texts, strict=True)}


def _events(vendor: str) -> Iterator[tuple[str, str]]:
    """When a trigger fires, and what it does."""
    for event, row in (
        ("INSERT", "NEW"),
        ("UPDATE OF text, position, question_id, batch_id", "NEW"),
        ("DELETE", "OLD"),
    ):
        if vendor == "postgresql" and event == "INSERT":  # once for an import's whole chunk
            when = "INSERT ON annotate_answer REFERENCING NEW TABLE AS added FOR EACH STATEMENT"
            yield when, f"{_NOTE} project_id, id, batch_id FROM added"
        else:
            yield f"{event} ON annotate_answer FOR EACH ROW", f"{_NOTE} {row}.project_id, {row}.id, {row}.batch_id"
    for table, columns, counts, answers in _WATCHED:
        events = [(f"UPDATE OF {columns}", "NEW")]
        if table != "annotate_question":  # a question comes and goes with its answers
            events += [(f"UPDATE OF {columns}", "OLD"), ("INSERT", "NEW"), ("DELETE", "OLD")]
        for event, row in events:
            when = f"{event} ON {table} FOR EACH ROW" + (f" WHEN ({counts})" if counts else "")
            note = f"{_NOTE} project_id, id, {row}.batch_id FROM annotate_answer WHERE {answers}"
            yield when.format(row=row), note.format(row=row)


def _trigger(vendor: str, when: str, note: str) -> str:
    if vendor == "sqlite":
        return f"CREATE TRIGGER {{name}} AFTER {when} BEGIN {note}; END"
    return (
        f"CREATE OR REPLACE FUNCTION {{name}}() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN {note}; RETURN NULL; END $$; "
        f"CREATE TRIGGER {{name}} AFTER {when} EXECUTE FUNCTION {{name}}()"
    )
