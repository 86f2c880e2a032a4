"""A project's imports in order, and what each brought, for the one that is being undone."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from datetime import datetime
from typing import Any

from annotate.data.provenance import Kind, plain
from annotate.models import Batch
from kappadesk.site.data.removal.plan import Plan, Table, Values, rows_among

Records = dict[int, list[tuple[int, Any]]]  # by row: each batch and its values, in the order of the imports


class History:
    def __init__(self, plan: Plan, undone: Batch) -> None:
        self.plan, self.undone = plan, undone.pk
        complete = plan.project.batches.filter(state=Batch.State.COMPLETE).order_by("heartbeat", "pk")
        self.batches = {batch.pk: batch for batch in complete}
        self.place = {pk: place for place, pk in enumerate(self.batches)}
        self.later = list(self.batches)[self.place[undone.pk] + 1 :]

    def time(self, batch: int) -> datetime:
        return self.batches[batch].heartbeat

    def first(self, batches: Iterable[int]) -> int | None:
        """The earliest of these that stays."""
        return min((pk for pk in batches if pk != self.undone), key=self.place.__getitem__, default=None)

    def entries(self, kind: Kind, table: Table, of: Iterable[int] | None = None) -> Iterator[tuple[int, int, Any]]:
        """Each batch, row and values, in the order of the imports."""
        for batch in self.batches if of is None else of:
            for entries in self._stored(kind, table, batch=batch):
                yield from ((batch, pk, values) for pk, values in entries)

    def records(self, kind: Kind, table: Table, ids: Container[int], of: Iterable[int] | None = None) -> Records:
        found: Records = defaultdict(list)
        for batch, pk, values in self.entries(kind, table, of) if ids else ():
            if pk in ids:
                found[pk].append((batch, values))
        return found

    def before(self, table: Table) -> dict[int, list[Values]]:
        """By row, what it held each time before an import changed it."""
        found = defaultdict(list)
        for entries in self._stored(Kind.BEFORE, table):
            for pk, values in entries:
                found[pk].append(values)
        return found

    def _stored(self, kind: Kind, table: Table, **which: Any) -> Iterator[Any]:
        rows = self.plan.project.provenance.filter(kind=kind, model=table._meta.label, **which)
        return rows.order_by("pk").values_list("entries", flat=True).iterator(20)

    def own(self, table: Table) -> set[int]:
        """The undone import's rows whose fate is still open."""
        plan, ids = self.plan, set(table._base_manager.filter(batch=self.undone).values_list("pk", flat=True))
        handed_over = {pk for pk, values in plan.changes[table].items() if "batch_id" in values}
        return ids - plan.doomed[table].keys() - plan.replaced[table] - handed_over

    def merge_again(
        self, table: Table, given: Records, fields: Iterable[str], merge: Callable[[Any, Any], Any]
    ) -> Iterator[tuple[int, Values]]:
        """The values that these rows would have without the undone import, where they differ from the stored ones.

        `merge` takes a field's value so far and the next import's. Both are None where there is none.
        """
        before, fields = self.before(table), list(fields)
        for rows in rows_among(table, [pk for pk in given if not self.plan.goes(table, pk)]):
            for row in map(plain, rows.values("pk", "batch", *fields)):
                pk, offers = row["pk"], given[row["pk"]]
                if all(batch != row["batch"] for batch, _values in offers):  # it wrote the row, and recorded nothing
                    first = row.copy()
                    for values in reversed(before.get(pk, ())):
                        first |= values
                    offers = [(row["batch"], first), *offers]
                changes = {}
                for name in fields:
                    value = with_undone = None
                    for batch, values in offers:
                        with_undone = merge(with_undone, values.get(name))
                        value = value if batch == self.undone else merge(value, values.get(name))
                    if (value or None) != (row[name] or None) == (with_undone or None):  # or a person has set it since
                        changes[name] = value or table._meta.get_field(name).get_default()  # type: ignore[union-attr]
                yield pk, changes


def fill(value: Any, given: Any) -> Any:
    """An import fills in only what is empty."""
    return given | value if value and isinstance(given, dict) else value or given


def most(value: int | None, given: int | None) -> int:
    return max(value or 0, given or 0)
