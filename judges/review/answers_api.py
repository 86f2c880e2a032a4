"""Systems and their answers, and the queues that a manager makes of them."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _
from rest_framework import serializers

from annotate.labels.criteria import find_criterion
from annotate.labels.tag_votes import vocabulary_of
from annotate.labels.tagging import named_tags
from annotate.models import (
    Answer,
    ConsensusLabel,
    Project,
    Question,
    Queue,
    ReferenceEdit,
    Role,
    Skip,
    Submission,
    System,
)
from annotate.projects import members
from annotate.queues import planning
from annotate.queues.planning import listed_queues, set_closed
from annotate.web.operations import RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import OnCriterion, Reply, RequestSerializer, identifier, sources_of_contexts, text, texts
from judges.models import Verdict
from judges.review import browsing
from judges.versions.exposure import reveal_verdicts
from judges.versions.finding import OnHalf, bounds, find_judge, in_order
from judges.versions.halves import half_to_show
from judges.versions.tag_looks import count_tag_looks


class SystemSerializer(Reply):
    class Meta:
        model = System
        fields = ["id", "name", "model", "date", "retired"]


class SubmissionSerializer(Reply):
    system = serializers.CharField()

    class Meta:
        model = Submission
        fields = ["system", "latency_ms"]


class StandingSerializer(Reply):
    """Where people's labels stand. `value` is the blind one, `final` the one after review; a tie is empty."""

    criterion = serializers.CharField()

    class Meta:
        model = ConsensusLabel
        fields = ["answer", "criterion", "part", "value", "final", "disputed", "settled"]


class AnswerSerializer(Reply):
    question_id = serializers.CharField(source="question.key", help_text="As it was imported.")
    question = serializers.CharField(source="question.text")
    references = texts(source="question.references")
    meta = serializers.DictField(source="question.meta")
    sealed = serializers.BooleanField(source="question.sealed")
    answer = serializers.CharField(source="text")
    submissions = SubmissionSerializer(many=True)
    standings = StandingSerializer(many=True)

    class Meta:
        model = Answer
        fields = ["id", "question_id", "question", "references", "meta", "sealed", "answer", "submissions", "standings"]


class SkipSerializer(Reply):
    annotator = serializers.CharField(source="rater.name", allow_null=True)
    note = serializers.CharField(source="reason")
    criterion = serializers.CharField(source="criterion.name", allow_null=True, help_text="null: every criterion.")

    class Meta:
        model = Skip
        fields = ["annotator", "note", "time", "criterion"]


class ReferenceEditSerializer(Reply):
    annotator = serializers.CharField(source="rater.name")
    before = texts()
    after = texts()

    class Meta:
        model = ReferenceEdit
        fields = ["id", "annotator", "before", "after", "note", "time"]


class WholeAnswerSerializer(AnswerSerializer):
    history = serializers.ListField(child=serializers.DictField(), source="question.history")
    contexts = texts()
    sources = sources_of_contexts()
    statements = serializers.ListField(child=serializers.DictField(), allow_null=True)
    skips = SkipSerializer(many=True)
    reference_edits = ReferenceEditSerializer(many=True, source="question.reference_edits")

    class Meta:
        model = Answer
        fields = [*AnswerSerializer.Meta.fields, "history", "contexts", "sources", "statements"]
        fields += ["skips", "reference_edits"]


class Filters(OnCriterion, OnHalf):
    words = text(
        "Words, or their beginnings, that must all be in the question, the answer or its notes; or a question's id.",
        max_length=200,
    )
    q = text("As `words`, and also any part of the question or answer. It may read every answer.", max_length=200)
    system = text()
    slice = text("KEY:VALUE of the question's `meta`. A list matches by any of its items.")
    label = text("After review: a value, a merged class, `:any`, `:none` or `:tied`.")  # type: ignore[assignment]
    dispute = serializers.ChoiceField(["open", "settled"], required=False)
    flag = serializers.ChoiceField(["open", "resolved"], required=False)
    skipped = serializers.BooleanField(default=False, help_text="Only answers that someone skipped.")
    noted = serializers.BooleanField(default=False, help_text="Only answers on which someone wrote a note.")
    tag = text("A failure tag that anyone gave the answer.")
    judge = text("The judge that `verdict` is about.")
    verdict = text("A value, a merged class, `:high`, `:low`, `:failed` or `:none`.")


class AnswerQuery(Paging, Filters):
    pass


class QueueSerializer(Reply):
    criteria = texts()
    people = texts(help_text="Empty: everyone.")
    systems = serializers.ListField(child=serializers.IntegerField(), help_text="The ids of a comparison's systems.")

    class Meta:
        model = Queue
        fields = ["id", "kind", "name", "criteria", "people", "systems", "closed", "wanted", "done", "created"]


