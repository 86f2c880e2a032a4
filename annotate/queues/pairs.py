"""The side-by-side queue: which pair of answers a person is shown next, and on which sides."""

import secrets
from collections.abc import Collection
from functools import reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import BooleanField, Case, Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Subquery, When
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.models import Answer, PairQueue, PairSlot, Preference, Project, Submission, System, User
from annotate.queues.annotator import AnnotatorContext
from annotate.queues.exclusion import rules_of
from kappadesk.errors import InputError, NotFoundError
from kappadesk.rubrics.preferences import ADJUDICATION


def two_systems(project: Project, a: str, b: str) -> tuple[System, System]:
    known = {system.name: system for system in project.systems.all()}
    for name in (a, b):
        if name not in known:
            message = _("The project has no system “%(name)s”. Its systems are: %(names)s.")
            raise NotFoundError(message % {"name": name, "names": ", ".join(known) or _("none yet")})
        if known[name].retired:
            raise InputError(_("“%(name)s” is retired. Restore it first.") % {"name": name})
    if a == b:
        raise InputError(_("Choose two different systems."))
    if not differing(known[a], known[b]).exists():
        message = _("There is no question that “%(a)s” and “%(b)s” both answered, and answered differently.")
        raise InputError(message % {"a": a, "b": b})
    return known[a], known[b]


def differing(a: System, b: System) -> QuerySet[Any]:
    """In the random order, a's answers to the questions that b answered otherwise. `other` is the id of b's answer.

    Where a system gave several answers to a question, the first in the random order stands for them.
    """

    def given_by(system: System) -> Subquery:
        given = Submission.objects.alias(by=F("system") + 0).filter(question=OuterRef("question"), by=system.pk)
        return Subquery(given.order_by("answer__position", "answer__digest").values("answer")[:1])

    answers = Answer.objects.filter(project=a.project_id).alias(own=given_by(a)).annotate(other=given_by(b))
    return answers.filter(Q(other__lt=F("pk")) | Q(other__gt=F("pk")), own=F("pk")).order_by("position")


@transaction.atomic
def open_queue(project: Project, a: str, b: str, by: User | None = None) -> PairQueue:
    """Or opens the one that these systems have, and puts it first."""
    systems = two_systems(project, a, b)
    project.lock_row()
    queue = project.pair_queues.filter(a__in=systems, b__in=systems).first()
    queue = queue or PairQueue(project=project, a=systems[0], b=systems[1])
    queue.closed, queue.opened = False, timezone.now()
    queue.save()
    audit.record(by, project, "side-by-side-opened", systems=f"{a}, {b}")
    return queue


def close_queue(project: Project, a: str, b: str, by: User | None = None) -> PairQueue:
    queue = project.pair_queues.filter(a__name__in=(a, b), b__name__in=(a, b)).first()
    if queue is None:
        raise NotFoundError(_("These two systems have no side-by-side queue."))
    queue.closed = True
    queue.save(update_fields=["closed"])
    audit.record(by, project, "side-by-side-closed", systems=f"{a}, {b}")
    return queue


def with_exclusion(preferences: QuerySet[Preference], project: Project) -> QuerySet[Any]:
    """Adds `is_excluded`, by the rules that exclude labels."""
    covered = reduce(or_, rules_of(project).values(), Q(excluded=True))
    return preferences.annotate(is_excluded=Case(When(covered, then=True), default=False, output_field=BooleanField()))


def on_pair(first: Any, second: Any) -> Q:
    """In either order."""
    return Q(first=first, second=second) | Q(first=second, second=first)


