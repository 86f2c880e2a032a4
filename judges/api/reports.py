"""Reports, snapshots and the gate. They are imported when first asked for, since they load NumPy."""

from typing import TYPE_CHECKING, Any

from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from annotate.api.operations import Call, download, files_of, one, operation
from annotate.api.paging import Paging, list_of, page
from annotate.api.shapes import OnCriterion, Reply, Shape, text, texts
from annotate.models import Role
from annotate.rubric import find_criterion
from judges.api.finding import find_judge
from judges.models import Snapshot

if TYPE_CHECKING:
    from judges.report.values import Report

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_REPORT = {(200, "application/json"): OpenApiTypes.OBJECT, **files_of("text/html", "text/markdown", _WORKBOOK)}


class Targeted(OnCriterion):
    target = serializers.ChoiceField(
        ["this-set", "questions-like-these"], default="this-set", help_text="What a score describes."
    )


class Contents(Targeted):
    judges = texts(required=False, help_text="Their names. Default: all. One empty name: none.")
    slices = texts(required=False, help_text="Fields of `meta`. Default: a few.")


class InFormat(Shape):
    format = serializers.ChoiceField(["json", "html", "md", "xlsx"], default="json")


class ReportQuery(InFormat, Contents):
    pass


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

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        has = given.__contains__
        paired = has("judge") == has("min_kappa") and has("system") == (has("min_score") or has("not_worse_than"))
        if not (paired and (has("judge") or has("system"))) or has("margin") > has("not_worse_than"):
            raise serializers.ValidationError(
                _("Give “judge” with “min_kappa”, or “system” with “min_score” or “not_worse_than” and its “margin”.")
            )
        return given


class Decision(serializers.Serializer):
    passed = serializers.BooleanField()
    why = serializers.CharField()


class Gate(serializers.Serializer):
    passed = serializers.BooleanField(help_text="Every check has passed.")
    checks = Decision(many=True)


@operation(Role.REVIEWER, takes=ReportQuery, also=_REPORT)
def get_report(call: Call) -> HttpResponseBase:
    """The report as it stands now"""
    return _file(call, _build(call))


@operation(Role.REVIEWER, takes=Paging, gives=list_of(SnapshotSerializer))
def list_snapshots(call: Call) -> object:
    """The saved reports"""
    return page(call, call.project.snapshots.defer("report"))


@operation(Role.REVIEWER, takes=NewSnapshot, gives=SnapshotSerializer, status=201)
def save_snapshot(call: Call) -> object:
    """Save the report as it stands now"""
    from judges.report import snapshots

    return snapshots.save_snapshot(call.project, _build(call), call.given["name"], call.user)


@operation(Role.REVIEWER, takes=InFormat, also=_REPORT)
def get_snapshot(call: Call, snapshot_id: int) -> HttpResponseBase:
    """A saved report"""
    from judges.report import snapshots

    snapshot = one(call.project.snapshots.all(), pk=snapshot_id)
    return _file(call, snapshots.report_of(snapshot), snapshot=snapshot.name)


@operation(Role.MANAGER)
def delete_snapshot(call: Call, snapshot_id: int) -> None:
    """Delete a saved report"""
    from judges.report import snapshots

    snapshots.delete_snapshot(one(call.project.snapshots.all(), pk=snapshot_id), call.user)


@operation(Role.REVIEWER, takes=GateQuery, gives=Gate)
def check_gate(call: Call) -> object:
    """Pass or fail a judge or a system, for CI

    Each check decides on the 95% interval, and too little evidence fails. The status is 200 either way.
    """
    from judges.report.build import find_target
    from judges.report.verdicts import find_judges
    from judges.tuning import gate

    given, checks = call.given, []
    judge = find_judge(call.project, given["judge"]) if "judge" in given else None
    named = given["criterion"] or (judge.criterion.name if judge else "")
    criterion = find_criterion(call.project, named)
    deciding = gate.Gate(criterion, find_target(given["target"]))
    if judge:
        checks.append(deciding.min_kappa(find_judges(criterion, [judge.name])[0], given["min_kappa"]))
    if "min_score" in given:
        checks.append(deciding.min_score(given["system"], given["min_score"]))
    if "not_worse_than" in given:
        checks.append(deciding.not_worse(given["system"], given["not_worse_than"], given.get("margin", 0)))
    return {"passed": all(check.passed for check in checks), "checks": checks}


def _build(call: Call) -> "Report":
    from judges.report.build import build_report

    given = call.given
    judges, slices = (list(filter(None, given[name])) if name in given else None for name in ("judges", "slices"))
    return build_report(call.project, given["criterion"], judges, slices=slices, target=given["target"])


def _file(call: Call, report: "Report", snapshot: str = "") -> HttpResponseBase:
    from judges.report.formats import CONTENT_TYPES, export_report

    chosen = call.given["format"]
    name, content = export_report(call.project, report, chosen, by=call.user, snapshot=snapshot)
    return download(content, name, CONTENT_TYPES[chosen])
