"""One answer judged on request."""

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import Throttled

from annotate.models import Role
from annotate.web.operations import RequestContext, operation
from annotate.web.serializers import Estimate, texts
from judges.runs.jobs import storable_json
from judges.runs.single import BusyError, judge_case
from judges.versions.exposure import note_judged
from judges.versions.finding import OnVersion, version_at
from kappadesk.formats.cases import case_from


class AnswerToJudge(OnVersion):
    question = serializers.CharField(trim_whitespace=False)
    answer = serializers.CharField(trim_whitespace=False, allow_blank=True)
    references = texts(required=False)
    contexts = serializers.ListField(required=False, help_text="As in a native row, like `passages` and `history`.")
    passages = serializers.ListField(required=False)
    history = serializers.ListField(required=False)
    meta = serializers.DictField(required=False)
    human_score = serializers.BooleanField(default=False, help_text="Work it out, which reads all of the labels.")


class Judgement(serializers.Serializer):
    version = serializers.IntegerField()
    status = serializers.CharField(help_text="`scored`, `not_applicable` or `failed`.")
    value = serializers.CharField(help_text="Empty from a judge that gives only scores.")
    score = serializers.FloatField(allow_null=True)
    confidence = serializers.FloatField(allow_null=True)
    reason = serializers.CharField()
    detail = serializers.DictField()
    human_score = Estimate(allow_null=True, help_text="People's mean score of the answers that got this verdict.")


@operation(Role.MANAGER, takes=AnswerToJudge, gives=Judgement)
def judge_answer(context: RequestContext, judge_id: int) -> object:
    """Judge one answer now, and store nothing

    It keeps to the endpoint's limits and spending cap. The status is 429 while too many are under way.
    """
    version, case = version_at(context, judge_id), case_from(context.given, _("The request"))
    try:
        judgement = judge_case(version, case)
    except BusyError:
        raise Throttled(1, _("The judge's endpoint is busy.")) from None
    # Whatever its contexts: a judge that does not read them gives the stored answer's verdict without them.
    same = context.project.answers.filter(question__text=case.question, text=case.answer).values_list("pk", flat=True)
    note_judged(context.project, context.user, version.judge_id, list(same))
    reply = storable_json(vars(judgement)) | {"version": version.number, "human_score": None}
    if context.given["human_score"]:
        from judges.tuning.judge_files import human_score_for

        reply["human_score"] = human_score_for(version, judgement)
    return reply
