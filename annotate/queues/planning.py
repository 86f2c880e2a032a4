"""A project's queues: which there are, and how much each wants."""

from collections.abc import Iterable, Sequence
from itertools import islice

from django.db import transaction
from django.db.models import F, Func, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.models import Answer, Criterion, Gold, Label, Project, Question, Queue, Slot, System, User, direct
from annotate.models.direct import visible
from annotate.queues import comparisons, exclusion, periods
from annotate.queues.practice import practice_answers
from annotate.queues.retirement import live, live_sql, retired_answers
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.rubrics.consensus import NOT_RATINGS

LISTED_KINDS = (Queue.Kind.RANDOM, Queue.Kind.TARGETED, Queue.Kind.COMPARISON)
MAX_TARGETED_LABELS = 50_000
NEXT_IN_ORDER = "Next in the random order"  # the name of the queue that `put_first` fills
IS_RATING_SQL = f"l.blind AND l.source NOT IN {NOT_RATINGS}"  # `LabelRow.is_rating` for a label `l`


def labels_sql(criterion_ids: Sequence[int], answer: str = "") -> str:
    """The condition on a label `l` that it counts, is on one of these criteria, and on this answer if one is named."""
    # Adding 0 keeps SQLite from the criterion's index, which would have it read every label for each answer.
    start = f"l.answer_id = {answer} AND l.criterion_id + 0" if answer else "l.criterion_id"
    return f"{start} IN ({', '.join(map(str, criterion_ids))}) AND l.excluded = '' AND {visible('l')}"


def wanted_sql(project: Project) -> str:
    """`Project.wanted_at` for an answer `a`."""
    return f"CASE WHEN a.overlap_draw < {float(project.overlap_share)!r} THEN {int(project.labels_wanted)} ELSE 1 END"


def recount(project: Project) -> None:
    """Call after whatever changes work or labels from outside a queue: an import, a new criterion, an exclusion."""
    project.refresh_from_db(fields=["labels_wanted", "overlap_share", "period"])
    sync(project)
    exclusion.update(project)
    periods.open_slots(project)
    answers, project.retired_answer_count = direct.count_visible(Answer, project.pk), retired_answers(project).count()
    wanted = answers - project.retired_answer_count
    if project.labels_wanted > 1:
        overlapping = live(project.answers.filter(overlap_draw__lt=project.overlap_share), project, "pk")
        wanted += overlapping.count() * (project.labels_wanted - 1)
    Project.objects.filter(pk=project.pk).update(
        question_count=direct.count_visible(Question, project.pk),
        answer_count=answers,
        retired_answer_count=project.retired_answer_count,
        queue_epoch=F("queue_epoch") + 1,
    )
    project.refresh_from_db(fields=["question_count", "answer_count", "queue_epoch"])
    for queue in project.queues.all():
        if queue.kind == Queue.Kind.RANDOM:
            _count_done(project, queue, wanted)
        elif queue.kind == Queue.Kind.TARGETED:
            _count_slots(project, queue)
        elif queue.kind == Queue.Kind.COMPARISON and not queue.closed:
            comparisons.refresh(queue)


def sync(project: Project) -> None:
    """Gives every criterion a random queue, and a gold or practice one beside it where it has such answers."""
    with transaction.atomic():
        project.lock_row()
        passes = list(project.queues.filter(kind=Queue.Kind.RANDOM))
        asked = {name for queue in passes for name in queue.criteria}
        askable = project.criteria.filter(tags=None)  # that of a tag's judge is answered by giving the tag
        if added := [name for name in askable.values_list("name", flat=True) if name not in asked]:
            if passes and not _has_begun(project, passes[-1]):
                passes[-1].criteria += added
                passes[-1].save(update_fields=["criteria"])
            else:
                passes.append(Queue.objects.create(project=project, kind=Queue.Kind.RANDOM, criteria=added))
        _sync_gold(project, passes)


def _has_begun(project: Project, queue: Queue) -> bool:
    """An open screen counts: it would send labels on too few criteria, and be given the same answers again."""
    labels = Label.with_excluded.filter(criterion__project=project, criterion__name__in=queue.criteria)
    held = Slot.objects.filter(queue__project=project, rater__isnull=False, done=False, expires__gt=timezone.now())
    return labels.exists() or held.exists()


def drop_dangling(project: Project) -> None:
    """After a removal: queues stop asking for criteria and systems that are gone."""
    names, systems = (
        {criterion.name for criterion in project.criteria.all()},
        {each.pk for each in project.systems.all()},
    )
    for queue in project.queues.all():
        asked = [name for name in queue.criteria if name in names]
        if not asked or not systems.issuperset(queue.systems):
            queue.delete()
        elif asked != queue.criteria:
            Queue.objects.filter(pk=queue.pk).update(criteria=asked)


