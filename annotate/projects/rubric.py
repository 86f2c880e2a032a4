"""A project's criteria, and the edits that leave the meaning of its labels alone."""

from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.db.project_lock import project_lock
from annotate.models import Batch, Criterion, Project, User
from annotate.queues import planning
from kappadesk.errors import ConflictError
from kappadesk.rubrics.scale import Scale


def save_criteria(project: Project, scales: Sequence[Scale], batch: Batch | None = None) -> list[Criterion]:
    """Adds the new criteria and edits the others. Call `planning.recount` afterwards, so that people are asked them."""
    with transaction.atomic():
        known = {
            criterion.name.casefold(): criterion for criterion in Criterion.including_hidden.filter(project=project)
        }
        return [
            _edit(known[scale.name.casefold()], scale)
            if scale.name.casefold() in known
            else Criterion.objects.create(project=project, batch=batch, name=scale.name, **_fields(scale))
            for scale in scales
        ]


def change_rubric(project: Project, scales: Sequence[Scale], *, by: User) -> list[Criterion]:
    """A person's `save_criteria`: what it changes is audited, and asked of people from now on."""
    with project_lock(project.slug), transaction.atomic():
        before = {criterion.pk: criterion.scale for criterion in project.criteria.all()}
        saved = save_criteria(project, scales)
        for criterion in saved:
            if criterion.scale != before.get(criterion.pk):
                action = "criterion-edited" if criterion.pk in before else "criterion-added"
                audit.record(by, project, action, name=criterion.name, version=criterion.version)
    planning.recount(project)
    return saved


def set_retired(criterion: Criterion, retired: bool, *, by: User | None = None) -> None:
    project = criterion.project
    with project_lock(project.slug), transaction.atomic():
        project.lock_row()  # two managers must not retire the last two
        if retired and not project.criteria.filter(retired=False).exclude(pk=criterion.pk).exists():
            raise ConflictError(_("A project needs at least one criterion. Add another before retiring this one."))
        if not retired and criterion.tags.exists():
            raise ConflictError(_("This criterion belongs to a tag's judge. People answer it by giving the tag."))
        if by and retired != criterion.retired:
            audit.record(by, project, "criterion-retired" if retired else "criterion-restored", name=criterion.name)
        criterion.retired = retired
        criterion.save(update_fields=["retired"])
    planning.recount(project)


def is_used(criterion: Criterion) -> bool:
    """Whether anything has been stored on it: labels, gold values, or the judges of the layer above."""
    return any(
        relation.related_model._base_manager.filter(**{relation.field.name: criterion}).exists()  # type: ignore[union-attr]
        for relation in Criterion._meta.related_objects
    )


def _fields(scale: Scale) -> dict[str, object]:
    return {"unit": scale.unit, "question": scale.question, "options": [asdict(option) for option in scale.options]}


def _edit(criterion: Criterion, scale: Scale) -> Criterion:
    before = _fields(criterion.scale)
    if before == _fields(scale):
        return criterion
    if is_used(criterion):
        _check_meaning_is_kept(criterion.scale, scale)
        criterion.earlier_versions.append({"version": criterion.version, **before})
        criterion.version += 1
    del criterion.scale
    vars(criterion).update(_fields(scale))
    criterion.save()
    return criterion


def _check_meaning_is_kept(old: Scale, new: Scale) -> None:
    meanings = {(option.value, option.score, option.merges_into) for option in new.options}
    kept = all((option.value, option.score, option.merges_into) in meanings for option in old.options)
    if not kept or old.unit != new.unit or not old.scores.items() <= new.scores.items():
        message = _(
            "“%(name)s” already has labels or judges, so its unit and its options' values, scores and classes must "
            "stay. You can reword it or add options. For another scale, add a new criterion and retire this one."
        )
        raise ConflictError(message % {"name": old.name})
