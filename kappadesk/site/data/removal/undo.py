"""Undoing an import: the project becomes what it would have been without it.

A row of the import passes to the first later import that brought it too, and else goes. Whatever depended on the
order of imports is worked out again from their provenance, in the `undo_*` modules.
"""

from collections.abc import Iterator

from django.db import models
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotate.data import batches
from annotate.data.provenance import Kind
from annotate.models import Batch, BatchedModel, Criterion, Label, Project, Provenance, Rater, Skip, System
from judges.models import PairJudge, Run, Verdict
from kappadesk.errors import ConflictError, NotFoundError
from kappadesk.site.data.removal import undo_content, undo_labels, undo_samples, undo_settings, undo_verdicts
from kappadesk.site.data.removal.history import History
from kappadesk.site.data.removal.plan import Plan, Table, pointers_to, rows_among

_NAMED: tuple[Table, ...] = (System, Rater, Criterion, PairJudge)  # these stay for as long as anything uses them


def listed_imports(project: Project) -> QuerySet[Batch]:
    return project.batches.filter(state__in=[Batch.State.COMPLETE, Batch.State.UNDONE]).order_by("heartbeat", "pk")


def find_import(project: Project, number: int | None) -> Batch:
    """Without a number, the latest that has not been undone."""
    if number is None:
        batch = listed_imports(project).filter(state=Batch.State.COMPLETE).last()
        if batch is None:
            raise NotFoundError(_("The project has no import to undo."))
    elif (batch := project.batches.filter(pk=number).first()) is None:
        raise NotFoundError(_("The project has no import %(number)s.") % {"number": number})
    elif batch.state == Batch.State.UNDONE:
        raise ConflictError(_("Import %(number)s has already been undone.") % {"number": number})
    elif batch.state != Batch.State.COMPLETE:
        raise ConflictError(
            _("Import %(number)s has stored nothing, so there is nothing to undo.") % {"number": number}
        )
    return batch


def files_of(batch: Batch) -> str:
    return ", ".join(file["name"] for file in batch.files)


def plan_undo(project: Project, number: int | None = None) -> Plan:
    batch = find_import(project, number)
    title = _("Undo import %(number)s") % {"number": batch.pk} + (f": {files_of(batch)}" if batch.files else "")
    plan = Plan(project, title, "import-undone", number=batch.pk, files=files_of(batch))
    plan.own_batch = batch.pk
    history = History(plan, batch)
    for pk in Verdict.objects.filter(batch=batch, run__isnull=False).values_list("pk", flat=True):
        plan.change(Verdict, pk, batch_id=None)  # it has been judged again here
    undo_content.undo(history)
    undo_labels.undo(history)
    undo_verdicts.undo(history)
    _pass_on(history, Skip)
    undo_samples.undo(history)
    for table in batches.dependants_first():
        _pass_on(history, table)
    undo_settings.undo(history)
    plan.remove(Provenance, project.provenance.filter(batch=batch).values_list("pk", flat=True))
    plan.last_changes.append((Batch, batch.pk, {"state": Batch.State.UNDONE}))
    plan.notes += _unknowns(history)
    return plan


def _pass_on(history: History, table: Table) -> None:
    """Decides on the import's remaining rows of this table."""
    plan, own = history.plan, history.own(table)
    for pk, offers in history.records(Kind.GIVEN, table, own, history.later).items():
        heir, values = offers[0]
        plan.change(table, pk, batch_id=heir, **({} if table in _NAMED else values))
        own.remove(pk)
    for pk in sorted(own) if table in _NAMED else ():
        if users := _users(history, table, pk):
            plan.change(table, pk, batch_id=None if None in users else history.first(filter(None, users)))
            own.remove(pk)
    if table == Label:
        plan.relabelled.update(pk for rows in rows_among(Label, own) for pk in rows.values_list("answer", flat=True))
    plan.remove(table, own)


def _users(history: History, table: Table, pk: int) -> set[int | None]:
    """The batches of the rows that stay and point to this one. None stands for what was made here."""
    users: set[int | None] = set()
    for pointer in pointers_to(table, models.CASCADE):
        if issubclass(pointer.model, BatchedModel):
            rows = history.plan.afterwards(pointer.model, pointer.column, [pk], "batch_id")
            users.update(row["batch_id"] for row in rows)
        elif pointer.model == Run and Run.objects.open().filter(**{pointer.name: pk}).exists():
            users.add(None)
    return users


def _unknowns(history: History) -> Iterator[str]:
    """Release 0.1.0 recorded which import wrote a row, and no more."""
    undone = history.batches[history.undone]
    if not undone.has_provenance:
        yield _(
            "An earlier Kappadesk made this import, and did not record what it changed. References, meta, settings "
            "and rubric wording that it filled in or replaced stay, and so do verdicts that it renewed."
        )
    unrecorded = [history.batches[pk] for pk in history.later if not history.batches[pk].has_provenance]
    if numbers := [str(batch.pk) for batch in unrecorded if any(batch.summary.get("present", {}).values())]:
        message = _(
            "An earlier Kappadesk made these later imports, and did not record which stored rows they brought too: "
            "%(numbers)s. Questions that they answered stay, but other such rows go. Import their files again after it."
        )
        yield message % {"numbers": ", ".join(numbers)}