def _sync_gold(project: Project, passes: list[Queue]) -> None:
    golds = set(Gold.objects.filter(criterion__project=project).values_list("criterion__name", "practice").distinct())
    for kind, practice in ((Queue.Kind.GOLD, False), (Queue.Kind.PRACTICE, True)):
        existing = {queue.criteria[0]: queue for queue in project.queues.filter(kind=kind)}
        for random_pass in passes:
            # The same criteria as the pass, so that a gold answer looks like any other.
            queue = existing.get(random_pass.criteria[0]) or Queue(project=project, kind=kind)
            queue.criteria = random_pass.criteria
            queue.closed = not any((name, practice) in golds for name in queue.criteria)
            if queue.pk or not queue.closed:
                queue.save()


def _count_done(project: Project, queue: Queue, wanted: int) -> None:
    criterion_ids = list(project.criteria.filter(name__in=queue.criteria, retired=False).values_list("pk", flat=True))
    if not criterion_ids:
        Queue.objects.filter(pk=queue.pk).update(wanted=0, done=0)
        return
    done = f"""
        SELECT COALESCE(SUM(CASE WHEN raters < {wanted_sql(project)} THEN raters ELSE {wanted_sql(project)} END), 0)
        FROM (
            SELECT answer_id, COUNT(*) AS raters FROM (
                SELECT l.answer_id FROM annotate_label l WHERE {labels_sql(criterion_ids)} AND {IS_RATING_SQL}
                GROUP BY l.answer_id, l.rater_id HAVING COUNT(DISTINCT l.criterion_id) = {len(criterion_ids)}
            ) finished GROUP BY answer_id
        ) counted JOIN annotate_answer a ON a.id = counted.answer_id WHERE {live_sql(project, "a.id")}"""
    for answer in live(practice_answers(project, queue.criteria), project, "pk").only("overlap_draw"):
        raters = f"""
            SELECT 1 FROM annotate_label l WHERE {labels_sql(criterion_ids, "%s")} AND {IS_RATING_SQL}
            GROUP BY l.rater_id HAVING COUNT(DISTINCT l.criterion_id) = {len(criterion_ids)}"""
        wanted -= max(0, project.wanted_at(answer.overlap_draw) - len(direct.execute(raters, answer.pk)))
    direct.execute(f"UPDATE annotate_queue SET wanted = %s, done = ({done}) WHERE id = %s", wanted, queue.pk)


def _count_slots(project: Project, queue: Queue) -> None:
    wanted = queue.slots.filter(Q(done=True) | ~Q(answer__in=practice_answers(project, queue.criteria)))
    counted = live(wanted, project).values(count=Func("pk", function="COUNT"))
    Queue.objects.filter(pk=queue.pk).update(wanted=Subquery(counted), done=Subquery(counted.filter(done=True)))


def create_targeted(
    project: Project,
    name: str,
    answer_ids: Iterable[int],
    *,
    criteria: Sequence[str],
    people: Sequence[str] = (),
    labels_wanted: int = 1,
    by: User | None = None,
) -> Queue:
    """Asks for `labels_wanted` more labels on each chosen answer, from people who have not labelled it."""
    if not 1 <= labels_wanted <= 50:
        raise InputError(_("Ask for 1 to 50 labels on each answer."))
    _check_criteria(project, criteria)
    chosen = list(dict.fromkeys(islice(answer_ids, MAX_TARGETED_LABELS + 1)))
    if len(chosen) * labels_wanted > MAX_TARGETED_LABELS:
        raise InputError(_("A queue can ask for at most %(most)s labels.") % {"most": MAX_TARGETED_LABELS})
    practice = set(practice_answers(project, criteria).values_list("pk", flat=True))
    if chosen and practice.issuperset(chosen):
        raise InputError(_("These are all practice answers, which nobody can label blind."))
    chosen = [answer_id for answer_id in chosen if answer_id not in practice]
    answers = live(Answer.objects.all(), project, "pk")
    places = [
        place
        for start in range(0, len(chosen), 900)
        for place in answers.filter(pk__in=chosen[start : start + 900]).values_list("pk", "position", "project")
        if place[2] == project.pk
    ]
    if not places and project.retired_answer_count and retired_answers(project).filter(pk__in=chosen[:900]).exists():
        raise InputError(_("Only retired systems gave these answers. Restore one to have its answers labelled."))
    if not places:
        raise InputError(_("No answer matches, so the queue would be empty."))
    with transaction.atomic():
        queue = Queue.objects.create(
            project=project,
            kind=Queue.Kind.TARGETED,
            name=name,
            criteria=list(criteria),
            people=list(people),
            wanted=len(places) * labels_wanted,
        )
        Slot.objects.bulk_create(
            (
                Slot(queue=queue, answer_id=answer_id, position=position, number=number)
                for answer_id, position, _project in places
                for number in range(1, labels_wanted + 1)
            ),
            batch_size=2000,
        )
        audit.record(by, project, "queue-made", name=name, labels=queue.wanted)
    return queue


