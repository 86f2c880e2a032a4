"""Slices as a filter: "KEY:VALUE" stands for the questions whose `meta` has that value, alone or in a list."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotate.models import Project

SAMPLE_SIZE = 300
MOST_VALUES = 40  # a key with more is an id or a free text, not a slice


def slices_of(meta: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, given in meta.items():
        for value in given if isinstance(given, list) else (given,):
            if isinstance(value, str | int | float):
                yield key, value if isinstance(value, str) else json.dumps(value)


def slice_choices(project: Project) -> dict[str, list[str]]:
    """Each key's values, from a sample of the questions: their digests are in no meaningful order."""
    values = defaultdict(set)
    for meta in project.questions.order_by("digest").values_list("meta", flat=True)[:SAMPLE_SIZE]:
        for key, value in slices_of(meta):
            if value:
                values[key].add(value)
    return {key: sorted(values[key]) for key in sorted(values) if len(values[key]) <= MOST_VALUES}
