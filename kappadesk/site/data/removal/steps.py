"""Carries out a plan, whole or not at all, while people go on labelling.

One transaction stores the plan as short steps. From then on the removal is certain: if its process dies, the next
command, import or sweep does the steps that are left. Until then no report or export is made of the project.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from django.apps import apps
from django.db import IntegrityError, OperationalError, connection, models, transaction
from django.db.models import F, Max
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.data import batches, provenance
from annotate.data.writing import Pace, as_stored, bulk_settings, in_pages, insert
from annotate.db.project_lock import BusyError, project_lock
from annotate.db.schema import purge_sqlite
from annotate.labels import consensus_index
from annotate.models import Answer, Criterion, Label, Project, Rater, RemovalStep, SentForm, User
from annotate.queues import planning
from judges.models import JudgeVersion, Run
from judges.review.index import updating as search_index
from kappadesk.errors import ConflictError
from kappadesk.site.data import uploads
from kappadesk.site.data.removal.outline import Outline, outline
from kappadesk.site.data.removal.plan import CONTENT, Plan, Table, Values, pointers_to, rows_among

Planner = Callable[[], Plan]
_RECOUNT = "recount"
_TRIES = 3


class LaterWorkError(ConflictError):
    """The removal would take work with it, and nobody has agreed to that."""


class OutdatedError(ConflictError):
    """What would go is no longer what the person read."""


def foresee(project: Project, planner: Planner) -> Outline:
    with project_lock(project.slug):
        tidy(project.slug)
    return outline(planner())


def carry_out(
    project: Project,
    planner: Planner,
    *,
    discard_work: bool,
    by: User | None = None,
    announce: Callable[[Outline], None] | None = None,
    token: str = "",
) -> Outline:
    """Call outside a transaction. Unless `discard_work`, it refuses a removal that would take later work with it.

    `token` is that of the outline which a person read and confirmed.
    """
    with project_lock(project.slug):
        tidy(project.slug)
        last_label = Label.including_hidden.aggregate(last=Max("pk"))["last"] or 0
        plan = planner()
        said = outline(plan)
        if token and not said.is_confirmed_by(token):
            raise OutdatedError(_("Nothing was changed, because what would go has changed since it was shown."))
        if announce:
            announce(said)
        rows = [(project.pk, action, table, _encoded(data)) for action, table, data in _steps(plan)]
        with transaction.atomic():
            if not discard_work and (said.work or _takes_labels_since(plan, last_label)):
                message = _(
                    "Work done on these rows would go too, so nothing was changed. Read it and confirm. %(work)s"
                )
                raise LaterWorkError((message % {"work": " ".join(said.work)}).strip())
            insert(RemovalStep, "project_id action model data", rows)
            project.stored_reports.all().delete()  # they can quote what goes
            audit.record(by, project, plan.action, **plan.detail, **said.counts)
        if not _finish(project):
            said.unfinished = _("A long read holds the database. The server or the next command will wipe its files.")
    project.refresh_from_db()
    return said


def _takes_labels_since(plan: Plan, last_label: int) -> bool:
    """Call in the transaction that stores the steps. After it, `require_staying` refuses such labels."""
    if connection.features.has_select_for_update:  # waits for those that are being saved
        for rows in rows_among(Answer, plan.doomed[Answer]):
            list(rows.order_by("pk").select_for_update(no_key=True).values_list("pk"))
    new = Label.including_hidden.filter(pk__gt=last_label).values_list("answer", "criterion", "rater")
    return any(any(map(plan.goes, (Answer, Criterion, Rater), ids)) for ids in new)


def tidy(slug: str) -> None:
    """Ends what dead imports and removals left. The caller holds the project's lock."""
    batches.clean_up(slug)
    for project in Project.objects.filter(slug=slug, removal_steps__isnull=False).distinct():
        _finish(project)


def sweep() -> None:
    for slug in set(RemovalStep.objects.values_list("project__slug", flat=True)):
        with suppress(BusyError), project_lock(slug, urgent=False):
            tidy(slug)


def _steps(plan: Plan) -> Iterator[tuple[str, str, Any]]:
    """Deletions come early, since they free unique keys. Tables that others point to come after those others."""
    for table, changes in plan.first_changes.items():
        yield from (("change", table._meta.label, page) for page in in_pages(sorted(changes.items())))
    tables = [*CONTENT, *sorted({*plan.doomed, *plan.replaced} - {*CONTENT}, key=_depth)]
    for table in tables:
        ids = (plan.doomed[table].keys() | plan.replaced[table]) - plan.cascaded[table]
        yield from ((RemovalStep.DELETE, table._meta.label, page) for page in in_pages(sorted(ids)))
    yield from (("add", JudgeVersion._meta.label, [row]) for row in plan.added[JudgeVersion])  # changes point to these
    for table, changes in plan.changes.items():
        staying = [(pk, changes[pk]) for pk in sorted(changes) if not plan.goes(table, pk)]
        yield from (("change", table._meta.label, page) for page in in_pages(staying))
    for table, rows in plan.added.items():
        yield from (("add", table._meta.label, page) for page in in_pages(rows) if table != JudgeVersion)
    yield "change-in-order", "", [(table._meta.label, pk, values) for table, pk, values in plan.last_changes]
    yield _RECOUNT, "", []
    relabelled = sorted(plan.relabelled - plan.doomed[Answer].keys())
    yield from (("consensus", "", page) for page in in_pages(relabelled, consensus_index.ANSWERS_PER_TRANSACTION))
    if plan.purge:
        yield RemovalStep.PURGE, "", []


