"""Settling disputes, reading verdicts, and finding out why a judge and the people differ."""

from dataclasses import asdict

from rest_framework import serializers

from annotate.labels.criteria import find_criterion
from annotate.labels.labelling_api import Span
from annotate.labels.labels_api import LabelSerializer
from annotate.labels.marking import sent_value
from annotate.models import ConsensusLabel, Role
from annotate.web.keyset import page_of
from annotate.web.operations import RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page, part_of
from annotate.web.serializers import LARGEST_ID, OnCriterion, Reply, RequestSerializer, identifier, text, texts
from judges.models import Cause, Verdict
from judges.review import causes, settling
from judges.review.answers_api import ReferenceEditSerializer, StandingSerializer
from judges.review.cases import consensus_by_answer
from judges.review.corrections import correct_reference
from judges.review.disagreements import disagreements
from judges.runs.scopes import MAX_REPEATS
from judges.versions.exposure import reveal_causes, reveal_verdicts
from judges.versions.finding import OnHalf, OnVersion, bounds, in_order, judge_at, version_at
from judges.versions.halves import half_to_show, in_half


def _replaces(what: str) -> serializers.IntegerField:
    help_text = f"The id of the last {what} that you saw, or 0 for none. With it, you overrule nobody unawares."
    return serializers.IntegerField(required=False, min_value=0, max_value=LARGEST_ID, help_text=help_text)


class DisputeQuery(Paging, OnCriterion):
    show = serializers.ChoiceField(
        settling.WORKLISTS,
        default=settling.DISPUTES,
        help_text="`corrected`: labelled before the reference was corrected.",
    )


class NewSettlement(OnCriterion):
    answer = identifier()
    value = serializers.CharField(required=False)
    spans = Span(many=True, required=False, help_text="Marked words, in place of `value`.")
    part = text()
    note = text()
    replaces = _replaces("settlement")


class Correction(RequestSerializer):
    references = texts()
    note = text()
    replaces = _replaces("reference edit")


class VerdictSerializer(Reply):
    class Meta:
        model = Verdict
        fields = ["answer", "repeat", "status", "value", "score", "confidence", "reason", "detail"]
        fields += ["reported_model", "input_tokens", "output_tokens", "cost", "latency_ms"]


class VerdictQuery(Paging, OnVersion, OnHalf):
    answer = identifier(required=False)
    status = serializers.ChoiceField([each for each in Verdict.Status.values if each != "pending"], required=False)
    repeat = serializers.IntegerField(default=0, min_value=0, max_value=MAX_REPEATS, help_text="Reports use 0.")


class DisagreementQuery(Paging, OnVersion, OnHalf):
    criterion = text("Default: the judge's own.")
    human = text("With `verdict`, one cell of the confusion matrix.")
    verdict = text("A value, a merged class or `failed`.")


class Disagreement(serializers.Serializer):
    answer = serializers.IntegerField(source="answer_id")
    sealed = serializers.BooleanField()
    tied = serializers.BooleanField(help_text="People are tied on it.")
    gap = serializers.FloatField(allow_null=True, help_text="From a score to the label, or the share of parts.")
    parts = texts(help_text='Those that differ; "" is the whole answer.')
    standings = StandingSerializer(many=True)
    verdict = VerdictSerializer()


class CauseSerializer(Reply):
    annotator = serializers.CharField(source="rater.name")

    class Meta:
        model = Cause
        fields = ["answer", "kind", "note", "annotator", "time"]


class NewCause(RequestSerializer):
    answer = identifier()
    kind = serializers.ChoiceField(Cause.Kind.values)
    note = text()


class CauseQuery(Paging, OnHalf):
    kind = serializers.ChoiceField(Cause.Kind.values, required=False)


@operation(Role.REVIEWER, takes=DisputeQuery, gives=list_of(StandingSerializer))
def list_disputes(context: RequestContext) -> object:
    """Where people differ from each other

    It shows no verdict and no system, so you can still settle blind.
    """
    rows = settling.worklist(find_criterion(context.project, context.given["criterion"]), context.given["show"])
    found = page_of(rows, **bounds(context))
    return in_order(context, found, ConsensusLabel.objects.select_related("criterion").in_bulk(found.ids))


