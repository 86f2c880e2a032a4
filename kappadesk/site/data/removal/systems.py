"""Deleting a system."""

from collections import defaultdict

from django.db.models import Q
from django.utils.translation import gettext as _

from annotate.models import Answer, PairQueue, Preference, Submission, System
from judges.models import PairVerdict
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
    if kept := _hand_over_pairs(plan, system):
        message = _("Preferences and pairwise verdicts that stay, since other systems' win rates rest on them: %(n)s.")
        plan.notes.append(message % {"n": f"{kept:,}"})
    if queues := PairQueue.objects.filter(pk__in=plan.doomed[PairQueue]).values_list("a__name", "b__name"):
        names = _(", ").join(_("%(a)s against %(b)s") % {"a": a, "b": b} for a, b in queues)
        plan.notes.append(_("Side-by-side queues that go: %(names)s.") % {"names": names})
    return plan


def _hand_over_pairs(plan: Plan, system: System) -> int:
    """A pair is asked once. So what was said of it passes to a system that gave the same answer to the same rival."""
    preferences = Preference.objects.filter(rater__project=system.project)
    verdicts = PairVerdict.objects.filter(judge__project=system.project).exclude(status="pending")
    compared = set(system.project.pair_queues.values_list("a", "b"))
    for rows in (preferences, verdicts):
        compared.update(rows.order_by().values_list("first_system", "second_system").distinct())
    rivals = {(a, b) for pair in compared if system.pk not in pair for a, b in (pair, pair[::-1])}
    givers = defaultdict(list)
    for answer, giver in Submission.objects.filter(system__in={a for a, _b in rivals}).values_list("answer", "system"):
        givers[answer].append(giver)
    for rows in (preferences, verdicts):
        own = rows.filter(Q(first_system=system) ^ Q(second_system=system))
        for pk, first, second, one, other in own.values_list("pk", "first", "second", "first_system", "second_system"):
            side, answer, rival = ("first", first, other) if one == system.pk else ("second", second, one)
            if heirs := [giver for giver in givers[answer] if (giver, rival) in rivals]:
                plan.doomed[rows.model].pop(pk, None)
                drawn = {"sampled": False} if rows.model is Preference else {}  # drawn from other systems' pairs
                plan.first_changes[rows.model][pk] = {f"{side}_system_id": min(heirs), **drawn}
    return sum(map(len, plan.first_changes.values()))
