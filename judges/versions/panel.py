"""Several judges as one: the average of their scores, as in CRAG's paper, or their vote."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.models import Criterion
from judges.models import Judge, JudgeVersion, Verdict
from judges.versions.members import MemberVerdicts, member_names, member_verdicts, reads_verdicts, versions_in_use
from kappadesk.errors import InputError
from kappadesk.evaluators.asking import step
from kappadesk.evaluators.base import Case, Evaluator, Judgement
from kappadesk.rubrics.scale import Scale

METHODS = ("average", "vote")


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
    return [_decide(verdicts, scale, method) for verdicts in member_verdicts(version, cases).values()]


def _decide(verdicts: MemberVerdicts, scale: Scale, method: str) -> Judgement:
    """Every member must have a verdict: a panel of whoever happened to answer would be another judge."""
    for name, verdict in verdicts.items():
        if verdict is None or verdict.status not in (Verdict.Status.SCORED, Verdict.Status.NOT_APPLICABLE):
            return Judgement("failed", reason=f"“{name}” has no verdict on this answer. Run it, then retry.")
    for name, verdict in verdicts.items():
        if verdict.status == Verdict.Status.NOT_APPLICABLE:
            return Judgement("not_applicable", reason=f"“{name}” does not apply to this answer.")
    detail = {"steps": [step(name, each.value or f"{each.score:.2f}") for name, each in verdicts.items()]}
    if method == "average":
        shares = [_share(verdict, scale) for verdict in verdicts.values()]
        if None in shares:
            return Judgement("not_applicable", reason="A member chose an option that has no score.", detail=detail)
        return Judgement(score=fmean(share or 0 for share in shares), detail=detail)
    if silent := [name for name, verdict in verdicts.items() if not verdict.value]:
        return Judgement("failed", reason=f"“{silent[0]}” gave a score, so it cannot vote.")
    votes = Counter(scale.merge(verdict.value) for verdict in verdicts.values())
    most = max(votes.values())
    leaders = [value for value in scale.classes if votes[value] == most]
    winner = min(leaders, key=lambda value: scale.scores.get(value, scale.bounds[1] + 1))
    reason = f"{most} of {len(verdicts)} votes." + (" A tie goes to the worse verdict." if len(leaders) > 1 else "")
    return Judgement(value=winner, confidence=most / len(verdicts), reason=reason, detail=detail)


def _share(verdict: Any, scale: Scale) -> float | None:
    """From 0 for the worst option to 1 for the best."""
    if not verdict.value:
        return verdict.score
    low, high = scale.bounds
    return (scale.scores[verdict.value] - low) / (high - low) if verdict.value in scale.scores else None
