from typing import Any

from annotate.models import AuditEntry, Project, User


def record(user: User | None, project: Project | None, action: str, **detail: Any) -> None:
    """`user` is None on the command line. `action` is a short code, such as "role-changed" or "exported"."""
    AuditEntry.objects.create(
        actor=user.username if user else "", project=project.slug if project else "", action=action, detail=detail
    )
