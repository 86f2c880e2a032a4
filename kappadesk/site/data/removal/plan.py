"""What a removal would change, worked out without writing anything."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from django.db import models
from django.db.models import QuerySet

from annotate.data.writing import among, in_pages
from annotate.models import Answer, BatchedModel, Project, Question, Submission

Table = type[models.Model]
Values = dict[str, Any]  # by column
CONTENT: tuple[Table, ...] = (Question, Answer, Submission)
_IDS_PER_QUERY = 5000


class Plan:
    def __init__(self, project: Project, title: str, action: str, **detail: Any) -> None:
        """`action` and `detail` go to the audit log."""
        self.project, self.title, self.action, self.detail = project, title, action, detail
        self.own_batch: int | None = None  # of an undo: rows of other imports are then later work too
        self.notes: list[str] = []  # what else it changes
        self.out_of_reach: list[str] = []  # where forgotten text may still be
        self.doomed: dict[Table, dict[int, int | None]] = defaultdict(dict)  # each id, with its batch
        self.cascaded: dict[Table, set[int]] = defaultdict(set)  # the doomed that go with a row of CONTENT
        self.replaced: dict[Table, set[int]] = defaultdict(set)  # these go too, but what they say is kept elsewhere
        self.changes: dict[Table, dict[int, Values]] = defaultdict(dict)
        self.added: dict[Table, list[Values]] = defaultdict(list)
        self.first_changes: dict[Table, dict[int, Values]] = defaultdict(dict)  # these save a row from a deletion
        self.last_changes: list[tuple[Table, int, Values]] = []  # made together and in order, after the others
        self.relabelled: set[int] = set()  # answers that stay, and whose consensus labels must be worked out again
        self.purge = False  # also wipe deleted text from the database's files

    def remove(self, table: Table, ids: Iterable[int]) -> None:
        """With all that hangs on these rows."""
        self._remove(table, "pk", [pk for pk in ids if pk not in self.doomed[table]], cascaded=False)

    def _remove(self, table: Table, field: str, ids: list[int], *, cascaded: bool) -> None:
        batch = "batch" if issubclass(table, BatchedModel) else models.Value(None, models.IntegerField())
        known = self.doomed[table]
        found = {pk: of for rows in rows_among(table, ids, field) for pk, of in rows.values_list("pk", batch)}
        new = [pk for pk in found if pk not in known]
        known.update(found)
        if cascaded:
            self.cascaded[table].update(found)
        for pointer in pointers_to(table, models.CASCADE) if new else ():
            self._remove(pointer.model, pointer.name, new, cascaded=table in CONTENT)

    def change(self, table: Table, pk: int, **values: Any) -> None:
        if values:
            self.changes[table].setdefault(pk, {}).update(values)

    def goes(self, table: Table, pk: int) -> bool:
        return pk in self.doomed[table] or pk in self.replaced[table]

    def afterwards(self, table: Table, field: str, ids: Iterable[int], *columns: str) -> Iterator[Values]:
        """The rows whose column `field` is among `ids`, as they will be. A row that is yet to be added has no id."""
        wanted, changes = set(ids), self.changes[table]
        for rows in rows_among(table, wanted, field):
            for row in rows.values("id", *columns):
                if not self.goes(table, row["id"]):
                    yield row | changes.get(row["id"], {})
        yield from (row for row in self.added[table] if row.get(field) in wanted)


def rows_among(table: Table, ids: Iterable[int], field: str = "pk") -> Iterator[QuerySet[Any]]:
    for page in in_pages(sorted(ids), _IDS_PER_QUERY):
        yield table._base_manager.filter(**{f"{field}__in": among(page)}).order_by()


@cache
def pointers_to(table: Table, on_delete: Any) -> list[Any]:
    """The foreign keys that point to the table."""
    return [
        relation.field
        for relation in table._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is on_delete
    ]
