"""What each new database connection is told."""

from django.db.backends.base.base import BaseDatabaseWrapper


def turn_off_jit(connection: BaseDatabaseWrapper, **_: object) -> None:
    """PostgreSQL would spend seconds compiling a query with many subqueries, such as the one for the next pair."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
