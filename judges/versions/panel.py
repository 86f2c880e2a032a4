"""Several judges as one: the average of their scores, as in CRAG's paper, or their vote."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.models import Criterion
from judges.models import Judge, JudgeVersion, Verdict
from judges.versions.members import member_names, member_verdicts, reads_verdicts, versions_in_use
from kappadesk.errors import InputError
from kappadesk.evaluators.base import Case, Evaluator, Judgement
from kappadesk.evaluators.combining import METHODS, panel_judgement

KIND = Evaluator(
    "panel",
    "CRAG",
    gettext_noop("The average or the vote of several of your judges."),
    reads_verdicts,
    gives="score",
    needs_members=True,
)


def checked_settings(judge: Judge, given: Mapping[str, Any]) -> dict[str, Any]:
    """Pins the members to their current versions."""
    if unknown := given.keys() - {"members", "method"}:
        raise InputError(f"“panel” has no setting “{min(unknown)}”. It has: members, method.")
    method = given.get("method", METHODS[0])
    if method not in METHODS:
        raise InputError(_("A panel's method is “average” or “vote”."))
    chosen, eligible = member_names(given), candidates(judge.criterion)
    if len(chosen) < 2 or not eligible.keys() >= set(chosen):
        message = _("A panel's members are two or more judges of “%(criterion)s”. Its judges are: %(names)s.")
        raise InputError(message % {"criterion": judge.criterion.name, "names": ", ".join(eligible) or "–"})
    if not judge.criterion.scale.scores or len(set(judge.criterion.scale.bounds)) == 1:
        raise InputError(_("A panel needs a criterion whose options have different scores."))
    for name in chosen if method == "vote" else ():
        first = eligible[name].verdicts.filter(status=Verdict.Status.SCORED).first()
        if first and not first.value:
            raise InputError(_("“%(name)s” gives scores, so it cannot vote. Take the average.") % {"name": name})
    return {"method": method, "members": [{"judge": name, "version": eligible[name].number} for name in chosen]}


def candidates(criterion: Criterion) -> dict[str, JudgeVersion]:
    """The judges that it may read, by name."""
    in_use = versions_in_use(criterion.project_id).items()
    return {
        name: each
        for name, each in in_use
        if each.judge.criterion_id == criterion.pk and "members" not in each.settings
    }


def combine(version: JudgeVersion, cases: Mapping[int, Case]) -> list[Judgement]:
    scale, method = version.judge.criterion.scale, version.settings["method"]
    return [panel_judgement(verdicts, scale, method) for verdicts in member_verdicts(version, cases).values()]
