"""Answers side by side: the same queue and rules as the screen."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from annotate.labels import preferences
from annotate.labels.labelling_api import annotator_of
from annotate.models import PairQueue, Role
from annotate.queues import pairs
from annotate.web.access import note_labels_seen
from annotate.web.operations import RequestContext, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import RequestSerializer, text


class TwoSystems(RequestSerializer):
    a = serializers.CharField(help_text="A system's name. Win rates are this one's.")
    b = serializers.CharField(help_text="Another system's.")


class PairQueueChange(TwoSystems):
    closed = serializers.BooleanField(default=False)


class PairQueueSerializer(serializers.Serializer):
    a = serializers.CharField(source="a.name")
    b = serializers.CharField(source="b.name")
    closed = serializers.BooleanField()
    done = serializers.IntegerField(help_text="Pairs that have all their preferences.")
    pairs = serializers.IntegerField(help_text="Questions that the two answered differently.")


class UnnamedAnswer(serializers.Serializer):
    text = serializers.CharField()
    contexts = serializers.ListField(child=serializers.CharField())


class BlindPairSerializer(serializers.Serializer):
    token = serializers.CharField(help_text="Stands for the pair and its sides.")
    question = serializers.CharField(source="pair.question.text")
    references = serializers.ListField(child=serializers.CharField(), source="pair.question.references")
    history = serializers.ListField(child=serializers.DictField(), source="pair.question.history")
    left = UnnamedAnswer(source="pair.left")
    right = UnnamedAnswer(source="pair.right")


class PairChoice(RequestSerializer):
    token = serializers.CharField()
    choice = serializers.ChoiceField(list(preferences.CHOICES))
    note = text()


class TimedPairChoice(PairChoice):
    seconds = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=24 * 3600)


class PreferenceSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    first_answer = serializers.IntegerField(source="first_id")
    second_answer = serializers.IntegerField(source="second_id")
    first_system = serializers.CharField(source="first_system.name")
    second_system = serializers.CharField(source="second_system.name")
    annotator = serializers.CharField(source="rater.name")
    winner = serializers.CharField(help_text="`first`, `second` or `tie`. Empty for a skip.")
    note = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    blind = serializers.BooleanField()
    excluded = serializers.BooleanField(source="is_excluded")
    time = serializers.DateTimeField()


def _counted(queue: PairQueue) -> PairQueue:
    vars(queue).update(zip(("done", "pairs"), pairs.progress_of(queue), strict=True))
    return queue


@operation(Role.REVIEWER, takes=Paging, gives=list_of(PairQueueSerializer))
def list_pair_queues(context: RequestContext) -> object:
    """The side-by-side queues"""
    found: dict[str, Any] = page(context, context.project.pair_queues.select_related("a", "b"))
    return found | {"results": list(map(_counted, found["results"]))}


@operation(Role.MANAGER, takes=PairQueueChange, gives=PairQueueSerializer)
def set_pair_queue(context: RequestContext) -> object:
    """Open or close the side-by-side queue of two systems"""
    change = pairs.close_queue if context.given["closed"] else pairs.open_queue
    return _counted(change(context.project, context.given["a"], context.given["b"], context.user))


@operation(Role.ANNOTATOR, gives=BlindPairSerializer, also={204: None})
def next_pair(context: RequestContext) -> object:
    """Reserve the next pair of answers, unnamed and on random sides

    It is the same pair until you choose or skip. 204 says that there is none for you.
    """
    if (slot := pairs.next_pair(annotator_of(context))) is None:
        return Response(status=204)
    return {"token": slot.token, "pair": preferences.blind_pair(slot.first_id, slot.second_id, slot.swapped)}


@operation(Role.ANNOTATOR, takes=TimedPairChoice)
def save_preference(context: RequestContext) -> None:
    """Say which answer of a pair is better, or skip it

    The same choice again changes nothing, and another replaces it.
    """
    preferences.choose(annotator_of(context), **context.given)


@operation(Role.REVIEWER, takes=Paging, gives=list_of(PreferenceSerializer))
def list_preferences(context: RequestContext) -> object:
    """Every preference, oldest first, with those that were replaced"""
    rows = preferences.preferences_of(context.project).select_related("first_system", "second_system", "rater")
    found = page(context, rows)
    shown = [(min(each.first_id, each.second_id), each.rater.name) for each in found["results"]]
    note_labels_seen(context.project, context.user, shown)
    return found
