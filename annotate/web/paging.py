"""Every list is {"results", "next"}. A page starts after a key, so a late page costs no more than the first."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.utils.urls import replace_query_param

from annotate.web.operations import RequestContext
from annotate.web.serializers import LARGEST_ID, RequestSerializer

USUAL_LIMIT, MOST_LIMIT = 100, 500


class Paging(RequestSerializer):
    limit = serializers.IntegerField(default=USUAL_LIMIT, min_value=1, max_value=MOST_LIMIT)
    after = serializers.RegexField(r"^[0-9]{1,19}(-[0-9]{1,19})?$", required=False, help_text="As `next` has it.")

    def validate_after(self, cursor: str) -> tuple[int, int]:
        first, _dash, second = cursor.partition("-")
        return min(int(first), LARGEST_ID), min(int(second or 0), LARGEST_ID)


@cache
def list_of(shape: type[serializers.Serializer]) -> type[serializers.Serializer]:
    following = serializers.CharField(allow_null=True, help_text="The address of the next page; null on the last.")
    name = f"{shape.__name__.removesuffix('Serializer')}List"
    return type(name, (serializers.Serializer,), {"results": shape(many=True), "next": following})


def page(
    context: RequestContext, rows: QuerySet[Any], key: str = "pk", *, newest_first: bool = False
) -> dict[str, Any]:
    """`key` is a whole number that no two of the rows share."""
    limit = context.given["limit"]
    if "after" in context.given:
        rows = rows.filter(**{f"{key}__{'lt' if newest_first else 'gt'}": context.given["after"][0]})
    found = list(rows.order_by(f"-{key}" if newest_first else key)[: limit + 1])
    return page_with(context, found[:limit], getattr(found[limit - 1], key) if len(found) > limit else None)


def part_of(context: RequestContext, rows: Sequence[Any]) -> dict[str, Any]:
    """For a list that is worked out as a whole."""
    start = context.given.get("after", (0, 0))[0]
    end = start + context.given["limit"]
    return page_with(context, rows[start:end], end if end < len(rows) else None)


def page_with(context: RequestContext, results: Sequence[Any], after: object) -> dict[str, Any]:
    following = (
        None if after is None else replace_query_param(context.request.build_absolute_uri(), "after", str(after))
    )
    return {"results": results, "next": following}
