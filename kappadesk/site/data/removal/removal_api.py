"""Undoing, forgetting and deleting."""

from functools import partial

from rest_framework import serializers

from annotate.models import Role
from annotate.web.operations import RequestContext, one, operation
from annotate.web.serializers import RequestSerializer, text, texts
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.forget import plan_forgetting
from kappadesk.site.data.removal.systems import plan_deletion
from kappadesk.site.data.removal.undo import plan_undo


class Confirmation(RequestSerializer):
    confirm = serializers.BooleanField(default=False, help_text="Without it, the reply only says what would go.")
    discard_work = serializers.BooleanField(
        default=False, help_text="Agrees that what `work` lists goes too. Without it, any such work gives 409."
    )


class Forgetting(Confirmation):
    ids = texts(default=list, help_text="The questions' own ids.")
    where = text("Or KEY=VALUE of their meta.")


class Removal(serializers.Serializer):
    done = serializers.BooleanField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="All that goes, by kind.")
    goes = texts()
    work = texts(help_text="What was done on those rows later: by people, by runs and by other imports.")
    notes = texts()
    out_of_reach = texts(help_text="Where forgotten text may still be.")
    unfinished = serializers.CharField(help_text="What is left for the server to do. Usually empty.")


def _remove(context: RequestContext, planner: steps.Planner) -> object:
    if not context.given["confirm"]:
        return vars(steps.foresee(context.project, planner)) | {"done": False}
    done = steps.carry_out(context.project, planner, discard_work=context.given["discard_work"], by=context.user)
    return vars(done) | {"done": True}


@operation(Role.MANAGER, takes=Confirmation, gives=Removal)
def undo_import(context: RequestContext, import_id: int) -> object:
    """Undo an import, or say what that would remove

    What it replaced comes back, and what another import also brought stays.
    """
    return _remove(context, partial(plan_undo, context.project, import_id))


@operation(Role.MANAGER, takes=Forgetting, gives=Removal)
def forget_questions(context: RequestContext) -> object:
    """Remove questions and every copy of their text, or say what that would remove"""
    return _remove(context, partial(plan_forgetting, context.project, context.given["ids"], context.given["where"]))


@operation(Role.MANAGER, takes=Confirmation, gives=Removal)
def delete_system(context: RequestContext, system_id: int) -> object:
    """Delete a system and the answers that only it gave, or say what that would remove"""
    return _remove(context, partial(plan_deletion, one(context.project.systems.all(), pk=system_id)))
