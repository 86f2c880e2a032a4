"""Excluding and restoring labels, and the versions of the guidelines."""

from rest_framework import serializers

from annotate.labels.guidelines import versions_of
from annotate.models import Role
from annotate.projects import exclusions
from annotate.web.operations import RequestContext, operation
from annotate.web.paging import Paging, list_of, part_of
from annotate.web.serializers import RequestSerializer


class Selection(serializers.Serializer):
    annotator = serializers.CharField(required=False, help_text="This person's labels, also those still to come.")
    before = serializers.DateTimeField(required=False, help_text="Labels given before this time.")
    before_guidelines = serializers.IntegerField(
        required=False, min_value=1, max_value=2**31 - 1, help_text="Labels made before this version of the guidelines."
    )


class Exclusion(Selection):
    labels = serializers.IntegerField()


class ExclusionChange(RequestSerializer, Selection):
    restore = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would change.")


class ExclusionEffect(serializers.Serializer):
    labels = serializers.IntegerField(help_text="That stop counting, or count again.")
    answers = serializers.IntegerField(help_text="That those are on.")
    retired_answers = serializers.IntegerField(help_text="Those of them that only retired systems gave.")
    returning = serializers.IntegerField(help_text="Those of them that an exclusion sends back to a queue.")
    preferences = serializers.IntegerField(help_text="Side-by-side preferences that stop counting, or count again.")


class GuidelinesVersion(serializers.Serializer):
    version = serializers.IntegerField()
    text = serializers.CharField(allow_blank=True)
    since = serializers.DateTimeField(allow_null=True)
    labels = serializers.IntegerField(help_text="That are known to have been made under it.")


@operation(Role.MANAGER, takes=Paging, gives=list_of(Exclusion))
def list_exclusions(context: RequestContext) -> object:
    """Which labels are excluded"""
    return part_of(context, [each.fields | {"labels": n} for each, n in exclusions.in_force(context.project)])


@operation(Role.MANAGER, takes=ExclusionChange, gives=ExclusionEffect)
def exclude_labels(context: RequestContext) -> object:
    """Exclude labels, or restore them

    Give one of `annotator`, `before` and `before_guidelines`. The labels are kept, and their answers are asked again.
    """
    restore, dry_run = context.given.pop("restore"), context.given.pop("dry_run")
    selection = exclusions.select(context.project, **context.given)
    if dry_run:
        return exclusions.effect_of(selection, restore=restore)
    return exclusions.exclude(selection, restore=restore, by=context.user)


@operation(Role.MANAGER, takes=Paging, gives=list_of(GuidelinesVersion))
def list_guidelines(context: RequestContext) -> object:
    """Every version of the guidelines, newest first"""
    return part_of(context, versions_of(context.project))
