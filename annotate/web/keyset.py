"""Keyset pagination and capped counts, whose cost does not grow with the project."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Q, QuerySet

PAGE_SIZE = 25
COUNT_LIMIT = 1000


class Place(NamedTuple):
    """A cursor: a row's position in the project's random order."""

    position: int
    id: int

    @property
    def text(self) -> str:
        return f"{self.position}-{self.id}"


@dataclass(frozen=True)
class Page:
    ids: list[int]
    earlier: Place | None  # pass it as `before` for the page before; None on the first page
    later: Place | None  # pass it as `after`
    is_all: bool  # there is no other page


@dataclass(frozen=True)
class Tally:
    """A count that stops at COUNT_LIMIT."""

    count: int
    more: bool = False

    def __bool__(self) -> bool:
        return self.count > 0

    def __str__(self) -> str:
        return f"{intcomma(self.count)}{'+' * self.more}"


def tally(rows: QuerySet[Any, Any]) -> Tally:
    count = rows[: COUNT_LIMIT + 1].count()
    return Tally(min(count, COUNT_LIMIT), count > COUNT_LIMIT)


def page_of(
    rows: QuerySet[Any, Any],
    key: str = "id",
    *,
    after: Place | None = None,
    before: Place | None = None,
    size: int = PAGE_SIZE,
) -> Page:
    """`rows` have a `position`. `key` names the id that is returned, and that orders rows of the same position."""
    if before:
        rows = rows.filter(Q(position__lt=before.position) | Q(**{f"{key}__lt": before.id}))
        rows = rows.filter(position__lte=before.position).order_by("-position", f"-{key}")
    else:
        rows = rows.order_by("position", key)
        if after:
            rows = rows.filter(Q(position__gt=after.position) | Q(**{f"{key}__gt": after.id}))
            rows = rows.filter(position__gte=after.position)
    found = [Place(*row) for row in rows.values_list("position", key)[: size + 1]]
    places, more = sorted(found[:size]), len(found) > size
    has_earlier, has_later = (more, True) if before else (after is not None, more)
    return Page(
        [place.id for place in places],
        places[0] if places and has_earlier else None,
        places[-1] if places and has_later else None,
        not has_earlier and not has_later,
    )
