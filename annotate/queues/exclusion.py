"""Which labels are excluded, and how their answers return to the queues.

The rules are fields of the project and its raters. `update` writes their outcome on each label, where `Label.objects`
and `labels_sql` read it, so nothing else needs to know the rules.
"""

from typing import Any

from django.db import transaction
from django.db.models import Case, Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Subquery, Value, When
from django.utils import timezone

from annotate.models import Criterion, Cursor, Label, Preference, Project, Queue, Rater, Slot, Submission
from kappadesk.rubrics.consensus import NOT_RATINGS, ON_SCREEN

Why = Label.Exclusion
FOR_THEIR_AGE = (Why.DATE, Why.GUIDELINES)  # so their authors are asked again
SAMPLE_QUEUE = "Imported sample, again"
IS_RATING = Q(blind=True) & ~Q(source__in=NOT_RATINGS)  # `LabelRow.is_rating`
IS_IMPORTED_RATING = IS_RATING & ~Q(source__in=ON_SCREEN)


def excludable(project: Project) -> QuerySet[Label]:
    """Excluded or not. Practice labels count nowhere, and must go on saying who has seen the expected label."""
    labels = Label.with_excluded.filter(criterion__in=project.criteria.all())
    return labels.exclude(source__in=[Label.Source.PRACTICE, Label.Source.TAG])  # a derived one follows its origin


def excluded(project: Project) -> QuerySet[Label]:
    return excludable(project).exclude(excluded="")


def before_guidelines(project: Project, version: int) -> Q:
    """Made under an earlier version. Of a label without a version, that is known if it is older than this one."""
    earlier = Q(guidelines_version__lt=version)
    previous = project.earlier_guidelines.filter(version=version - 1).first()
    return earlier | Q(guidelines_version=None, time__lt=previous.replaced_at) if previous else earlier


def why_excluded_now(project: Project, rater: Rater, guidelines_version: int | None) -> str:
    """What `update` would say of a rating that is given at this moment."""
    if rater.excluded:
        return Why.ANNOTATOR
    return Why.GUIDELINES if guidelines_version and guidelines_version < project.excluded_before_guidelines else ""


def asked_again(project: Project, rule: Q) -> QuerySet[Label]:
    """The ratings that a rule would exclude, and that a queue would then ask for: other people's may be enough."""
    others = _on_the_same_answer().filter(IS_RATING, on=OuterRef("criterion"), excluded="").exclude(rule)
    raters = others.values(count=Func("rater", template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField()))
    wanted = Case(When(answer__overlap_draw__lt=project.overlap_share, then=project.labels_wanted), default=1)
    ratings = excludable(project).filter(IS_RATING, rule, excluded="", criterion__retired=False)
    return ratings.alias(left=Subquery(raters)).filter(Q(left__lt=wanted) | Q(source=Label.Source.QUEUE))


def update(project: Project) -> None:
    """Brings the marks and the slots in line with the rules. Every step can be repeated."""
    project.refresh_from_db(fields=["excluded_before", "excluded_before_guidelines"])
    if (rules := rules_of(project)) or excluded(project).exists():
        _mark(project, rules)
        _reopen_slots(project)
        for criterion in project.criteria.filter(retired=False):
            _ask_for_gaps(project, criterion)
    else:
        project.queues.filter(kind=Queue.Kind.TARGETED, name=SAMPLE_QUEUE).delete()


def refill_slots(project: Project, restored: QuerySet[Label]) -> None:
    """Gives restored labels back their places in targeted queues, where nobody else has taken them."""
    own = Slot.objects.filter(answer=OuterRef("answer"), rater=OuterRef("rater"), queue__kind=Queue.Kind.TARGETED)
    unplaced = restored.filter(~Exists(own), excluded="", source=Label.Source.QUEUE, batch=None)
    free = Slot.objects.filter(queue__project=project, queue__kind=Queue.Kind.TARGETED, done=False, rater=None)
    latest = {(label.answer_id, label.rater_id): label.time for label in unplaced}
    for (answer_id, rater_id), time in latest.items():
        first = free.filter(answer=answer_id, queue__created__lt=time).order_by("pk").values("pk")[:1]
        Slot.objects.filter(pk__in=first).update(rater=rater_id, done=True)


