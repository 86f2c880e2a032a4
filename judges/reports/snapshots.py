"""Reports as they stood. A snapshot holds the numbers, so it can still be shown in any format and language."""

from contextlib import suppress

from django.utils.translation import gettext as _
from pydantic import TypeAdapter

from annotate.accounts import audit
from annotate.models import Project, User
from judges.models import Snapshot
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.report.document import lay_out
from kappadesk.report.formats import as_data
from kappadesk.report.values import SCHEMA_VERSION, Report
from kappadesk.text.storable import storable

LONGEST_NAME = 100


def save_snapshot(project: Project, report: Report, name: str, user: User | None) -> Snapshot:
    name = " ".join(storable(name).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(_("A snapshot needs a name of up to %(n)s characters.") % {"n": LONGEST_NAME})
    if project.snapshots.filter(name=name).exists():
        raise ConflictError(_("There is already a snapshot “%(name)s”. Choose another name.") % {"name": name})
    snapshot = Snapshot.objects.create(project=project, name=name, report=as_data(report))
    audit.record(user, project, "snapshot-saved", name=name, criterion=report.criterion.name)
    return snapshot


def find_snapshot(project: Project, name: str) -> Snapshot:
    snapshot = project.snapshots.filter(name=" ".join(storable(name).split())).first()
    if snapshot is None:
        known = ", ".join(project.snapshots.order_by("id").values_list("name", flat=True)) or _("none yet")
        message = _("The project has no snapshot “%(name)s”. Its snapshots are: %(names)s.")
        raise NotFoundError(message % {"name": name, "names": known})
    return snapshot


def report_of(snapshot: Snapshot) -> Report:
    """A snapshot that came with an import can hold anything."""
    with suppress(ValueError, LookupError, TypeError, ArithmeticError, StopIteration):
        report = TypeAdapter(Report).validate_python(snapshot.report)
        if report.schema_version <= SCHEMA_VERSION:
            lay_out(report)  # parts of the right types may still not fit together
            return report
    message = _("The snapshot “%(name)s” cannot be read. It is damaged, or was saved by a newer Kappadesk.")
    raise ConflictError(message % {"name": snapshot.name})


def delete_snapshot(snapshot: Snapshot, user: User | None) -> None:
    audit.record(user, snapshot.project, "snapshot-deleted", name=snapshot.name)
    snapshot.delete()
