"""From a judge's score to a grade: thresholds that agree best with people, and the chance that the grade is right."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import ne
from typing import Any

from django.utils.translation import gettext as _

from judges.versions import logistic
from judges.versions.open_half import TrainingExample
from kappadesk.errors import ConflictError, InputError
from kappadesk.evaluators.fitted import grade_of, score_features
from kappadesk.evaluators.fitted import graded as graded
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.coefficients import label_kappa

FEWEST_EXAMPLES = 20
FEWEST_QUESTIONS = logistic.FOLDS


def check_fittable(scale: Scale, examples: Sequence[TrainingExample]) -> None:
    if scale.unit != "answer":
        raise InputError(_("This needs a criterion about whole answers, and “%(name)s” is not one.") % vars(scale))
    if len(examples) < FEWEST_EXAMPLES or len({example.question for example in examples}) < FEWEST_QUESTIONS:
        message = _(
            "Learning needs %(least)s labelled answers to %(questions)s or more questions in the open half, and "
            "%(n)s can be used. About half of what you label falls there."
        )
        raise ConflictError(message % {"least": FEWEST_EXAMPLES, "questions": FEWEST_QUESTIONS, "n": len(examples)})
    if len({example.merged for example in examples}) < 2:
        raise ConflictError(_("Every label in the open half is the same, so there is nothing to learn yet."))


def fit(scale: Scale, examples: Sequence[TrainingExample], scores: Mapping[int, float]) -> dict[str, Any]:
    """What goes in a version's `fitted`. `scores` is by answer."""
    usable = [each for each in examples if each.answer_id in scores and each.merged in scale.scores]
    check_fittable(scale, usable)
    numbers, classes = [scores[each.answer_id] for each in usable], [each.merged for each in usable]
    model, _held_out = logistic.fit(
        [score_features(each) for each in numbers], classes, [each.question for each in usable]
    )
    worst_first = sorted(set(classes), key=lambda name: (scale.scores[name], name))
    cuts = best_thresholds(numbers, classes, worst_first, scale.distance)
    return {"thresholds": cuts, "regression": model, "labels": len(usable)}


def best_thresholds(
    scores: Sequence[float],
    classes: Sequence[str],
    worst_first: Sequence[str],
    distance: Callable[[str, str], float] = ne,
) -> list[dict[str, Any]]:
    """The lowest score of each class, for the highest kappa. A class that no range of scores serves is left out.

    Kappa is a ratio of two sums over answers, so Dinkelbach's method finds its exact maximum in a few rounds.
    """
    counts: dict[float, Counter[str]] = defaultdict(Counter)
    for score, name in zip(scores, classes, strict=True):
        counts[score][name] += 1
    levels, shares = sorted(counts), {name: count / len(classes) for name, count in Counter(classes).items()}
    best, kappa = [{"value": max(worst_first, key=shares.__getitem__), "from": 0.0}], 0.0

    def credit(labels: Mapping[str, float]) -> list[float]:
        return [sum(n * (1 - distance(label, name)) for label, n in labels.items()) for name in worst_first]

    observed, by_chance = [(credit(counts[level]), counts[level].total()) for level in levels], credit(shares)
    while True:
        gains = [
            [got - (1 - kappa) * luck * n for got, luck in zip(row, by_chance, strict=True)] for row, n in observed
        ]
        path = _rising_path(gains)
        found = [
            {"value": worst_first[code], "from": (levels[place - 1] + levels[place]) / 2 if place else 0.0}
            for place, code in enumerate(path)
            if not place or code != path[place - 1]
        ]
        reached = label_kappa(classes, [grade_of(found, score) for score in scores], distance) or 0
        if reached <= kappa + 1e-12:
            return best
        best, kappa = found, reached


def _rising_path(gains: list[list[float]]) -> list[int]:
    """A column for each row, never going left, with the greatest sum."""
    totals = [gains[0]]
    for row in gains[1:]:
        totals.append([gain + max(totals[-1][: column + 1]) for column, gain in enumerate(row)])
    path, column = [], len(gains[0]) - 1
    for row in reversed(totals):
        column = max(range(column + 1), key=row.__getitem__)
        path.append(column)
    return path[::-1]
