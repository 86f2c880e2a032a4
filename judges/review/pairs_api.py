"""Settling pairs of answers on which people differ."""

from rest_framework import serializers

from annotate.labels.preferences_api import BlindPairSerializer, PairChoice
from annotate.models import Role
from annotate.web.operations import RequestContext, operation
from annotate.web.paging import Paging, list_of, part_of
from judges.review import pairs


class PersonsChoice(serializers.Serializer):
    annotator = serializers.CharField(source="who")
    choice = serializers.CharField(help_text="`left`, `right` or `tie`.")
    note = serializers.CharField()


class PairDispute(BlindPairSerializer):
    people = PersonsChoice(many=True)


@operation(Role.REVIEWER, takes=Paging, gives=list_of(PairDispute))
def list_pair_disputes(context: RequestContext) -> object:
    """The pairs on which people differ, and that nobody has settled"""
    cases = pairs.pair_cases(context.project, context.user)
    return part_of(context, [each for each in cases if each.opinions.disputed])


@operation(Role.REVIEWER, takes=PairChoice)
def settle_pair(context: RequestContext) -> None:
    """Settle a pair, by the token and the sides that the list of disputes gave you"""
    pairs.settle(context.project, context.user, **context.given)
