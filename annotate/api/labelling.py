"""Blind labelling: the same queue and rules as the screen."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotate import labelling
from annotate.access import open_desk
from annotate.desk import Desk, question_of
from annotate.models import Slot
from annotate.parts import parts_of
from annotate.reservations import next_slot

LARGEST_ID = 2**63 - 1


class NextRequest(serializers.Serializer):
    criterion = serializers.CharField(default="", allow_blank=True, help_text="Keep to the queues that ask this.")
    besides = serializers.ListField(
        child=serializers.IntegerField(), default=list, max_length=20, help_text="Answers that you already have."
    )


class Asked(serializers.Serializer):
    name = serializers.CharField()
    values = serializers.ListField(child=serializers.CharField())
    parts = serializers.ListField(child=serializers.CharField(allow_blank=True), help_text='"" is the whole answer.')


class Task(serializers.Serializer):
    id = serializers.IntegerField(help_text="The answer's id.")
    question = serializers.CharField()
    history = serializers.ListField(child=serializers.DictField())
    references = serializers.ListField(child=serializers.CharField())
    answer = serializers.CharField(allow_blank=True)
    contexts = serializers.ListField(child=serializers.CharField())
    statements = serializers.ListField(child=serializers.DictField(), allow_null=True)
    criteria = Asked(many=True)
    reserved_until = serializers.DateTimeField()


class ChoiceRequest(serializers.Serializer):
    value = serializers.CharField()
    criterion = serializers.CharField(default="", allow_blank=True, help_text="Default: the project's first.")
    part = serializers.CharField(default="", allow_blank=True)


class LabelRequest(ChoiceRequest):
    answer = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    value = serializers.CharField(required=False)
    labels = ChoiceRequest(many=True, required=False, help_text="Several criteria or parts, in place of `value`.")
    note = serializers.CharField(default="", allow_blank=True)
    seconds = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=86_400)


class Stored(serializers.Serializer):
    answer = serializers.IntegerField()
    stored = serializers.IntegerField(help_text="How many labels were new. A repeated submit stores none.")


def valid(shape: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


class Next(APIView):
    @extend_schema(request=NextRequest, responses={200: Task, 204: None})
    def post(self, request: Request, slug: str) -> Response:
        """Reserves your next answer, or returns the one that you hold. 204: there is nothing for you."""
        desk = open_desk(request, slug)
        slot = next_slot(desk, **(valid(NextRequest, request.data) if request.data else {}))
        return Response(_task(desk, slot)) if slot else Response(status=204)


class Labels(APIView):
    @extend_schema(request=LabelRequest, responses={200: Stored, 201: Stored})
    def post(self, request: Request, slug: str) -> Response:
        """Stores your label, or changes it. 409: other people have given or hold all that the answer needs."""
        desk = open_desk(request, slug)
        given = valid(LabelRequest, request.data)
        chosen = [*([given] if "value" in given else []), *given.get("labels", [])]
        choices = [labelling.Choice(each["value"], each["criterion"], each["part"]) for each in chosen]
        stored = labelling.submit(desk, given["answer"], choices, note=given["note"], seconds=given["seconds"])
        return Response({"answer": given["answer"], "stored": len(stored)}, status=201 if stored else 200)


def _task(desk: Desk, slot: Slot) -> dict[str, Any]:
    answer = slot.answer
    question = question_of(answer)
    criteria = [
        {"name": criterion.name, "values": criterion.scale.values, "parts": parts_of(answer, criterion.unit)}
        for criterion in desk.asked_in(slot.queue)
    ]
    return {
        "id": answer.pk,
        "question": question.text,
        "history": question.history,
        "references": question.references,
        "answer": answer.text,
        "contexts": answer.contexts,
        "statements": answer.statements,
        "criteria": criteria,
        "reserved_until": slot.expires,
    }
