"""Excluding labels and restoring them. The command, the pages and the API all come through here."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.labels import consensus_index
from annotate.labels.preferences import preferences_of
from annotate.models import Label, Preference, Project, Rater, User
from annotate.queues import exclusion, planning
from annotate.queues.exclusion import IS_RATING, Why
from annotate.queues.retirement import live
from kappadesk.errors import InputError, NotFoundError
from kappadesk.text.storable import storable


@dataclass(frozen=True)
class Selection:
    """The labels of one person, those before a time, or those before a version of the guidelines."""

    project: Project
    annotator: Rater | None = None
    before: datetime | None = None
    before_guidelines: int | None = None

    @property
    def kind(self) -> str:
        return Why.ANNOTATOR if self.annotator else Why.DATE if self.before else Why.GUIDELINES

    @property
    def rule(self) -> Q:
        if self.annotator:
            return Q(rater=self.annotator)
        if self.before:
            return Q(time__lt=self.before)
        return exclusion.before_guidelines(self.project, self.before_guidelines or 1)

    @property
    def labels(self) -> QuerySet[Label]:
        return exclusion.excludable(self.project).filter(self.rule)

    @property
    def preferences(self) -> QuerySet[Any]:
        """With `is_excluded`, and without skips."""
        return preferences_of(self.project).filter(self.rule).exclude(winner="")

    @property
    def fields(self) -> dict[str, str | int]:
        """As `select` takes it, and the audit log shows it."""
        if self.annotator:
            return {"annotator": self.annotator.name}
        return (
            {"before": self.before.isoformat()} if self.before else {"before_guidelines": self.before_guidelines or 1}
        )

    def __str__(self) -> str:
        if self.annotator:
            return _("Labels by %(name)s") % {"name": self.annotator.name}
        if self.before:
            return _("Labels from before %(time)s UTC") % {"time": f"{self.before.astimezone(UTC):%Y-%m-%d %H:%M}"}
        return _("Labels from before version %(version)s of the guidelines") % {"version": self.before_guidelines}


class Effect(NamedTuple):
    labels: int  # that stop counting, or count again
    answers: int  # that they are on
    retired_answers: int  # those of them that no queue serves
    returning: int  # those of them that go back to a queue
    still_excluded: int = 0  # labels that another exclusion keeps from being restored
    preferences: int = 0  # that stop counting, or count again


def select(
    project: Project, annotator: str = "", before: datetime | None = None, before_guidelines: int | None = None
) -> Selection:
    if sum((bool(annotator), before is not None, before_guidelines is not None)) != 1:
        raise InputError(_("Name one of these: an annotator, a date, or a version of the guidelines."))
    if before_guidelines is not None and not 1 < before_guidelines <= project.guidelines_version:
        message = _("No version of the guidelines comes before %(version)s. The current one is %(current)s.")
        if before_guidelines > 1:
            message = _("The guidelines have no version %(version)s.")
        raise InputError(message % {"version": before_guidelines, "current": project.guidelines_version})
    if not annotator:
        return Selection(project, None, before and min(before, timezone.now()), before_guidelines)  # new labels count
    if rater := project.raters.filter(name=storable(annotator).strip()).first():
        return Selection(project, rater)
    known = ", ".join(project.raters.order_by("name").values_list("name", flat=True)[:50]) or _("none yet")
    message = _("The project has no annotator “%(name)s”. Its annotators are: %(names)s.")
    raise NotFoundError(message % {"name": storable(annotator), "names": known})


def in_force(project: Project) -> list[tuple[Selection, int]]:
    """Each exclusion, with the labels that it is the reason for. An imported mark goes under its annotator."""
    counted = exclusion.excluded(project).values_list("excluded", "rater").annotate(Count("pk"))

    def count(*reasons: str, by: Rater | None = None) -> int:
        return sum(n for reason, rater_id, n in counted if reason in reasons and (by is None or by.pk == rater_id))

    people = ((rater, count(Why.ANNOTATOR, Why.FILE, by=rater)) for rater in project.raters.order_by("name"))
    marked = set(Preference.objects.filter(rater__project=project, excluded=True).values_list("rater", flat=True))
    found = [(Selection(project, rater), n) for rater, n in people if n or rater.excluded or rater.pk in marked]
    if project.excluded_before:
        found.append((Selection(project, before=project.excluded_before), count(Why.DATE)))
    if project.excluded_before_guidelines > 1:
        found.append((Selection(project, before_guidelines=project.excluded_before_guidelines), count(Why.GUIDELINES)))
    return found


def effect_of(selection: Selection, *, restore: bool = False) -> Effect:
    project, labels = selection.project, selection.labels
    preferences = selection.preferences.filter(is_excluded=restore)
    if restore:
        _check_whole(selection)
        others = [rule for kind, rule in exclusion.rules_of(project).items() if kind != selection.kind]
        labels = labels.filter(excluded__in=[selection.kind, Why.FILE]).exclude(reduce(or_, others, Q()))
        preferences = preferences.exclude(reduce(or_, others, Q()))
    else:
        labels = labels.filter(excluded="")
    ratings = labels.filter(IS_RATING)
    again = ratings.none() if restore else exclusion.asked_again(project, selection.rule)
    answers, served, returning = (
        each.values("answer").distinct().count() for each in (ratings, live(ratings, project), live(again, project))
    )
    kept = selection.labels.exclude(excluded__in=["", Why.REVIEW]).exclude(pk__in=labels).count() if restore else 0
    return Effect(labels.count(), answers, answers - served, returning, kept, preferences.count())


def consequences(selection: Selection, effect: Effect, *, restore: bool = False) -> list[str]:
    figures = {name: f"{count:,}" for name, count in effect._asdict().items()}
    if restore:
        said = [_("Labels that count again: %(labels)s. Labels given since then stay.") % figures]
        if effect.preferences:
            said.append(_("Side-by-side preferences that count again: %(preferences)s.") % figures)
        if effect.still_excluded:
            said.append(_("Labels that stay excluded for another reason: %(still_excluded)s.") % figures)
        return said
    said = [
        _("Labels that stop counting: %(labels)s. They are kept, and can be restored.") % figures,
        _("Answers that return to the queue: %(answers)s.") % {"answers": figures["returning"]},
    ]
    if enough := effect.answers - effect.retired_answers - effect.returning:
        said.append(_("Answers that still have enough labels: %(answers)s.") % {"answers": f"{enough:,}"})
    if effect.returning or effect.retired_answers:
        said.append(_("The sample ends at the first answer without a label, so scores may be missing until then."))
    if effect.retired_answers:
        message = _("Answers of retired systems that lose a label, and are not asked again: %(retired_answers)s.")
        said.append(message % figures)
    if effect.preferences:
        message = _(
            "Side-by-side preferences that stop counting: %(preferences)s. "
            "Win rates may be missing until an open queue has asked for their pairs again."
        )
        said.append(message % figures)
    if selection.annotator:
        said.append(_("This person gets no more answers, and any label that still comes from them is excluded too."))
    return said


def exclude(selection: Selection, *, restore: bool = False, by: User | None = None) -> Effect:
    """Asking again changes nothing, and completes a change that was interrupted."""
    project = selection.project
    with transaction.atomic():
        project.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))
        effect = effect_of(selection, restore=restore)
        if _set_rule(selection, restore) or effect.labels or effect.preferences:
            action = "labels-restored" if restore else "labels-excluded"
            audit.record(by, project, action, **selection.fields, labels=effect.labels)
        if restore:
            selection.labels.filter(excluded=Why.FILE).update(excluded="")
            Preference.objects.filter(selection.rule, rater__project=project, excluded=True).update(excluded=False)
        exclusion.update(project)
        if restore:
            exclusion.refill_slots(project, selection.labels)
    planning.recount(project)
    consensus_index.refresh(project, sorted(set(selection.labels.values_list("answer", flat=True))))
    consensus_index.refresh_tags(project)
    return effect


def _set_rule(selection: Selection, restore: bool) -> bool:
    """Whether that changed it. Excluding never brings labels back, so an earlier date or version changes nothing."""
    project = selection.project
    if selection.annotator:
        return bool(Rater.objects.filter(pk=selection.annotator.pk, excluded=restore).update(excluded=not restore))
    old = project.excluded_before, project.excluded_before_guidelines
    if selection.before:
        project.excluded_before = None if restore else max(selection.before, old[0] or selection.before)
    else:
        project.excluded_before_guidelines = 1 if restore else max(selection.before_guidelines or 1, old[1])
    project.save(update_fields=["excluded_before", "excluded_before_guidelines"])
    return old != (project.excluded_before, project.excluded_before_guidelines)


def _check_whole(selection: Selection) -> None:
    """A project has one date and one version, so the labels before either are restored together."""
    project = selection.project
    if selection.before and project.excluded_before and selection.before < project.excluded_before:
        limit = project.excluded_before.isoformat()
    elif selection.before_guidelines and selection.before_guidelines < project.excluded_before_guidelines:
        limit = str(project.excluded_before_guidelines)
    else:
        return
    message = _("More than that is excluded, and is restored all together. Give %(limit)s, or a later one.")
    raise InputError(message % {"limit": limit})
