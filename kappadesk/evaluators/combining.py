"""The verdict of a panel or of `learned`, from those of its members."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from kappadesk.evaluators.asking import step
from kappadesk.evaluators.base import Case, Judgement
from kappadesk.evaluators.features import lexical_features
from kappadesk.evaluators.fitted import graded, probabilities
from kappadesk.rubrics.scale import Scale
from kappadesk.text.language import gettext_noop as _

PANEL, LEARNED = "panel", "learned"
METHODS = ("average", "vote")

MemberVerdicts = Mapping[str, Any]  # each member's verdict on one answer, by name. None: not attempted


def combined(
    kind: str, settings: Mapping[str, Any], fitted: Mapping[str, Any], scale: Scale, case: Case, said: MemberVerdicts
) -> Judgement:
    if kind == PANEL:
        return panel_judgement(said, scale, settings["method"])
    return learned_judgement(case, said, settings["lexical"], fitted)


def panel_judgement(verdicts: MemberVerdicts, scale: Scale, method: str) -> Judgement:
    """Every member must have a verdict: a panel of whoever happened to answer would be another judge."""
    for name, verdict in verdicts.items():
        if verdict is None or verdict.status not in ("scored", "not_applicable"):
            return _not_run(name)
    for name, verdict in verdicts.items():
        if verdict.status == "not_applicable":
            return Judgement("not_applicable", reason=_("“%(name)s” does not apply to this answer.") % {"name": name})
    detail = {"steps": [step(name, each.value or f"{each.score:.2f}") for name, each in verdicts.items()]}
    if method == "average":
        shares = [_share(verdict, scale) for verdict in verdicts.values()]
        if None in shares:
            return Judgement("not_applicable", reason=_("A member chose an option that has no score."), detail=detail)
        return Judgement(score=fmean(share or 0 for share in shares), detail=detail)
    if silent := [name for name, verdict in verdicts.items() if not verdict.value]:
        return Judgement("failed", reason=_("“%(name)s” gave a score, so it cannot vote.") % {"name": silent[0]})
    votes = Counter(scale.merge(verdict.value) for verdict in verdicts.values())
    most = max(votes.values())
    leaders = [value for value in scale.classes if votes[value] == most]
    winner = min(leaders, key=lambda value: scale.scores.get(value, scale.bounds[1] + 1))
    reason = _("%(n)s of %(total)s votes.") % {"n": most, "total": len(verdicts)} + (
        " " + _("A tie goes to the worse verdict.") if len(leaders) > 1 else ""
    )
    return Judgement(value=winner, confidence=most / len(verdicts), reason=reason, detail=detail)


def _share(verdict: Any, scale: Scale) -> float | None:
    """From 0 for the worst option to 1 for the best."""
    if not verdict.value:
        return verdict.score
    low, high = scale.bounds
    return (scale.scores[verdict.value] - low) / (high - low) if verdict.value in scale.scores else None


def learned_judgement(case: Case, said: MemberVerdicts, lexical: bool, fitted: Mapping[str, Any]) -> Judgement:
    for name, verdict in said.items():
        if verdict is None:
            return _not_run(name)
    if not lexical and not any(map(is_scored, said.values())):
        return Judgement("not_applicable", reason=_("The judges that it reads gave no verdict on this answer."))
    if "thresholds" in fitted:
        return graded(fitted, Judgement(score=next(iter(said.values())).score))
    features = learned_features(case, said, lexical)
    chances = probabilities(fitted["regression"], features)
    value = max(chances, key=chances.__getitem__)
    steps = [step(name, f"{chance:.0%}") for name, chance in sorted(chances.items(), key=lambda pair: -pair[1])]
    return Judgement(value=value, confidence=round(chances[value], 6), detail={"steps": steps})


def learned_features(case: Case, said: MemberVerdicts, lexical: bool) -> dict[str, float]:
    features = lexical_features(case) if lexical else {}
    for name, verdict in said.items():
        if is_scored(verdict) and verdict.value:
            features[f"{name} says {verdict.value}"] = 1.0
            if verdict.confidence is not None:
                features[f"{name} is sure of {verdict.value}"] = verdict.confidence
        if is_scored(verdict) and verdict.score is not None:
            features |= {f"{name} gives a score": 1.0, f"{name} scores": verdict.score}
    return features


def is_scored(verdict: Any) -> bool:
    return verdict.status == "scored"


def _not_run(name: str) -> Judgement:
    reason = _("“%(name)s” has no verdict on this answer. Run it, then retry.")
    return Judgement("failed", reason=reason % {"name": name})
