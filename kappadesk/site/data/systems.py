"""Renaming, dating, retiring and restoring a system. The command, the page and the API all come through here."""

from datetime import date
from typing import NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.data.session import LONGEST_NAME
from annotate.models import Cursor, Project, Submission, System, User
from annotate.queues import planning
from annotate.queues.retirement import has_been_taken_up
from judges.models import Run
from judges.runs import control
from judges.runs.planning import drop_retired
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.text.storable import storable


class Answers(NamedTuple):
    """A system's distinct answers."""

    own: int  # no other live system gave them, so they leave with it and return with it
    shared: int


def find_system(project: Project, name: str) -> System:
    system = project.systems.filter(name=storable(name).strip()).first()
    if system is None:
        known = ", ".join(project.systems.values_list("name", flat=True)) or _("none yet")
        message = _("The project has no system “%(name)s”. Its systems are: %(names)s.")
        raise NotFoundError(message % {"name": storable(name), "names": known})
    return system


def answers_of(system: System) -> Answers:
    others = Submission.objects.filter(answer=OuterRef("answer"), system__retired=False).exclude(system=system)
    shared = system.submissions.filter(Exists(others)).count()
    return Answers(system.submissions.count() - shared, shared)


def rename(system: System, name: str, by: User | None = None) -> None:
    name, old = storable(name).strip(), system.name
    if name == old:
        return
    if not 0 < len(name) <= LONGEST_NAME or len(name.splitlines()) > 1:
        raise InputError(_("A system needs a name of up to %(most)s characters, on one line.") % {"most": LONGEST_NAME})
    try:
        with transaction.atomic():
            System.objects.filter(pk=system.pk).update(name=name)
            audit.record(by, system.project, "system-renamed", system=old, name=name)
    except IntegrityError:
        raise ConflictError(_("There is already a system “%(name)s”.") % {"name": name}) from None
    system.name = name


@transaction.atomic
def set_date(system: System, day: date | None, by: User | None = None) -> None:
    if day != system.date:
        system.date = day
        system.save(update_fields=["date"])
        audit.record(by, system.project, "system-dated", system=system.name, date=day and day.isoformat())


def set_retired(system: System, retired: bool, by: User | None = None) -> None:
    """Asking again changes nothing, and completes a change that was interrupted."""
    project = system.project
    with transaction.atomic():
        system.refresh_from_db(from_queryset=System.objects.select_for_update(no_key=True))
        if system.retired != retired:
            if not retired:
                system.restored_at = timezone.now()
                Cursor.objects.filter(queue__project=project).update(last_question=None)  # so its sample comes first
            elif has_been_taken_up(system):
                system.retired_at = timezone.now()
            system.retired = retired
            system.save(update_fields=["retired", "retired_at", "restored_at"])
            audit.record(by, project, "system-retired" if retired else "system-restored", system=system.name)
    planning.recount(project)
    if retired:
        drop_retired(project)
        for collection in Run.objects.open().filter(system=system):
            control.cancel(collection)


def consequence(system: System, *, retiring: bool) -> str:
    """What retiring or restoring it changes."""
    figures = {name: f"{count:,}" for name, count in answers_of(system)._asdict().items()}
    if retiring:
        return (
            _(
                "Answers that leave the queues and judge runs: %(own)s. Answers that stay, because another system "
                "gave them too: %(shared)s. Its labels, verdicts and figures are kept."
            )
            % figures
        )
    return _("Answers that return to the queues and judge runs: %(own)s.") % figures
