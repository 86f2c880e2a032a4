"""Changing a system."""

from django.db import transaction
from rest_framework import serializers

from annotate.models import Role
from annotate.web.operations import RequestContext, one, operation
from annotate.web.serializers import RequestSerializer
from judges.review.answers_api import SystemSerializer
from kappadesk.site.data import systems


class SystemChange(RequestSerializer):
    name = serializers.CharField(required=False)
    date = serializers.DateField(required=False, allow_null=True, help_text="Of its release.")
    retired = serializers.BooleanField(
        required=False, help_text="It keeps its figures, and leaves the queues and judge runs."
    )


@operation(Role.REVIEWER, gives=SystemSerializer)
def get_system(context: RequestContext, system_id: int) -> object:
    """One system"""
    return one(context.project.systems.all(), pk=system_id)


@operation(Role.MANAGER, takes=SystemChange, gives=SystemSerializer)
def change_system(context: RequestContext, system_id: int) -> object:
    """Rename, date, retire or restore a system

    409: another system has that name.
    """
    system, given = one(context.project.systems.all(), pk=system_id), context.given
    with transaction.atomic():
        systems.rename(system, given.get("name", system.name), context.user)
        systems.set_date(system, given.get("date", system.date), context.user)
    if "retired" in given:
        systems.set_retired(system, given["retired"], context.user)
    return system
