"""Runs of a function that stays in its owner's process. The server is sent its name and results, and never code."""

import re
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from rest_framework import serializers

from annotate.labels.criteria import find_criterion
from annotate.models import Role
from annotate.projects.projects_api import CriterionSerializer
from annotate.web.operations import RequestContext, one, operation
from annotate.web.serializers import RequestSerializer, limited, text
from judges.models import Run
from judges.runs import control, remote
from judges.runs.collecting import SystemConfig, start_collection
from judges.runs.leases import Lease
from judges.runs.runs_api import RunSerializer
from judges.versions import editing
from judges.versions.endpoints import LIMITS
from kappadesk.errors import ConflictError
from kappadesk.functions.exchange import MOST_TASKS
from kappadesk.functions.roles import JUDGE_ARGUMENTS, PYTHON

_MOST_HELD = 5000


class Function(RequestSerializer):
    function = serializers.CharField(max_length=500, help_text="Its name, for people to read.")
    fingerprint = serializers.CharField(max_length=100, help_text="Any text that changes whenever its code does.")
    concurrency = limited(LIMITS["concurrency"], whole=True, help_text="The calls that you will make at once.")


class JudgeFunction(Function):
    name = serializers.CharField(max_length=editing.MAX_NAME, help_text="The judge's.")
    criterion = text("Default: the one of the judge's name, or the project's first.")
    arguments = serializers.CharField(max_length=200, help_text="Those that it reads, as in `question, answer`.")
    scale = text("Its own worst and best number, as in `1:5`. Results are sent from 0 to 1.", max_length=100)
    scope = serializers.ChoiceField(["all", "labelled"], default="all")

    def validate_arguments(self, listed: str) -> str:
        named = {each.strip() for each in listed.split(",")}
        if not named <= set(JUDGE_ARGUMENTS):
            raise serializers.ValidationError(_("Choose from: %(names)s.") % {"names": ", ".join(JUDGE_ARGUMENTS)})
        return ", ".join(each for each in JUDGE_ARGUMENTS if each in named)


class SystemFunction(Function):
    system = serializers.CharField(max_length=100, help_text="The name that its answers are kept under.")


class JudgeRunSerializer(RunSerializer):
    criterion = CriterionSerializer(source="version.judge.criterion")

    class Meta:
        model = Run
        fields = [*RunSerializer.Meta.fields, "criterion"]


class LeaseField(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        if found := re.fullmatch(r"([0-9]{1,18})-([0-9a-f]{1,64})", super().to_internal_value(data)):
            return Lease(int(found[1]), found[2])
        raise serializers.ValidationError(_("Give it as its task has it."))

    def to_representation(self, value: Any) -> str:
        return f"{value.row}-{value.holder}"


class TaskResult(RequestSerializer):
    lease = LeaseField()
    returned = serializers.JSONField(required=False, allow_null=True, help_text="As a function may return it.")
    failure = serializers.CharField(required=False, help_text="In its place: why the call failed.")
    latency_ms = serializers.FloatField(required=False, min_value=0, max_value=1e9)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if ("returned" in given) == ("failure" in given):
            raise serializers.ValidationError(_("Give either “returned” or “failure”."))
        return given


class Exchange(RequestSerializer):
    results = serializers.ListField(child=TaskResult(), default=list, max_length=MOST_TASKS)
    keep = serializers.ListField(child=LeaseField(), default=list, max_length=_MOST_HELD, help_text="To be renewed.")
    take = serializers.IntegerField(default=0, min_value=0, max_value=MOST_TASKS, help_text="How many more tasks.")
    arguments = serializers.ListField(
        child=serializers.ChoiceField(JUDGE_ARGUMENTS), default=list(JUDGE_ARGUMENTS), help_text="For each task."
    )


class FunctionTask(serializers.Serializer):
    lease = LeaseField()
    arguments = serializers.DictField()


class Work(serializers.Serializer):
    run = RunSerializer()
    tasks = FunctionTask(many=True)


@operation(Role.MANAGER, takes=JudgeFunction, gives=JudgeRunSerializer, status=201)
def judge_by_function(context: RequestContext) -> object:
    """Start a run of your own function as a judge, or carry on its open one

    Another fingerprint makes the judge's next version. Do the work through the run's `work/`.
    """
    given, project = context.given, context.project
    if not project.answers.exists():
        raise ConflictError(_("The project has no answers yet. Import or collect some first."))
    criterion = find_criterion(project, given["criterion"]) if given["criterion"] else None
    settings = {name: given[name] for name in ("function", "fingerprint", "arguments", "scale")}
    with transaction.atomic():
        in_use = getattr(editing.judge_named(project, given["name"]), "current", None)
        version = editing.save_judge(project, PYTHON, name=given["name"], criterion=criterion, settings=settings)
        run = control.start_run(version, scope=given["scope"], concurrency=given.get("concurrency"), borrows_key=True)
        control.note_replaced(run, in_use)
    return run


@operation(Role.MANAGER, takes=SystemFunction, gives=RunSerializer, status=201)
def answer_by_function(context: RequestContext) -> object:
    """Start a run of your own function as a system, or carry on its open one

    Do the work through the run's `work/`.
    """
    given = context.given
    config = SystemConfig(function=given["function"], fingerprint=given["fingerprint"])
    limits = {"concurrency": given.get("concurrency"), "borrows_key": True}
    return start_collection(context.project, given["system"], None, config, **limits)


@operation(Role.MANAGER, takes=Exchange, gives=Work)
def work_on_run(context: RequestContext, run_id: int) -> object:
    """Give a function's results, renew leases, and take more tasks

    Call it until the run is no longer `running`. A lease that is not renewed for 6 seconds goes to the next taker.
    A result that comes twice is stored once, and one that does not fit the rubric is stored as a failure.
    """
    given = context.given
    results = {each.pop("lease"): remote.Result(**each) for each in given["results"]}
    run, items = remote.exchange(one(context.project.runs.all(), pk=run_id), results, given["keep"], given["take"])
    tasks = [{"lease": item.lease, "arguments": _only(item.notes["arguments"], given["arguments"])} for item in items]
    return {"run": run, "tasks": tasks}


def _only(arguments: dict[str, Any], wanted: list[str]) -> dict[str, Any]:
    return {name: arguments[name] for name in wanted if name in arguments}
