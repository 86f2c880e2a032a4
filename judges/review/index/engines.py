"""How each database stores terms, and finds the answers that have them.

Results are listed in the project's random order, which no full-text index knows. So the index can be asked about one
stretch of that order, and a search for a common word stops at a narrow one.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import BooleanField, Func

from annotate.models.direct import execute
from kappadesk.identity import RANK_BITS, SHUFFLE_BITS

DEPTHS = (10, 8, 6, 4, 2, 0)  # from the narrowest stretch to the whole project
Query = Sequence[Collection[str]]  # an answer matches if it has all the terms of any one of these
Entries = dict[int, tuple[int, set[str]]]  # by answer: its position and terms
Sql = tuple[str, list[object]]


class Stretch(NamedTuple):
    """The answers whose positions start with the same `depth` bits as `position`."""

    project_id: int
    position: int
    depth: int

    @property
    def number(self) -> int:
        return min(self.position >> (RANK_BITS + SHUFFLE_BITS - self.depth), 2**self.depth - 1)


class Sqlite:
    """FTS5 keeps each term's rows in the order of their ids. An id here is a project, a stretch and an answer."""

    SCHEMA = (
        "CREATE TABLE search_pending (id integer PRIMARY KEY, project_id bigint, answer_id bigint, batch_id bigint)",
        "CREATE TABLE search_entry (answer_id integer PRIMARY KEY, number bigint, terms text)",
        "CREATE VIRTUAL TABLE search_index USING fts5"
        "(terms, content='', detail=none, columnsize=0, tokenize=\"ascii tokenchars '_'\")",
    )
    _ANSWER_BITS = 36
    _PROJECT_BITS = 63 - DEPTHS[0] - _ANSWER_BITS
    _FILL = "INSERT INTO search_index (rowid, terms) SELECT number, terms FROM search_entry {} ORDER BY number"

    def take_turn(self) -> None:
        """There is one writer at a time."""

    def replace(self, project_id: int, answer_ids: Collection[int], entries: Entries) -> None:
        these = _where_among(answer_ids)
        execute(
            "INSERT INTO search_index (search_index, rowid, terms) "
            f"SELECT 'delete', number, terms FROM search_entry {these} ORDER BY number"
        )
        execute(f"DELETE FROM search_entry {these}")
        rows = [
            (pk, self._first(Stretch(project_id, position, DEPTHS[0])) + pk, f" {' '.join(terms)} ")
            for pk, (position, terms) in entries.items()
        ]
        connection.cursor().executemany("INSERT INTO search_entry VALUES (%s, %s, %s)", rows)
        execute(self._FILL.format(these))

    def compact(self) -> None:
        """FTS5 merges its segments as it goes."""

    def rewrite(self) -> None:
        """FTS5 deletes by writing the terms once more, with a mark."""
        execute("INSERT INTO search_index (search_index) VALUES ('delete-all')")
        execute(self._FILL.format(""))

    def matches(self, query: Query, stretch: Stretch) -> Sql:
        first, size = self._first(stretch), 2 ** (self._ANSWER_BITS + DEPTHS[0] - stretch.depth)
        expression = " OR ".join("(" + " AND ".join(f'"{term}"' for term in terms) + ")" for terms in query)
        ids = f"SELECT rowid & {2**self._ANSWER_BITS - 1} FROM search_index"
        return f"{ids} WHERE search_index MATCH %s AND rowid BETWEEN %s AND %s", [expression, first, first + size - 1]

    def condition(self, query: Query) -> Sql:
        sql = " OR ".join(" AND ".join(["instr(terms, %s)"] * len(terms)) for terms in query)
        return sql, [f" {term} " for terms in query for term in terms]

    def _first(self, stretch: Stretch) -> int:
        project = stretch.project_id % 2**self._PROJECT_BITS
        return (project << DEPTHS[0] | stretch.number << (DEPTHS[0] - stretch.depth)) << self._ANSWER_BITS


class Postgresql:
    """Each stretch that an answer lies in is one more of its terms. An array has no limit of size, as tsvector has."""

    SCHEMA = (
        "CREATE TABLE search_pending (id bigserial PRIMARY KEY, project_id bigint, answer_id bigint, batch_id bigint)",
        'CREATE TABLE search_entry (answer_id bigint PRIMARY KEY, terms text[] COLLATE "C")',
        "CREATE INDEX search_index ON search_entry USING gin (terms)",
    )

    def take_turn(self) -> None:
        execute("SELECT pg_advisory_xact_lock(hashtext('search_index'))")

    def replace(self, project_id: int, answer_ids: Collection[int], entries: Entries) -> None:
        execute(f"DELETE FROM search_entry {_where_among(answer_ids)}")
        with connection.cursor() as cursor, connection.wrap_database_errors:  # noqa: SIM117
            with cursor.copy("COPY search_entry FROM STDIN") as copy:
                for pk, (position, terms) in entries.items():
                    stretches = [self._term(Stretch(project_id, position, depth)) for depth in DEPTHS]
                    copy.write_row((pk, '{"' + '","'.join([*terms, *stretches]) + '"}'))

    def compact(self) -> None:
        """GIN keeps new entries in a list, which every search reads whole."""
        execute("SELECT gin_clean_pending_list('search_index')")

    def rewrite(self) -> None:
        """Left to autovacuum, as with every deleted row."""

    def matches(self, query: Query, stretch: Stretch) -> Sql:
        sql, parameters = self.condition([[*terms, self._term(stretch)] for terms in query])
        # The array makes the planner start here. It would otherwise read every answer, and look each one up.
        return f"SELECT unnest(ARRAY(SELECT answer_id FROM search_entry WHERE {sql}))", parameters

    def condition(self, query: Query) -> Sql:
        return " OR ".join(["terms @> %s::text[]"] * len(query)), [list(terms) for terms in query]

    def _term(self, stretch: Stretch) -> str:
        return f"_{stretch.project_id}_{stretch.depth}_{stretch.number}"


class HasTerms(Func):
    """Tests one answer, for a search that starts from something smaller than the index."""

    output_field = BooleanField()

    def __init__(self, query: Query) -> None:
        super().__init__("pk")
        self.query = query

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> Any:
        answer, _none = compiler.compile(self.source_expressions[0])
        sql, parameters = engine().condition(self.query)
        return f"(SELECT {sql} FROM search_entry WHERE answer_id = {answer})", parameters


def engine() -> Sqlite | Postgresql:
    return Sqlite() if connection.vendor == "sqlite" else Postgresql()


def _where_among(answer_ids: Collection[int]) -> str:
    return f"WHERE answer_id IN ({', '.join(map(str, answer_ids))})"
