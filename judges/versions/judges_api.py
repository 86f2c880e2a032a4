"""Judges and their versions."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from annotate.labels.criteria import find_criterion
from annotate.models import Role
from annotate.web.operations import ANYONE, RequestContext, operation
from annotate.web.paging import Paging, list_of, page, part_of
from annotate.web.serializers import Reply, RequestSerializer, change, identifier, text, texts
from judges.models import Judge, JudgeVersion
from judges.versions import editing
from judges.versions.endpoints import find_endpoint
from judges.versions.finding import find_version, judge_at
from judges.versions.following import changed_members, follow_members
from judges.versions.grading import KINDS


class Setting(serializers.Serializer):
    name = serializers.CharField()
    default = serializers.JSONField()
    choices = texts()
    help = serializers.CharField()


class Evaluator(serializers.Serializer):
    name = serializers.CharField()
    family = serializers.CharField()
    purpose = serializers.CharField(help_text="correct, grounded, relevant, retrieval or own")
    summary = serializers.CharField()
    gives = serializers.CharField(help_text="`value` or `score`.")
    needs = texts()
    chat_calls = serializers.IntegerField(help_text="The usual number for an answer. 0: it needs no chat model.")
    revision = serializers.IntegerField(help_text="Of its rules.")
    settings = Setting(many=True)


class JudgeSerializer(Reply):
    criterion = serializers.CharField()
    evaluator = serializers.CharField(source="current.evaluator", allow_null=True)
    version = serializers.IntegerField(source="current.number", allow_null=True, help_text="The one in use.")
    changed_members = serializers.SerializerMethodField(help_text="Members that now use another version than it reads.")

    class Meta:
        model = Judge
        fields = ["id", "name", "criterion", "evaluator", "version", "changed_members", "removed", "tuning_since"]

    def get_changed_members(self, judge: Judge) -> list[str]:
        return changed_members(judge.current) if judge.current else []


class VersionSerializer(Reply):
    parent = serializers.IntegerField(source="parent.number", allow_null=True)  # type: ignore[assignment]
    endpoint = serializers.CharField(source="endpoint.name", allow_null=True)

    class Meta:
        model = JudgeVersion
        fields = ["number", "parent", "evaluator", "endpoint", "model", "prompt", "settings"]
        fields += ["revision", "tuned", "note", "created"]


class JudgeConfig(RequestSerializer):
    endpoint = change("Its name.")
    model = change()
    prompt = change("Empty: the evaluator's own.")
    settings = serializers.DictField(required=False, help_text="As `evaluators/` lists them. A panel has `members`.")

    def validate_settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        members = settings.get("members", [])
        if not isinstance(members, list) or not all(isinstance(name, str) for name in members):
            raise serializers.ValidationError(_("“members” is a list of judges' names."))
        if not all(isinstance(value, str | int | float) for name, value in settings.items() if name != "members"):
            raise serializers.ValidationError(_("A setting is a text, a number, true or false."))
        return settings


class NewJudge(JudgeConfig):
    evaluator = serializers.ChoiceField(list(KINDS))
    name = text("Default: the evaluator's.", max_length=editing.MAX_NAME)
    criterion = text("Default: the one of the judge's name, or the project's first.")


class JudgeChange(RequestSerializer):
    version = identifier(required=False, help_text="The number of the one that reports are to use.")
    follow_members = serializers.BooleanField(required=False, help_text="Make a version over the members' in use.")
    removed = serializers.BooleanField(required=False, help_text="Out of reports. Its verdicts stay.")


@operation(ANYONE, takes=Paging, gives=list_of(Evaluator))
def list_evaluators(context: RequestContext) -> object:
    """What a judge can be made from"""
    return part_of(context, list(KINDS.values()))


@operation(Role.REVIEWER, takes=Paging, gives=list_of(JudgeSerializer))
def list_judges(context: RequestContext) -> object:
    """The project's judges"""
    return page(context, context.project.judges.select_related("criterion", "current"))


@operation(Role.MANAGER, takes=NewJudge, gives=JudgeSerializer, status=201)
def create_judge(context: RequestContext) -> object:
    """Add a judge"""
    named = context.given.pop("criterion")
    criterion = find_criterion(context.project, named) if named else None
    return editing.add_judge(context.project, criterion=criterion, **with_endpoint(context.given)).judge


@operation(Role.REVIEWER, gives=JudgeSerializer)
def get_judge(context: RequestContext, judge_id: int) -> object:
    """One judge"""
    return judge_at(context, judge_id)


@operation(Role.MANAGER, takes=JudgeChange, gives=JudgeSerializer)
def change_judge(context: RequestContext, judge_id: int) -> object:
    """Choose the version in use, or remove or restore a judge"""
    judge = judge_at(context, judge_id)
    if "version" in context.given:
        editing.use_version(find_version(judge, context.given["version"]))
    if context.given.get("follow_members") and judge.current:
        judge = follow_members(judge.current).judge
    if context.given.get("removed"):
        editing.remove_judge(judge, context.user)
    elif "removed" in context.given:
        editing.restore_judge(judge)
    return judge


def with_endpoint(given: dict[str, Any]) -> dict[str, Any]:
    if "endpoint" not in given:
        return given
    return given | {"endpoint": find_endpoint(given["endpoint"]) if given["endpoint"] else None}
