"""Projects, their settings and their rubrics."""

from typing import get_args

from rest_framework import serializers

from annotate.models import Criterion, Project, Role
from annotate.projects import lifecycle, rubric
from annotate.projects.lifecycle import CHOICES, LIMITS, TEXTS
from annotate.web.access import projects_of
from annotate.web.operations import ANYONE, RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page, page_with
from annotate.web.serializers import Reply, RequestSerializer, change, limited
from kappadesk.report.periods import PERIODS
from kappadesk.rubrics.files import parse_rubric
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import GRADE, Unit


class ProjectSerializer(Reply):
    slug = serializers.CharField(help_text="Letters of any script, digits, - and _.")
    role = serializers.ChoiceField(Role.values, help_text="Yours.")

    class Meta:
        model = Project
        fields = ["slug", *TEXTS, "role", "question_count", "answer_count", "created", "guidelines_version"]


class SettingsSerializer(Reply):
    class Meta:
        model = Project
        fields = [*TEXTS, *LIMITS, *CHOICES]


class Option(RequestSerializer):
    value = serializers.CharField(max_length=200)
    score = serializers.FloatField(
        allow_null=True, required=False, help_text="Null leaves it out of scores. A kind of mark needs none."
    )
    description = change()
    merges_into = change("The coarser class that judges may speak in.", max_length=200)


class CriterionSerializer(Reply):
    options = Option(many=True)

    class Meta:
        model = Criterion
        fields = ["id", "name", "unit", "question", "options", "version", "retired"]


class NewCriterion(RequestSerializer):
    """A preset, or a name and options."""

    preset = serializers.ChoiceField(list(PRESETS), required=False)
    name = serializers.CharField(required=False, max_length=200)
    unit = serializers.ChoiceField(get_args(Unit), required=False)
    question = change()
    options = Option(many=True, required=False)


class Rubric(RequestSerializer):
    criteria = NewCriterion(many=True)


class CriterionChange(RequestSerializer):
    retired = serializers.BooleanField()


class SettingsChange(RequestSerializer):
    name = serializers.CharField(required=False, max_length=200)
    description = change()
    guidelines = change("Markdown, shown beside every answer.")
    labels_wanted = limited(LIMITS["labels_wanted"], whole=True)
    overlap_share = limited(LIMITS["overlap_share"])
    reservation_minutes = limited(LIMITS["reservation_minutes"], whole=True)
    gold_share = limited(LIMITS["gold_share"])
    good_kappa = limited(LIMITS["good_kappa"])
    poor_kappa = limited(LIMITS["poor_kappa"])
    target_margin = limited(LIMITS["target_margin"])
    alt_test_epsilon = limited(LIMITS["alt_test_epsilon"])
    period = serializers.ChoiceField(PERIODS, required=False, help_text="What traffic is divided into.")


class NewProject(SettingsChange):
    name = serializers.CharField(max_length=80, help_text="The slug is made from it.")
    criteria = NewCriterion(many=True, required=False, help_text="Default: the preset `grade`.")


class Confirmation(RequestSerializer):
    confirm = serializers.CharField(help_text="The project's name or slug.")


@operation(ANYONE, takes=Paging, gives=list_of(ProjectSerializer))
def list_projects(context: RequestContext) -> object:
    """Your projects"""
    return page(context, projects_of(context.user))


@operation(ANYONE, takes=NewProject, gives=ProjectSerializer, status=201)
def create_project(context: RequestContext) -> object:
    """Make a project, which you then manage

    Only the administrator and those who manage a project may.
    """
    lifecycle.require_project_creator(context.user)
    scales = [GRADE] if context.given.pop("criteria", None) is None else parse_rubric(context.request.data)
    project = lifecycle.create_project(owner=context.user, scales=scales, **context.given)
    return projects_of(context.user).get(pk=project.pk)


@operation(Role.ANNOTATOR, gives=ProjectSerializer)
def get_project(context: RequestContext) -> object:
    """A project, with its guidelines"""
    return context.project


@operation(Role.MANAGER, takes=Confirmation)
def delete_project(context: RequestContext) -> None:
    """Delete a project and all that is in it"""
    lifecycle.delete_project(context.project, context.given["confirm"], context.user)


@operation(Role.MANAGER, gives=SettingsSerializer)
def get_settings(context: RequestContext) -> object:
    """A project's settings"""
    return context.project


@operation(Role.MANAGER, takes=SettingsChange, gives=SettingsSerializer)
def change_settings(context: RequestContext) -> object:
    """Change some of a project's settings"""
    lifecycle.change_project(context.project, by=context.user, **context.given)
    return context.project


@operation(Role.ANNOTATOR, takes=Paging, gives=list_of(CriterionSerializer))
def list_criteria(context: RequestContext) -> object:
    """The rubric"""
    return page(context, context.project.criteria.all())


@operation(Role.MANAGER, takes=Rubric, gives=list_of(CriterionSerializer))
def save_criteria(context: RequestContext) -> object:
    """Add criteria, or edit those of the same name

    The body is a rubric file. 409: the edit would change the meaning of stored labels.
    """
    scales = parse_rubric(context.request.data)  # as sent, so that 1 stays 1
    saved = rubric.change_rubric(context.project, scales, by=context.user)
    return page_with(context, saved, None)


@operation(Role.MANAGER, takes=CriterionChange, gives=CriterionSerializer)
def change_criterion(context: RequestContext, criterion_id: int) -> object:
    """Retire a criterion, or ask it again"""
    criterion = one(context.project.criteria.all(), pk=criterion_id)
    rubric.set_retired(criterion, context.given["retired"], by=context.user)
    return criterion