def rules_of(project: Project) -> dict[str, Q]:
    rules: dict[str, Q] = {}
    if people := list(project.raters.filter(excluded=True).values_list("pk", flat=True)):
        rules[Why.ANNOTATOR] = Q(rater__in=people)
    if project.excluded_before:
        rules[Why.DATE] = Q(time__lt=project.excluded_before)
    if project.excluded_before_guidelines > 1:
        rules[Why.GUIDELINES] = before_guidelines(project, project.excluded_before_guidelines)
    return rules


@transaction.atomic
def _mark(project: Project, rules: dict[str, Q]) -> None:
    """A review is its author's own judgement, so it stands as long as any of the ratings that it reviewed does."""
    for rule in rules.values():  # a preference's exclusion is worked out from the rules when it is read
        Preference.objects.filter(rule, rater__project=project, excluded=True).update(excluded=False)
    labels, covered = excludable(project), [*rules.items(), (Why.FILE, Q(excluded=Why.FILE))]
    why = Case(*(When(rule, then=Value(str(name))) for name, rule in covered), default=Value(""))
    labels.alias(why=why).exclude(excluded=F("why")).update(excluded=why)
    if Why.DATE in rules:  # a file without times may have been corrected by one whose times are earlier
        same = {"on": "criterion", "by": "rater", "part": "part", "pk__gt": "pk"}
        later = _on_the_same_answer().filter(IS_RATING, **{name: OuterRef(own) for name, own in same.items()})
        labels.filter(IS_RATING, Exists(later.filter(rules[Why.DATE])), excluded="").update(excluded=Why.DATE)
    reviewed = _on_the_same_answer().filter(
        IS_RATING, on=OuterRef("criterion"), part=OuterRef("part"), time__lte=OuterRef("time")
    )
    reviews = labels.filter(~IS_RATING, excluded__in=["", Why.FILE])
    reviews.filter(Exists(reviewed), ~Exists(reviewed.filter(excluded=""))).update(excluded=Why.REVIEW)


@transaction.atomic
def _reopen_slots(project: Project) -> None:
    """Random and gold queues make slots as they go, and a comparison reopens its own when it is refreshed."""
    free = {"rater": None, "done": False, "expires": timezone.now()}
    Slot.objects.filter(rater__in=project.raters.filter(excluded=True), done=False).update(**free)
    criteria = dict(project.criteria.values_list("name", "pk"))
    for queue in project.queues.filter(kind__in=[Queue.Kind.RANDOM, Queue.Kind.GOLD, Queue.Kind.TARGETED]):
        for criterion_id in filter(None, map(criteria.get, queue.criteria)):
            own = _on_the_same_answer().filter(IS_RATING, on=criterion_id, by=OuterRef("rater"))
            void = queue.slots.filter(Exists(own), ~Exists(own.filter(excluded="")), done=True)
            if queue.kind == Queue.Kind.TARGETED:
                void.update(**free)
            else:
                Cursor.objects.filter(queue=queue, last_slot__in=void.values("pk")).update(last_question=None)
                void.delete()


@transaction.atomic
def _ask_for_gaps(project: Project, criterion: Criterion) -> None:
    """An imported sample is not the start of the random order, so the random queue would take long to mend it."""
    lost = excluded(project).filter(IS_IMPORTED_RATING, criterion=criterion).values("answer")
    still_labelled = _on_the_same_answer().filter(IS_RATING, on=criterion.pk, excluded="")
    declared = Submission.objects.filter(~Exists(still_labelled), sampled_in__isnull=False, answer__in=lost)
    gaps = dict(declared.values_list("answer", "answer__position"))
    which = {"kind": Queue.Kind.TARGETED, "name": SAMPLE_QUEUE, "criteria": [criterion.name]}
    queue = project.queues.filter(**which).first() or (project.queues.create(**which) if gaps else None)
    if queue:
        queue.slots.filter(done=False, rater=None).delete()
        slots = [Slot(queue=queue, answer_id=pk, position=position, number=1) for pk, position in gaps.items()]
        Slot.objects.bulk_create(slots, batch_size=2000, ignore_conflicts=True)


def _on_the_same_answer() -> QuerySet[Any]:
    # Adding 0 keeps SQLite on the index of answers.
    return Label.with_excluded.alias(on=F("criterion") + 0, by=F("rater") + 0).filter(answer=OuterRef("answer"))
