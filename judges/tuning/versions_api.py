"""A judge's versions, with their drafts and sealed tests."""

from rest_framework import serializers

from annotate.models import Role
from annotate.web.operations import RequestContext, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import Estimate, text
from judges.models import JudgeVersion
from judges.runs import forecast
from judges.tuning import workbench
from judges.tuning.sealed import tests_of
from judges.versions import configs, editing
from judges.versions.finding import OnVersion, find_version, judge_at, version_at
from judges.versions.grading import KINDS, check_runnable, why_not_runnable
from judges.versions.halves import start_tuning
from judges.versions.judges_api import JudgeConfig, VersionSerializer, with_endpoint


class Coverage(serializers.Serializer):
    answers = serializers.IntegerField()
    scored = serializers.IntegerField()
    not_applicable = serializers.IntegerField()
    failed = serializers.IntegerField()
    left = serializers.IntegerField()


class Forecast(serializers.Serializer):
    """What judging the rest would take."""

    calls = serializers.IntegerField()
    measured_on = serializers.IntegerField()
    input_tokens = serializers.IntegerField(allow_null=True)
    output_tokens = serializers.IntegerField(allow_null=True)
    cost = serializers.FloatField(allow_null=True)


class SealedTest(serializers.Serializer):
    outcome = serializers.CharField(help_text="`better`, `worse` or `not-shown`.")
    against = serializers.CharField()
    against_version = serializers.IntegerField()
    measure = serializers.CharField(help_text="`kappa` or `spearman`.")
    weighted = serializers.BooleanField(help_text="The kappa is weighted, as the scale is ordered.")
    version = Estimate()
    baseline = Estimate()
    difference = Estimate()
    random_sample = serializers.BooleanField()


class WholeVersionSerializer(VersionSerializer):
    coverage = Coverage()
    forecast = Forecast()
    obstacle = serializers.CharField(help_text="Why it cannot run. Empty: it can.")
    outdated = serializers.CharField(help_text="Why running it would make the next version. Empty: it would not.")
    sealed_looks = serializers.IntegerField(help_text="The judge's looks at the sealed half.")
    tests = SealedTest(many=True, help_text="Its sealed tests, newest first.")

    class Meta:
        model = JudgeVersion
        fields = [*VersionSerializer.Meta.fields, "examples", "fitted"]
        fields += ["coverage", "forecast", "obstacle", "outdated", "sealed_looks", "tests"]


class NewVersion(JudgeConfig, OnVersion):
    note = text()
    keep_examples = serializers.ListField(
        child=serializers.IntegerField(min_value=0), required=False, help_text="Their places, from 0. Default: all."
    )
    draft = serializers.BooleanField(
        default=False, help_text="Start tuning: it is not put in use, and only the sealed half measures it."
    )


@operation(Role.REVIEWER, takes=Paging, gives=list_of(VersionSerializer))
def list_versions(context: RequestContext, judge_id: int) -> object:
    """A judge's versions"""
    return page(context, judge_at(context, judge_id).versions.select_related("parent", "endpoint"), "number")


@operation(Role.MANAGER, takes=NewVersion, gives=VersionSerializer)
def save_version(context: RequestContext, judge_id: int) -> object:
    """Make a version from another, with some changes

    It returns the version that already has this config, if there is one.
    """
    parent = version_at(context, judge_id)
    note, draft, changes = context.given.pop("note"), context.given.pop("draft"), with_endpoint(context.given)
    if (kept := changes.pop("keep_examples", None)) is not None:
        changes["examples"] = [example for place, example in enumerate(parent.examples) if place in kept]
    if parent.evaluator not in KINDS:
        check_runnable(parent)
    if not draft:
        return editing.add_version(parent.judge, editing.revised(parent, **changes), parent=parent, note=note)
    saved = workbench.save(parent, note=note, **changes)
    start_tuning(parent.judge)
    return saved


@operation(Role.REVIEWER, gives=WholeVersionSerializer)
def get_version(context: RequestContext, judge_id: int, number: int) -> object:
    """One version, with how far it has come, what the rest would cost, and its sealed tests"""
    version = find_version(judge_at(context, judge_id), number)
    coverage = forecast.coverage_of(version)
    vars(version).update(
        coverage=coverage,
        forecast=forecast.forecast(version, coverage.left),
        obstacle=why_not_runnable(version),
        outdated=configs.why_outdated(version),
        sealed_looks=version.judge.sealed_looks.count(),
        tests=tests_of(version),
    )
    return version
