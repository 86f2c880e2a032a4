"""The APIs that models may call from the server. Only the administrator sets an address, and allows operations."""

from collections.abc import Collection, Iterable, Mapping

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.accounts import audit
from annotate.models import User
from judges.models import Run, ToolService
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.llm.tools.openapi import Operation, check_choice
from kappadesk.text.storable import storable

_NOT_ALLOWED = gettext_noop("The administrator does not allow these tools on the server. Use the command line.")


def find_tools(name: str) -> ToolService:
    if service := ToolService.objects.filter(name=storable(name.strip())).first():
        return service
    raise NotFoundError(_("There are no tools “%(name)s”. The administrator can add them.") % {"name": name})


def routes_of(operations: Iterable[Operation]) -> dict[str, str]:
    return {each.name: f"{each.method} {each.path}" for each in operations}


def save_tools(service: ToolService, by: User, *, name: str, operations: Mapping[str, str]) -> None:
    if not operations:
        raise InputError(_("Choose at least one operation."))
    service.name, service.operations = storable(name), dict(operations)
    try:
        with transaction.atomic():
            service.save()
            audit.record(by, None, "endpoint-saved", name=service.name, base_url=service.url)
            _pause_runs(service.url)
    except IntegrityError:
        raise ConflictError(_("There are already tools with this name or address.")) from None


def delete_tools(service: ToolService, by: User) -> None:
    with transaction.atomic():
        audit.record(by, None, "endpoint-deleted", name=service.name, base_url=service.url)
        service.delete()
        _pause_runs(service.url)


def checked(service: ToolService, names: Collection[str]) -> tuple[str, ...]:
    """A manager's choice among the allowed operations."""
    chosen = set(names)
    check_choice(sorted(service.operations), sorted(chosen - service.operations.keys()), len(chosen))
    return tuple(chosen)


def is_allowed(url: str, names: Collection[str]) -> bool:
    service = ToolService.objects.filter(url=url).first()
    return service is not None and set(names) <= service.operations.keys()


def check_allowed(url: str, names: Collection[str]) -> None:
    if not is_allowed(url, names):
        raise InputError(_NOT_ALLOWED)


def _pause_runs(url: str) -> None:
    for run in Run.objects.filter(state=Run.State.RUNNING, borrows_key=False, options__tools=url):
        if not is_allowed(url, run.options["operations"]):
            Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(state=Run.State.PAUSED, cause=_NOT_ALLOWED)
