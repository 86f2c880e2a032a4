"""Blind labelling: the same queue and rules as the screen."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from annotate.db.write_lock import write_lock
from annotate.labels import labelling
from annotate.labels.criteria import find_criterion
from annotate.labels.gold import practice_feedback
from annotate.labels.marking import sent_value
from annotate.labels.parts import parts_of
from annotate.models import Label, Role, Slot
from annotate.queues.annotator import AnnotatorContext, question_of
from annotate.queues.progress import progress_of
from annotate.queues.reservations import next_slot, release_all
from annotate.web.access import rater_for
from annotate.web.operations import RequestContext, operation
from annotate.web.serializers import RequestSerializer, identifier, sources_of_contexts, text, texts


class Next(serializers.Serializer):
    criterion = text("Keep to the queues that ask this.")
    besides = serializers.ListField(
        child=identifier(), default=list, max_length=20, help_text="Answers that you already have."
    )


class Asked(serializers.Serializer):
    name = serializers.CharField()
    values = texts()
    parts = texts(help_text='"" is the whole answer.')
    kinds = texts(required=False, help_text="Only on a criterion of marked words, whose label is its `spans`.")


class Task(serializers.Serializer):
    id = serializers.IntegerField(help_text="The answer's id.")
    question = serializers.CharField()
    history = serializers.ListField(child=serializers.DictField())
    references = texts()
    answer = serializers.CharField(allow_blank=True)
    contexts = texts()
    sources = sources_of_contexts()
    statements = serializers.ListField(child=serializers.DictField(), allow_null=True)
    criteria = Asked(many=True)
    reserved_until = serializers.DateTimeField()
    guidelines_version = serializers.IntegerField(help_text="The current one. The project has its text.")


class Span(serializers.Serializer):
    start = serializers.IntegerField(help_text="In code points of the answer, from 0.")
    end = serializers.IntegerField(help_text="The first that is not marked.")
    value = text("The kind of mark. Default: the criterion's first.")


class Choice(serializers.Serializer):
    value = serializers.CharField(required=False)
    spans = Span(many=True, required=False, help_text="Marked words, in place of `value`. Empty: nothing to mark.")
    criterion = text("Default: the project's first.")
    part = text()


class NewLabel(Choice):
    answer = identifier()
    labels = Choice(many=True, required=False, help_text="Several criteria or parts, in place of `value`.")
    note = text()
    tags = texts(required=False, max_length=200, help_text="Failure tags. A new name makes a tag.")
    seconds = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=86_400)
    guidelines_version = serializers.IntegerField(
        default=None, allow_null=True, help_text="The one that you followed. Without it, that may stay unknown."
    )


class Feedback(serializers.Serializer):
    criterion = serializers.CharField()
    given = serializers.CharField()
    expected = serializers.CharField()
    explanation = serializers.CharField()


class Stored(serializers.Serializer):
    answer = serializers.IntegerField()
    stored = serializers.IntegerField(help_text="How many labels were new. A repeated submit stores none.")
    feedback = Feedback(many=True, required=False, help_text="Only after a practice answer.")


class Remark(RequestSerializer):
    answer = identifier()
    note = text()


class NewSkip(Remark):
    criterion = text("Skip it in the pass that asks this. Default: where you hold it.")


class Progress(serializers.Serializer):
    own = serializers.IntegerField(help_text="The answers that you have labelled.")
    done = serializers.IntegerField(help_text="The team's labels, in the queues that are open to you.")
    wanted = serializers.IntegerField()


@operation(Role.ANNOTATOR, takes=Next, gives=Task, also={204: None})
@write_lock()
def next_answer(context: RequestContext) -> Response:
    """Reserve your next answer

    It returns the one that you hold, if you hold one. 204: there is nothing for you.
    """
    annotator = annotator_of(context)
    slot = next_slot(annotator, **context.given)
    return Response(_task(annotator, slot)) if slot else Response(status=204)


@operation(Role.ANNOTATOR, takes=NewLabel, gives=Stored, status=201, also={200: Stored})
@write_lock()
def save_label(context: RequestContext) -> Response:
    """Store your label, or change it

    409: other people have given or hold all that the answer needs.
    """
    annotator, given = annotator_of(context), context.given
    chosen = [*([given] if given.keys() & {"value", "spans"} else []), *given.get("labels", [])]
    choices = [labelling.Choice(sent_value(each), each["criterion"], each["part"]) for each in chosen]
    details = {name: given[name] for name in ("note", "seconds", "guidelines_version")}
    stored = labelling.submit(annotator, given["answer"], choices, tags=given.get("tags"), **details)
    reply = {"answer": given["answer"], "stored": len(stored)}
    if any(label.source == Label.Source.PRACTICE for label in stored):
        reply["feedback"] = Feedback(practice_feedback(annotator, given["answer"]), many=True).data
    return Response(reply, status=201 if stored else 200)


@operation(Role.ANNOTATOR, takes=NewSkip)
def skip_answer(context: RequestContext) -> None:
    """Skip an answer, which then goes to someone else

    Skipping it again changes the note. Labelling it takes the skip back.
    """
    annotator, given = annotator_of(context), context.given
    named = [find_criterion(context.project, given["criterion"]).name] if given["criterion"] else []
    labelling.skip(annotator, given["answer"], given["note"], criteria=named)


@operation(Role.ANNOTATOR, takes=Remark)
def flag_reference(context: RequestContext) -> None:
    """Say that the reference of an answer's question is wrong"""
    labelling.flag_reference(annotator_of(context), context.given["answer"], context.given["note"])


@operation(Role.ANNOTATOR, gives=Progress)
def get_progress(context: RequestContext) -> object:
    """How far you and the team have come"""
    return progress_of(annotator_of(context))


@operation(Role.ANNOTATOR)
def release_reservations(context: RequestContext) -> None:
    """Give back the answers that you hold"""
    release_all(annotator_of(context))


def annotator_of(context: RequestContext) -> AnnotatorContext:
    return AnnotatorContext(context.project, rater_for(context.project, context.user))


def _task(annotator: AnnotatorContext, slot: Slot) -> dict[str, Any]:
    answer = slot.answer
    question = question_of(answer)
    criteria = [
        {"name": criterion.name, "values": criterion.scale.values, "parts": parts_of(answer, criterion.unit)}
        | ({"kinds": [kind.value for kind in criterion.scale.options]} if criterion.unit == "span" else {})
        for criterion in annotator.asked_in(slot.queue)
    ]
    return {
        "id": answer.pk,
        "question": question.text,
        "history": question.history,
        "references": question.references,
        "answer": answer.text,
        "contexts": answer.contexts,
        "sources": answer.sources,
        "statements": answer.statements,
        "criteria": criteria,
        "reserved_until": slot.expires,
        "guidelines_version": annotator.project.guidelines_version,
    }