@operation(Role.REVIEWER, takes=NewSettlement, gives=LabelSerializer)
def settle(context: RequestContext) -> object:
    """Have the last word on an answer

    If you have been shown a verdict on it, the settlement is not `blind` and counts only after review.
    """
    given = context.given
    given["value"] = sent_value(given)
    given.pop("spans", None)
    answer = one(context.project.answers.all(), pk=given.pop("answer"))
    return settling.settle(context.user, find_criterion(context.project, given.pop("criterion")), answer, **given)


@operation(Role.REVIEWER, takes=Correction, gives=ReferenceEditSerializer)
def correct_references(context: RequestContext, answer_id: int) -> object:
    """Replace the references of an answer's question

    Its flags are resolved, the judges that used them run again, and its labels are up for review.
    """
    question = one(context.project.answers.all(), pk=answer_id).question
    return correct_reference(context.user, question, context.given.pop("references"), **context.given)


@operation(Role.REVIEWER, takes=VerdictQuery, gives=list_of(VerdictSerializer))
def list_verdicts(context: RequestContext, judge_id: int) -> object:
    """A judge's verdicts

    Afterwards you cannot settle these answers blind, and each sealed one with a label counts as a look.
    """
    version, given = version_at(context, judge_id), context.given
    verdicts = version.verdicts.exclude(status=Verdict.Status.PENDING)
    verdicts = verdicts.filter(**{name: given[name] for name in ("answer", "status", "repeat") if name in given})
    verdicts = in_half(verdicts, half_to_show(version.judge, given.get("half", "")))
    found = page(context, verdicts.only("version", "answer"), "answer_id")
    listed = Verdict.objects.filter(pk__in=[each.pk for each in found["results"]]).defer("raw").order_by("answer_id")
    return found | {"results": reveal_verdicts(context.project, context.user, listed)}


@operation(Role.REVIEWER, takes=DisagreementQuery, gives=list_of(Disagreement))
def list_disagreements(context: RequestContext, judge_id: int) -> object:
    """Where a judge differs from the people, the worst first

    It counts as seeing these verdicts, so ask for no more than you will read.
    """
    version, given = version_at(context, judge_id), context.given
    judge = version.judge
    criterion = find_criterion(context.project, given["criterion"]) if given["criterion"] else judge.criterion
    half = half_to_show(judge, given.get("half", ""))
    listed = disagreements(version, half=half, human=given["human"], verdict=given["verdict"], criterion=criterion)
    found = part_of(context, listed)
    said = Verdict.objects.filter(pk__in=[each.verdict_id for each in found["results"]]).defer("raw")
    verdicts = {verdict.answer_id: verdict for verdict in reveal_verdicts(context.project, context.user, said)}
    labels = consensus_by_answer(criterion, verdicts)
    found["results"] = [
        asdict(each) | {"verdict": verdicts[each.answer_id], "standings": labels[each.answer_id]}
        for each in found["results"]
    ]
    return found


@operation(Role.REVIEWER, takes=CauseQuery, gives=list_of(CauseSerializer))
def list_causes(context: RequestContext, judge_id: int) -> object:
    """Why a judge and the people differ, as reviewers have found

    A cause gives a verdict away, so it counts as seeing it.
    """
    judge = judge_at(context, judge_id)
    marked = in_half(judge.causes.all(), half_to_show(judge, context.given.get("half", "")))
    if "kind" in context.given:
        marked = marked.filter(kind=context.given["kind"])
    found = page(context, marked)
    listed = marked.filter(pk__in=[cause.pk for cause in found["results"]]).order_by("pk")
    return found | {"results": reveal_causes(context.project, context.user, listed)}


@operation(Role.REVIEWER, takes=NewCause, gives=CauseSerializer)
def mark_cause(context: RequestContext, judge_id: int) -> object:
    """Say why a judge and the people differ on an answer"""
    answer = one(context.project.answers.all(), pk=context.given.pop("answer"))
    return causes.mark_cause(context.user, judge_at(context, judge_id), answer, **context.given)
