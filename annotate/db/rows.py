"""Lets one query serve in the place of one for each system or judge."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from kappadesk.pacing import give_way


def by_first_column(rows: Iterable[tuple[Any, ...]]) -> defaultdict[int, list[Any]]:
    """The other columns of the rows, by the id in their first."""
    groups = defaultdict(list)
    for row in rows:
        give_way()
        groups[row[0]].append(row[1:])
    return groups
