"""How other work keeps clear of a removal that has been confirmed, and has not ended."""

from collections.abc import Callable

from django.db.models import Model
from django.utils.translation import gettext as _

from annotate.db.project_lock import require_whole
from annotate.models import AuditEntry, Project, RemovalStep, direct
from kappadesk.errors import ConflictError


def require_staying(project: Project, *rows: tuple[type[Model], int]) -> None:
    """Refuses work on these rows if it would be deleted with them. Call with the answer or question locked."""
    named = [(table._meta.label, pk) for table, pk in rows]
    deletions = f"project_id = %s AND action = %s AND model IN ({', '.join(['%s'] * len(named))})"
    for step in direct.select(RemovalStep, deletions, project.pk, RemovalStep.DELETE, *(model for model, _pk in named)):
        if any(model == step.model and pk in step.data for model, pk in named):
            raise ConflictError(_("A manager is removing this from the project, so your work on it was not saved."))


def watch_removals(project: Project) -> Callable[[], None]:
    """Call before a long read, and call the result after it. That fails if a removal has begun in between."""
    confirmed = AuditEntry.objects.filter(project=project.slug, action__in=RemovalStep.AUDITED_AS)
    before = confirmed.count()
    require_whole(project)

    def require_none() -> None:
        if confirmed.count() != before:
            raise ConflictError(_("Rows were removed from the project while it was being read. Try again."))

    return require_none
