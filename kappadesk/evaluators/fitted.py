"""Applies what a judge has learned from labels: thresholds on its score, and a logistic regression."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from kappadesk.evaluators.base import Case, Judgement, Model, Setup
from kappadesk.evaluators.registry import EVALUATORS, evaluating
from kappadesk.rubrics.scale import Scale
from kappadesk.text.statements import split_statements

Features = Mapping[str, float]  # a feature that is not named is 0


def grader(name: str, setup: Setup, fitted: Mapping[str, Any]) -> Callable[[Case, Model], Judgement]:
    """All that one judge version does with an answer, on the site and away from it."""
    judge, splits = evaluating(name, setup), reads_statements(name, setup.scale)

    def grade(case: Case, model: Model) -> Judgement:
        if splits and case.statements is None:
            case = replace(case, statements=split_statements(case.answer))
        return graded(fitted, judge(case, model))

    return grade


def reads_statements(name: str, scale: Scale) -> bool:
    return EVALUATORS[name].reads_statements or scale.unit in ("statement", "citation")


def graded(fitted: Mapping[str, Any], judgement: Judgement) -> Judgement:
    """Keeps the score, and adds the grade and its calibrated probability."""
    if "thresholds" not in fitted or judgement.status != "scored" or judgement.score is None:
        return judgement
    value = grade_of(fitted["thresholds"], judgement.score)
    chance = probabilities(fitted["regression"], score_features(judgement.score)).get(value, 0.0)
    return replace(judgement, value=value, confidence=round(chance, 6))


def probabilities(model: Mapping[str, Any], features: Features) -> dict[str, float]:
    sums = [
        intercept + sum(weights[place] * features.get(name, 0.0) for name, weights in model["weights"].items())
        for place, intercept in enumerate(model["intercepts"])
    ]
    odds = [math.exp(each - max(sums)) for each in sums]
    return {name: each / sum(odds) for name, each in zip(model["classes"], odds, strict=True)}


def grade_of(thresholds: Sequence[Mapping[str, Any]], score: float) -> str:
    return next((each for each in reversed(thresholds) if score >= each["from"]), thresholds[0])["value"]


def score_features(score: float) -> dict[str, float]:
    """Scores pile up at the ends, where a line alone would be too unsure or too sure."""
    return {"score": score, "lowest": float(score <= 0), "highest": float(score >= 1)}
