"""Reports, snapshots and the gate. They are imported when first asked for, since they load NumPy."""

from typing import TYPE_CHECKING

from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from annotate.models import Role
from annotate.web.operations import RequestContext, download, files_of, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import OnCriterion, Reply, RequestSerializer, text, texts
from judges.models import Snapshot
from kappadesk.errors import InputError

if TYPE_CHECKING:
    from kappadesk.report.values import Report

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_REPORT = {(200, "application/json"): OpenApiTypes.OBJECT, **files_of("text/html", "text/markdown", _WORKBOOK)}


class Targeted(OnCriterion):
    target = serializers.ChoiceField(
        ["this-set", "questions-like-these", "this_set", "questions_like_these"],
        default="this-set",
        help_text="What a score describes.",
    )


class Contents(Targeted):
    judges = texts(required=False, help_text="Their names. Default: all. One empty name: none.")
    slices = texts(required=False, help_text="Fields of `meta`. Default: a few.")


class InFormat(RequestSerializer):
    format = serializers.ChoiceField(["json", "html", "md", "xlsx"], default="json")


class ReportQuery(InFormat, Contents):
    all_criteria = serializers.BooleanField(default=False, help_text="One file for all. Its JSON is `{reports: []}`.")


class NewSnapshot(Contents):
    name = serializers.CharField()


class SnapshotSerializer(Reply):
    class Meta:
        model = Snapshot
        fields = ["id", "name", "created"]


class GateQuery(Targeted):
    criterion = text("Default: the judge's own, or the project's first.")
    judge = serializers.CharField(required=False)
    min_kappa = serializers.FloatField(required=False, min_value=-1, max_value=1)
    system = serializers.CharField(required=False)
    min_score = serializers.FloatField(required=False)
    not_worse_than = serializers.CharField(required=False, help_text="Another system.")
    margin = serializers.FloatField(required=False, min_value=0, help_text="How far below that one it may be.")
    against = serializers.CharField(required=False, help_text="Another system, seen side by side with it.")
    min_win_rate = serializers.FloatField(required=False, min_value=0, max_value=1, help_text="Against that one.")
    sampled_only = serializers.BooleanField(default=False, help_text="Leave systems without a sample out of the kappa.")
    answered_only = serializers.BooleanField(default=False, help_text="Leave out questions that it was never asked.")
    forecast = serializers.BooleanField(default=False, help_text="With few labels, decide on the judge's past errors.")
    sequential = serializers.BooleanField(default=False, help_text="Wider intervals, to ask after every label.")
    format = serializers.ChoiceField(["json", "md"], default="json", help_text="`md` fits a pull request.")


class Decision(serializers.Serializer):
    outcome = serializers.ChoiceField(["pass", "fail", "undecided"])
    passed = serializers.BooleanField()
    why = serializers.CharField()
    forecast = serializers.BooleanField(help_text="It rests on the judge's past, not on the system's own labels.")
    link = serializers.CharField(help_text="While it is undecided, the page that serves the labels that it asks for.")


class Gate(serializers.Serializer):
    outcome = serializers.ChoiceField(["pass", "fail", "undecided"])
    passed = serializers.BooleanField(help_text="Every check has passed.")
    checks = Decision(many=True)


@operation(Role.REVIEWER, takes=ReportQuery, also=_REPORT)
def get_report(context: RequestContext) -> HttpResponseBase:
    """The report as it stands now"""
    from judges.reports.downloads import criteria_in_use, export_reports
    from judges.reports.stored import fresh_report
    from kappadesk.report.formats import CONTENT_TYPES

    project, given = context.project, context.given
    if not given["all_criteria"]:
        return _file(context, _build(context))
    if given["criterion"] or "judges" in given:
        raise InputError(_("A report on all criteria takes no criterion and no judges."))
    slices = list(filter(None, given["slices"])) if "slices" in given else None
    reports = [fresh_report(project, name, slices=slices, target=given["target"]) for name in criteria_in_use(project)]
    name, content = export_reports(project, reports, given["format"], by=context.user)
    return download(content, name, CONTENT_TYPES[given["format"]])


@operation(Role.REVIEWER, takes=Paging, gives=list_of(SnapshotSerializer))
def list_snapshots(context: RequestContext) -> object:
    """The saved reports"""
    return page(context, context.project.snapshots.defer("report"))


@operation(Role.REVIEWER, takes=NewSnapshot, gives=SnapshotSerializer, status=201)
def save_snapshot(context: RequestContext) -> object:
    """Save the report as it stands now"""
    from judges.reports import snapshots

    return snapshots.save_snapshot(context.project, _build(context), context.given["name"], context.user)


@operation(Role.REVIEWER, takes=InFormat, also=_REPORT)
def get_snapshot(context: RequestContext, snapshot_id: int) -> HttpResponseBase:
    """A saved report"""
    from judges.reports import snapshots

    snapshot = one(context.project.snapshots.all(), pk=snapshot_id)
    return _file(context, snapshots.report_of(snapshot), snapshot=snapshot.name)


@operation(Role.MANAGER)
def delete_snapshot(context: RequestContext, snapshot_id: int) -> None:
    """Delete a saved report"""
    from judges.reports import snapshots

    snapshots.delete_snapshot(one(context.project.snapshots.all(), pk=snapshot_id), context.user)


@operation(Role.REVIEWER, takes=GateQuery, gives=Gate, also=files_of("text/markdown"))
def check_gate(context: RequestContext) -> object:
    """Pass or fail a judge or a system, for CI

    Each check decides on the 95% interval, and too little evidence does not pass. The status is 200 either way.
    """
    from judges.reports.build import run_gate
    from kappadesk.report.gate import Checks

    given = dict(context.given)
    criterion, target, format = given.pop("criterion"), given.pop("target"), given.pop("format")
    site = context.request.build_absolute_uri("/").rstrip("/")
    result = run_gate(context.project, Checks(**given), criterion, target, site)
    if format == "md":
        return download(result.to_markdown().encode(), "gate.md", "text/markdown; charset=utf-8")
    return result.to_dict()


def _build(context: RequestContext) -> "Report":
    from judges.reports.stored import fresh_report

    given = context.given
    judges, slices = (list(filter(None, given[name])) if name in given else None for name in ("judges", "slices"))
    return fresh_report(context.project, given["criterion"], judges, slices=slices, target=given["target"])


def _file(context: RequestContext, report: "Report", snapshot: str = "") -> HttpResponseBase:
    from judges.reports.downloads import export_report
    from kappadesk.report.formats import CONTENT_TYPES

    chosen = context.given["format"]
    name, content = export_report(context.project, report, chosen, by=context.user, snapshot=snapshot)
    return download(content, name, CONTENT_TYPES[chosen])