def _depth(table: Table) -> int:
    return max((1 + _depth(pointer.model) for pointer in pointers_to(table, models.CASCADE)), default=0)


def _encoded(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, default=lambda moment: moment.isoformat())


def _finish(project: Project) -> bool:
    """Whether no step is left. Only a purge can be put off."""
    pace, steps = Pace(), project.removal_steps.order_by("pk")
    with bulk_settings():
        for pk in list(steps.exclude(action=RemovalStep.PURGE).values_list("pk", flat=True)):
            step = steps.get(pk=pk)
            if step.action == _RECOUNT:  # it can be repeated, so it need not be one transaction
                provenance.prune(project, pace)
                _recount(project)
                step.delete()
            else:
                _do(project, step, pace)
    if purge := steps.filter(action=RemovalStep.PURGE):
        uploads.sweep()
        SentForm.objects.exclude(reply__in=SentForm.UNANSWERED).delete()  # a reply can quote what went
        search_index.purge()
        if not purge_sqlite():
            return False
        purge.delete()
    return True


def _do(project: Project, step: RemovalStep, pace: Pace) -> None:
    for tries_left in reversed(range(_TRIES)):
        try:
            with pace.transaction():
                _apply(project, step)
                RemovalStep.objects.filter(pk=step.pk).delete()
            return
        except (IntegrityError, OperationalError):  # on PostgreSQL, a label or verdict can arrive between statements
            if not tries_left:
                raise


def _apply(project: Project, step: RemovalStep) -> None:
    if step.action == RemovalStep.DELETE:
        _delete(apps.get_model(step.model), "id", step.data)
    elif step.action == "change":
        _change(apps.get_model(step.model), step.data)
    elif step.action == "add":
        _add(apps.get_model(step.model), step.data)
    elif step.action == "change-in-order":
        for label, pk, values in step.data:
            _change(apps.get_model(label), [(pk, values)])
    else:
        consensus_index.refresh(project, step.data)


def _delete(table: Table, column: str, ids: list[int]) -> None:
    """In plain SQL, as the ORM would load each row. Dependants are looked up now: some may be newer than the plan."""
    rows = f"FROM {table._meta.db_table} WHERE {column} IN ({', '.join(map(str, ids))})"
    dependants, pointers = pointers_to(table, models.CASCADE), pointers_to(table, models.SET_NULL)
    with connection.cursor() as cursor:
        if dependants or pointers:
            cursor.execute(f"SELECT id {rows} ORDER BY id {'FOR UPDATE' * connection.features.has_select_for_update}")
            if not (found := [pk for (pk,) in cursor.fetchall()]):
                return
            for pointer in pointers:
                pointer.model._base_manager.filter(**{f"{pointer.name}__in": found}).update(**{pointer.name: None})
            for pointer in dependants:
                _delete(pointer.model, pointer.column, found)
        cursor.execute(f"DELETE {rows}")


def _change(table: Table, changes: list[tuple[int, Values]]) -> None:
    alike = defaultdict(list)
    for pk, values in changes:
        alike[tuple(values)].append((*_stored(table, values), pk))
    with connection.cursor() as cursor:
        for columns, rows in alike.items():
            assignments = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in columns)
            cursor.executemany(f"UPDATE {table._meta.db_table} SET {assignments} WHERE id = %s", rows)


def _add(table: Table, rows: list[Values]) -> None:
    for columns, alike in groupby(rows, " ".join):  # in their order, which becomes that of their ids
        insert(table, columns, [_stored(table, values) for values in alike])


def _stored(table: Table, values: Values) -> list[Any]:
    fields: Any = table._meta.get_field
    return [
        value if value is None or type(value) is int else as_stored(fields(column), fields(column).to_python(value))
        for column, value in values.items()
    ]


def _recount(project: Project) -> None:
    from judges.versions.retrieval import mark_all_changed_misses  # it loads numpy, and an import needs none

    project.refresh_from_db()
    mark_all_changed_misses(project)
    planning.drop_dangling(project)
    planning.recount(project)
    for run in Run.objects.open().filter(project=project):
        with transaction.atomic():
            locked = Run.objects.filter(pk=run.pk)
            if locked.select_for_update(no_key=True).values_list("pk").first():
                locked.update(total=F("done") + run.rows.filter(status="pending").count())