def standing(queue: PairQueue, rater_id: int = 0) -> QuerySet[Any]:
    """The queue's pairs, each with the preferences `wanted` and `given`, and the reservations `held` by others."""
    project, here = queue.project, on_pair(OuterRef("pk"), OuterRef("other"))
    said = with_exclusion(Preference.objects.filter(here), project).filter(is_excluded=False)
    ratings = said.filter(blind=True).exclude(winner="").exclude(source=ADJUDICATION)
    held = PairSlot.objects.filter(here, expires__gt=timezone.now()).exclude(rater=rater_id)
    wanted = Case(When(overlap_draw__lt=project.overlap_share, then=project.labels_wanted), default=1)
    return differing(queue.a, queue.b).alias(
        wanted=wanted, given=_raters(ratings), held=_raters(held), seen=Exists(_by(said, rater_id))
    )


def _by(rows: QuerySet[Any], rater_id: int) -> QuerySet[Any]:
    return rows.alias(by=F("rater") + 0).filter(by=rater_id)  # adding 0 keeps SQLite on the index of answers


def _raters(rows: QuerySet[Any]) -> Subquery:
    count = Func("rater", template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField())
    return Subquery(rows.order_by().values(count=count))


def with_room(queue: PairQueue, rater_id: int) -> QuerySet[Any]:
    return standing(queue, rater_id).filter(wanted__gt=F("given") + F("held"))


def open_to(queue: PairQueue, rater_id: int) -> QuerySet[Any]:
    """The pairs that want another preference, and that this person has not chosen on, skipped or settled."""
    return with_room(queue, rater_id).filter(seen=False)


def progress_of(queue: PairQueue) -> tuple[int, int]:
    """How many of its pairs have all their preferences, and how many pairs there are."""
    return standing(queue).filter(given__gte=F("wanted")).count(), differing(queue.a, queue.b).count()


def served_queues(annotator: AnnotatorContext) -> list[PairQueue]:
    """Those that are open to this person, the latest first."""
    queues = annotator.project.pair_queues.filter(closed=False, a__retired=False, b__retired=False)
    return [] if annotator.rater.excluded else list(queues.select_related("a", "b").order_by("-opened"))


def has_pairs_waiting(annotator: AnnotatorContext) -> bool:
    """Whether the Label tab leads to pairs. Grades that were put first after a queue's opening come before it."""
    if queues := served_queues(annotator):
        grades = [each.put_first_at for each in annotator.queues if each.put_first_at and each.done < each.wanted]
        queues = [queue for queue in queues if all(queue.opened > time for time in grades)]
    return any(open_to(queue, annotator.rater.pk).exists() for queue in queues)


@transaction.atomic
def next_pair(annotator: AnnotatorContext, besides: Collection[str] = ()) -> PairSlot | None:
    """Reserves the first pair that the person can take, other than those whose tokens their screen has."""
    annotator.project.lock_row()  # not the queue's: two queues can hold the same pair
    own = PairSlot.objects.filter(rater=annotator.rater, token__in=besides)
    on_screen = Exists(own.filter(on_pair(OuterRef("pk"), OuterRef("other"))))
    for queue in served_queues(annotator):
        if found := open_to(queue, annotator.rater.pk).filter(~on_screen).values_list("pk", "other").first():
            expires = {"expires": annotator.reservation_end()}
            drawn = {"token": secrets.token_urlsafe(16), "swapped": secrets.choice((False, True))}
            which = {"queue": queue, "first_id": found[0], "second_id": found[1], "rater": annotator.rater}
            return PairSlot.objects.update_or_create(**which, defaults=expires, create_defaults=expires | drawn)[0]
    return None


def receipt(slot: PairSlot) -> str:
    """Tells one reservation of a pair from the same person's next."""
    return f"{slot.expires.timestamp():.6f}"


@transaction.atomic
def give_back(annotator: AnnotatorContext, receipts: dict[str, str]) -> None:
    """By token. A release that arrives after the person has reserved the pair again is ignored."""
    for slot in PairSlot.objects.filter(rater=annotator.rater, token__in=receipts).select_for_update():
        if receipts[slot.token] == receipt(slot):
            PairSlot.objects.filter(pk=slot.pk).update(expires=timezone.now())
