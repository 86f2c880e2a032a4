import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError
from django.db.models import QuerySet

from annotate.models import AuditEntry, Project, User
from annotate.web.middleware import is_disk_full

logger = logging.getLogger(__name__)


def record(user: User | None, project: Project | None, action: str, **detail: Any) -> None:
    """`user` is None on the command line. `action` is a short code, such as "role-changed" or "exported"."""
    AuditEntry.objects.create(
        actor=user.username if user else "", project=project.slug if project else "", action=action, detail=detail
    )


@contextmanager
def if_there_is_room(what: str) -> Iterator[None]:
    """For recording that data is taken out, which must work on a full disk. The server's log gets `what` instead."""
    try:
        yield
    except OperationalError as error:
        if not is_disk_full(error):
            raise
        logger.warning("The database's disk is full, so this is not in the audit log: %s.", what)


def entries_of(project: Project) -> QuerySet[AuditEntry]:
    """Newest first. A deleted project may have had the same slug, and its entries are not this one's."""
    return AuditEntry.objects.filter(project=project.slug, time__gte=project.created).order_by("-id")
