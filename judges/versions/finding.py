"""Finds the judge, version or page that an API request names."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from annotate.models import Project
from annotate.web.keyset import Page, Place
from annotate.web.operations import RequestContext, one
from annotate.web.paging import page_with
from annotate.web.serializers import RequestSerializer, identifier
from judges.models import Judge, JudgeVersion
from judges.versions.editing import judge_named
from judges.versions.halves import BOTH, OPEN, SEALED
from kappadesk.errors import NotFoundError


class OnVersion(RequestSerializer):
    version = identifier(required=False, help_text="Its number. Default: the one in use.")


class OnHalf(RequestSerializer):
    half = serializers.ChoiceField(
        [OPEN, SEALED, BOTH], required=False, help_text="Default: `open` for a judge that is being tuned, else `both`."
    )


def find_judge(project: Project, name: str) -> Judge:
    if judge := judge_named(project, name):
        return judge
    known = ", ".join(project.judges.values_list("name", flat=True)) or "–"
    raise NotFoundError(_("There is no judge “%(name)s”. The judges are: %(names)s.") % {"name": name, "names": known})


def find_version(judge: Judge, number: int | None) -> JudgeVersion:
    """Without a number, the one in use."""
    return one(judge.versions.all(), **({"number": number} if number is not None else {"pk": judge.current_id or 0}))


def judge_at(context: RequestContext, judge_id: int) -> Judge:
    return one(context.project.judges.all(), pk=judge_id)


def version_at(context: RequestContext, judge_id: int) -> JudgeVersion:
    """For a request that is an OnVersion."""
    return find_version(judge_at(context, judge_id), context.given.pop("version", None))


def bounds(context: RequestContext) -> dict[str, Any]:
    """For a list in the project's random order."""
    return {
        "after": Place(*context.given["after"]) if "after" in context.given else None,
        "size": context.given["limit"],
    }


def in_order(context: RequestContext, found: Page, rows: dict[int, Any]) -> dict[str, Any]:
    return page_with(context, [rows[pk] for pk in found.ids if pk in rows], found.later.text if found.later else None)