class NewQueue(RequestSerializer):
    name = serializers.CharField(max_length=80, help_text="Only managers see it.")
    answers = serializers.ListField(child=identifier(), required=False, max_length=planning.MAX_TARGETED_LABELS)
    search = Filters(required=False, help_text="In place of `answers`.")
    criteria = texts(default=list, help_text="Default: the search's, or the project's first.")
    people = texts(default=list, help_text="Default: everyone.")
    labels_wanted = serializers.IntegerField(default=1, min_value=1, max_value=50, help_text="Further labels.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if ("answers" in given) == ("search" in given):
            raise serializers.ValidationError(_("Give either “answers” or “search”."))
        return given


class NewComparison(OnCriterion):
    a = serializers.CharField(help_text="A system's name.")
    b = serializers.CharField(help_text="The other system's name.")


class QueueChange(RequestSerializer):
    closed = serializers.BooleanField()


@operation(Role.REVIEWER, takes=Paging, gives=list_of(SystemSerializer))
def list_systems(context: RequestContext) -> object:
    """The systems that have given answers"""
    return page(context, context.project.systems.all())


@operation(Role.REVIEWER, takes=AnswerQuery, gives=list_of(AnswerSerializer))
def list_answers(context: RequestContext) -> object:
    """Search the answers, in the project's random order

    Filtering by `verdict` counts as seeing those verdicts. With `tag`, each sealed answer counts as a look.
    """
    search = _search(context.project, context.given)
    found = search.page(**bounds(context))
    if search.tag:
        count_tag_looks(context.project, context.user, found.ids)
    if search.judge and search.verdict:
        matched = Verdict.objects.filter(version=search.judge.current_id, answer__in=found.ids, repeat=0)
        reveal_verdicts(context.project, context.user, matched.defer("raw"), [Verdict.Status.SCORED])
    return in_order(
        context, found, _with_details(Answer.objects.defer("contexts", "sources", "statements")).in_bulk(found.ids)
    )


@operation(Role.REVIEWER, gives=WholeAnswerSerializer)
def get_answer(context: RequestContext, answer_id: int) -> object:
    """One answer, without its verdicts"""
    return one(_with_details(context.project.answers.all()), pk=answer_id)


@operation(Role.MANAGER, takes=Paging, gives=list_of(QueueSerializer))
def list_queues(context: RequestContext) -> object:
    """The random, targeted and comparison queues"""
    return page(context, listed_queues(context.project))


@operation(Role.MANAGER, takes=NewQueue, gives=QueueSerializer, status=201)
def create_queue(context: RequestContext) -> object:
    """Ask for more labels on chosen answers"""
    project, given = context.project, context.given
    if "search" in given:
        search = _search(project, given.pop("search"))
        answer_ids, criterion = search.answer_ids(planning.MAX_TARGETED_LABELS + 1), search.criterion
    else:
        answer_ids, criterion = given.pop("answers"), find_criterion(project)
    given["people"] = [members.find_member(project, name).user.username for name in dict.fromkeys(given["people"])]
    given["criteria"] = list(dict.fromkeys(given["criteria"])) or [criterion.name]
    return planning.create_targeted(project, answer_ids=answer_ids, by=context.user, **given)


@operation(Role.MANAGER, takes=NewComparison, gives=QueueSerializer, status=201)
def create_comparison(context: RequestContext) -> object:
    """Have one person label both of two systems' answers to each question

    Asking again returns the same queue, open and up to date.
    """
    project, given = context.project, context.given
    first, second = (one(project.systems.all(), name=given[side]) for side in "ab")
    criterion = find_criterion(project, given["criterion"])
    return planning.create_comparison(project, first, second, criterion, by=context.user)


@operation(Role.MANAGER, takes=QueueChange, gives=QueueSerializer)
def change_queue(context: RequestContext, queue_id: int) -> object:
    """Close a queue, or open it again"""
    set_closed(context.project, queue_id, context.given["closed"])
    return one(listed_queues(context.project), pk=queue_id)


def _with_details(answers: QuerySet[Answer]) -> QuerySet[Answer]:
    return answers.prefetch_related(
        Prefetch("question", Question.objects.defer("passages")),
        Prefetch("submissions", Submission.objects.select_related("system").order_by("system")),
        Prefetch("standings", ConsensusLabel.objects.select_related("criterion").order_by("id")),
    )


def _search(project: Project, given: dict[str, Any]) -> browsing.Search:
    criterion = find_criterion(project, given["criterion"])
    judge = find_judge(project, given["judge"]) if given["judge"] else None
    _check_among("label", given, browsing.choices(criterion, browsing.LABEL_STATES))
    if judge:
        _check_among("verdict", given, browsing.choices(judge.criterion, browsing.VERDICT_STATES))
    elif given["verdict"]:
        raise serializers.ValidationError({"judge": [_("Name the judge that “verdict” is about.")]})
    if given["q"] and given["words"]:
        raise serializers.ValidationError({"words": [_("Give either “q” or “words”.")]})
    return browsing.Search(
        criterion,
        text=given["q"] or given["words"],
        anywhere=bool(given["q"]),
        system=one(project.systems.all(), name=given["system"]) if given["system"] else None,
        judge=judge,
        half=half_to_show(judge, given.get("half", "")),
        skipped=given["skipped"],
        noted=given["noted"],
        tag=given["tag"] and "".join(named_tags(vocabulary_of(project), [given["tag"]])),
        **{name: given.get(name, "") for name in ("slice", "label", "dispute", "flag", "verdict")},
    )


def _check_among(name: str, given: dict[str, Any], choices: dict[str, Any]) -> None:
    if given[name] and given[name] not in choices:
        problem = _("It must be one of: %(values)s.") % {"values": ", ".join(choices)}
        raise serializers.ValidationError({name: [problem]})
