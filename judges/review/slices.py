"""Slices as a filter: "KEY:VALUE" stands for the questions whose `meta` has that value."""

import json
from collections import defaultdict
from typing import Any

from django.db.models import BooleanField, Func, Value

from annotate.models import Project

SAMPLE_SIZE = 300
MOST_VALUES = 40  # a key with more is an id or a free text, not a slice


class InSlice(Func):
    """Django's own look-ups read the key "2024" as an index, and tell the number 1 from the text "1"."""

    output_field = BooleanField()

    def __init__(self, meta: str, name: str) -> None:
        super().__init__(meta, Value(name))

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        text = "CASE WHEN e.type IN ('true', 'false') THEN e.type ELSE e.value END"
        return self._exists(compiler, connection, "json_each", text)

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self._exists(compiler, connection, "jsonb_each_text", "e.value")

    def _exists(self, compiler: Any, connection: Any, entries: str, text: str) -> Any:
        template = f"EXISTS (SELECT 1 FROM {entries}(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=f") e WHERE e.key || ':' || {text} = ")


def slice_choices(project: Project) -> dict[str, list[str]]:
    """Each key's values, from a sample of the questions: their digests are in no meaningful order."""
    values = defaultdict(set)
    for meta in project.questions.order_by("digest").values_list("meta", flat=True)[:SAMPLE_SIZE]:
        for key, value in meta.items():
            if isinstance(value, str | int | float) and value != "":
                values[key].add(value if isinstance(value, str) else json.dumps(value))
    return {key: sorted(values[key]) for key in sorted(values) if len(values[key]) <= MOST_VALUES}