def put_first(criterion: Criterion, answer_ids: Sequence[int], *, by: User | None = None) -> Queue:
    """Serves these answers before any other, to everyone. Each random pass has one such queue, which this refills."""
    project, now = criterion.project, timezone.now()
    _check_criteria(project, [criterion.name])
    passes = project.queues.filter(kind=Queue.Kind.RANDOM)
    asked = next(queue.criteria for queue in passes if criterion.name in queue.criteria)
    positions = dict(project.answers.values_list("pk", "position"))
    wanted = set(answer_ids[:MAX_TARGETED_LABELS])
    with transaction.atomic():
        project.lock_row()
        queue, is_new = project.queues.get_or_create(kind=Queue.Kind.TARGETED, name=NEXT_IN_ORDER, criteria=asked)
        Queue.objects.filter(pk=queue.pk).update(closed=False, put_first_at=now)
        queue.slots.exclude(done=False, expires__gt=now).delete()  # what is on someone's screen stays theirs
        slots = [Slot(queue=queue, answer_id=pk, position=positions[pk], number=1) for pk in wanted]
        Slot.objects.bulk_create(slots, batch_size=2000, ignore_conflicts=True)
        _count_slots(project, queue)
        if is_new:
            audit.record(by, project, "queue-made", name=queue.name, labels=len(wanted))
    queue.refresh_from_db()
    return queue


def create_comparison(
    project: Project, first: System, second: System, criterion: Criterion, *, by: User | None = None
) -> Queue:
    """Asks one person for both systems' answers to each question. It comes first for everyone.

    Asking again reopens and updates the same queue.
    """
    check_comparison(project, first, second, criterion)
    systems, same = sorted([first.pk, second.pk]), comparisons.queue_of(first, second, criterion)
    if not same.exists() and not comparisons.unpaired(systems, criterion):
        message = _(
            "There is nothing to ask. Wherever these systems answer a question differently, "
            "one person has labelled both answers."
        )
        raise InputError(message)
    with transaction.atomic():
        project.lock_row()
        queue = same.first() or Queue(
            project=project, kind=Queue.Kind.COMPARISON, name="Comparison", systems=systems, criteria=[criterion.name]
        )
        is_new, queue.closed, queue.put_first_at = queue.pk is None, False, timezone.now()
        queue.save(update_fields=None if is_new else ["closed", "put_first_at"])
    comparisons.refresh(queue)
    if is_new:
        audit.record(by, project, "queue-made", name=queue.name, labels=queue.wanted)
    return queue


def first_queue(project: Project) -> Queue | None:
    """Of those that were put first, the one that is served now."""
    waiting = project.queues.filter(closed=False, done__lt=F("wanted"), put_first_at__isnull=False)
    return waiting.order_by("put_first_at").last()


def check_comparison(project: Project, first: System, second: System, criterion: Criterion) -> None:
    if first == second or {first.project_id, second.project_id} != {project.pk}:
        raise InputError(_("Choose two different systems of this project."))
    for system in (first, second):
        if system.retired:
            raise ConflictError(_("“%(name)s” is retired. Restore it first.") % {"name": system.name})
    _check_criteria(project, [criterion.name])


def _check_criteria(project: Project, names: Sequence[str]) -> None:
    asked = set(project.criteria.filter(retired=False).values_list("name", flat=True))
    if not names or not asked.issuperset(names):
        raise InputError(_("Choose among the project's criteria: %(names)s.") % {"names": ", ".join(sorted(asked))})


def listed_queues(project: Project) -> QuerySet[Queue]:
    """Those that a manager sees, closes and reopens. `sync` looks after gold and practice queues."""
    return project.queues.filter(kind__in=LISTED_KINDS)


def set_closed(project: Project, queue_id: int, closed: bool) -> None:
    """A closed queue hands out nothing more. It still takes the labels for answers that people have on screen."""
    if not listed_queues(project).filter(pk=queue_id).update(closed=closed):
        raise NotFoundError(_("The project has no such queue."))
    for reopened in project.queues.filter(pk=queue_id, kind=Queue.Kind.COMPARISON, closed=False):
        comparisons.refresh(reopened)
