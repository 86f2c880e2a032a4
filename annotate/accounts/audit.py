from typing import Any

from django.db.models import QuerySet

from annotate.models import AuditEntry, Project, User


def record(user: User | None, project: Project | None, action: str, **detail: Any) -> None:
    """`user` is None on the command line. `action` is a short code, such as "role-changed" or "exported"."""
    AuditEntry.objects.create(
        actor=user.username if user else "", project=project.slug if project else "", action=action, detail=detail
    )


def entries_of(project: Project) -> QuerySet[AuditEntry]:
    """Newest first. A deleted project may have had the same slug, and its entries are not this one's."""
    return AuditEntry.objects.filter(project=project.slug, time__gte=project.created).order_by("-id")
