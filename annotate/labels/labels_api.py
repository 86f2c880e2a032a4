"""What people have said: their labels and flags, and the known labels that check them."""

from django.db.models import F
from rest_framework import serializers

from annotate.labels import gold, references
from annotate.labels.criteria import find_criterion
from annotate.models import Flag, Gold, Label, Role
from annotate.web.access import note_labels_seen
from annotate.web.operations import RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import OnCriterion, Reply, RequestSerializer, identifier, text, texts


class LabelSerializer(Reply):
    criterion = serializers.CharField()
    annotator = serializers.CharField(source="rater.name")
    tags = texts(allow_null=True, help_text="Failure tags, by the names that they had.")
    excluded = serializers.CharField(help_text=f"Empty, or why it does not count: {', '.join(Label.Exclusion.values)}.")

    class Meta:
        model = Label
        fields = ["id", "answer", "criterion", "part", "annotator", "value", "note"]
        fields += ["source", "blind", "seconds", "rubric_version", "time", "guidelines_version", "excluded"]
        fields += ["spans", "tags"]


class LabelQuery(Paging):
    answer = identifier(required=False)
    criterion = text("Default: all.")
    annotator = text()
    source = serializers.ChoiceField(Label.Source.values, required=False)  # type: ignore[assignment]


class FlagSerializer(Reply):
    annotator = serializers.CharField(source="rater.name")

    class Meta:
        model = Flag
        fields = ["id", "answer", "annotator", "note", "resolved", "time"]


class FlagQuery(Paging):
    resolved = serializers.BooleanField(default=None, allow_null=True)


class FlagChange(RequestSerializer):
    resolved = serializers.BooleanField()


class GoldSerializer(Reply):
    criterion = serializers.CharField()

    class Meta:
        model = Gold
        fields = ["id", "answer", "criterion", "value", "explanation", "practice"]


class NewGold(OnCriterion):
    answer = identifier()
    value = serializers.CharField()
    explanation = text()
    practice = serializers.BooleanField(default=False, help_text="It comes first, and gives feedback.")


class GoldPick(OnCriterion):
    count = serializers.IntegerField(min_value=1, max_value=gold.MOST_PICKED)
    practice = serializers.BooleanField(default=False)


class Picked(serializers.Serializer):
    picked = serializers.IntegerField()


@operation(Role.REVIEWER, takes=LabelQuery, gives=list_of(LabelSerializer))
def list_labels(context: RequestContext) -> object:
    """Every label, oldest first

    A change of mind is one more label. A settlement has the source `adjudication`. One that counts nowhere says why
    in `excluded`.
    """
    project, given = context.project, context.given
    criteria = [find_criterion(project, given["criterion"])] if given["criterion"] else list(project.criteria.all())
    # For one answer, adding 0 keeps SQLite from the criterion's index, which would have it read every label.
    on = F("criterion") + 0 if "answer" in given else F("criterion")
    labels = Label.with_excluded.alias(on=on).filter(on__in=[criterion.pk for criterion in criteria])
    if given["annotator"]:
        labels = labels.filter(rater=one(project.raters.all(), name=given["annotator"]))
    labels = labels.filter(**{name: given[name] for name in ("answer", "source") if name in given})
    found = page(context, labels.prefetch_related("criterion", "rater"))
    shown = Label.with_excluded.filter(answer__in={label.answer_id for label in found["results"]})
    note_labels_seen(project, context.user, shown.values_list("answer", "rater__name"))
    return found


@operation(Role.REVIEWER, takes=FlagQuery, gives=list_of(FlagSerializer))
def list_flags(context: RequestContext) -> object:
    """The flags on references"""
    flags, resolved = references.flags_of(context.project).select_related("rater"), context.given["resolved"]
    return page(context, flags if resolved is None else flags.filter(resolved=resolved))


@operation(Role.REVIEWER, takes=FlagChange, gives=FlagSerializer)
def change_flag(context: RequestContext, flag_id: int) -> object:
    """Resolve a flag and leave the reference as it is, or open the flag again"""
    references.set_resolved(context.user, context.project, flag_id, context.given["resolved"])
    return one(references.flags_of(context.project), pk=flag_id)


@operation(Role.MANAGER, takes=Paging, gives=list_of(GoldSerializer))
def list_gold(context: RequestContext) -> object:
    """The gold and practice answers"""
    return page(context, Gold.objects.filter(criterion__project=context.project).select_related("criterion"))


@operation(Role.MANAGER, takes=NewGold, gives=GoldSerializer)
def set_gold(context: RequestContext) -> object:
    """Give an answer a known label, or change it"""
    answer = one(context.project.answers.all(), pk=context.given.pop("answer"))
    return gold.set_gold(answer, find_criterion(context.project, context.given.pop("criterion")), **context.given)


@operation(Role.MANAGER, takes=GoldPick, gives=Picked)
def pick_gold(context: RequestContext) -> object:
    """Make known answers of some on which people agree"""
    criterion = find_criterion(context.project, context.given.pop("criterion"))
    return {"picked": gold.pick_agreed(criterion, **context.given)}


@operation(Role.MANAGER)
def remove_gold(context: RequestContext, gold_id: int) -> None:
    """Make it an ordinary answer again"""
    known = one(Gold.objects.filter(criterion__project=context.project), pk=gold_id)
    gold.remove_gold(known.answer, known.criterion)
