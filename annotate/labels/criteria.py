"""Finds a criterion, or one of its values, by what a person typed."""

from django.utils.translation import gettext as _

from annotate.models import Criterion, Project
from kappadesk.errors import InputError, NotFoundError
from kappadesk.text.storable import storable


def find_criterion(project: Project, name: str = "") -> Criterion:
    """Without a name, the project's first. Retired criteria keep their labels, so they are found by name."""
    criteria = list(project.criteria.order_by("retired", "id"))
    for criterion in criteria:
        if not name or criterion.name.casefold() == name.strip().casefold():
            return criterion
    message = _("The project has no criterion “%(name)s”. Its criteria are: %(names)s.")
    raise NotFoundError(message % {"name": name, "names": ", ".join(map(str, criteria))})


def checked_value(criterion: Criterion, text: str) -> str:
    value = criterion.scale.find(text)
    if value is None:
        message = _("“%(value)s” is not a value of %(criterion)s. Its values are: %(values)s.")
        allowed = ", ".join(criterion.scale.values)
        raise InputError(message % {"value": storable(text[:80]), "criterion": criterion.name, "values": allowed})
    return value
