"""Deleting a system."""

from django.utils.translation import gettext as _

from annotate.models import Answer, Submission, System
from kappadesk.errors import ConflictError
from kappadesk.site.data.removal.plan import Plan


def plan_deletion(system: System) -> Plan:
    """Its answers go, with their labels and verdicts, unless another system gave them too. The questions stay."""
    if system.runs.filter(finished=None).exists():  # what it stored meanwhile would be left without a system
        raise ConflictError(_("Its answers are still being collected. Wait for that run, or cancel it."))
    title = _("Delete the system “%(name)s”") % {"name": system.name}
    plan = Plan(system.project, title, "system-deleted", name=system.name)
    others = Submission.objects.filter(system__project=system.project).exclude(system=system)
    given = set(system.submissions.values_list("answer", flat=True))
    shared = given.intersection(others.values_list("answer", flat=True))
    plan.remove(Answer, given - shared)
    plan.remove(System, [system.pk])
    plan.notes.append(_("The questions stay, and so does any answer that another system gave too, with its labels."))
    return plan
