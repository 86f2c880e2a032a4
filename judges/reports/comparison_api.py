"""Whether one system is worse than another, and putting the labels that are needed first."""

from dataclasses import asdict

from django.utils.translation import gettext as _
from rest_framework import serializers

from annotate.labels.criteria import find_criterion
from annotate.models import Role
from annotate.queues import planning
from annotate.web.access import note_grades_seen
from annotate.web.operations import RequestContext, operation
from annotate.web.serializers import OnCriterion, text
from judges.reports.comparing import Asked, wanted_answers
from judges.review.answers_api import QueueSerializer
from kappadesk.errors import InputError


class ComparisonQuery(OnCriterion):
    system = text("Default: the latest.")
    than = text("Default: the one before it.")
    margin = serializers.FloatField(required=False, help_text="A loss that you accept. Default: twice `target_margin`.")


class ComparisonState(serializers.Serializer):
    system = serializers.CharField()
    than = serializers.CharField()
    margin = serializers.FloatField()
    finding = serializers.ChoiceField(["worse", "slightly_worse", "not_worse", "better", "cannot_tell", "undecided"])
    stop = serializers.BooleanField(help_text="No more labels are needed.")
    difference = serializers.JSONField(help_text="An estimate, with an interval that allows for repeated looks.")
    questions = serializers.IntegerField(help_text="Those that both answered.")
    more = serializers.IntegerField(allow_null=True, help_text="About how many more labelled questions would tell.")
    rests_on_gaps = serializers.BooleanField(help_text="Skipped or unanswered questions keep it from deciding.")
    history = serializers.JSONField(help_text="`labelled` and `difference`, as the sample grew.")
    changes = serializers.JSONField(allow_null=True, help_text="As in the report.")
    sizes = serializers.JSONField(help_text="Where they answered different questions: the `sizes` to label first.")
    queue = QueueSerializer(allow_null=True)


class NextLabels(OnCriterion):
    sizes = serializers.DictField(
        child=serializers.IntegerField(min_value=0),
        default=dict,
        help_text="By system, the number of questions that its sample should reach.",
    )
    answers = serializers.IntegerField(
        min_value=0, max_value=10**9, default=0, help_text="Or this many, of any system."
    )


@operation(Role.REVIEWER, takes=ComparisonQuery, gives=ComparisonState)
def get_comparison(context: RequestContext) -> object:
    """Is one system worse than another?

    It may be asked after every label.
    """
    return _state(context, Asked.of(context.project, **context.given))


@operation(Role.MANAGER, takes=ComparisonQuery, gives=ComparisonState)
def start_comparison(context: RequestContext) -> object:
    """The same, and put the answers that settle it first for everyone"""
    asked = Asked.of(context.project, **context.given)
    asked.open_queue(context.user)
    return _state(context, asked)


@operation(Role.MANAGER, takes=NextLabels, gives=QueueSerializer)
def label_first(context: RequestContext) -> object:
    """Serve the next answers of the random sample before any other queue's"""
    criterion = find_criterion(context.project, context.given["criterion"])
    if not (wanted := wanted_answers(criterion, context.given["sizes"], context.given["answers"])):
        raise InputError(_("Those labels have all been given."))
    return planning.put_first(criterion, wanted, by=context.user)


def _state(context: RequestContext, asked: Asked) -> object:
    found = asked.answer()
    if found.changes and found.changes.worse + found.changes.better:
        note_grades_seen(context.project, context.user)
    return asdict(found) | {"queue": asked.queue()}
