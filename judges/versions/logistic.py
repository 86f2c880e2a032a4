"""A logistic regression that scikit-learn fits, and that is stored and applied as plain numbers."""

from collections.abc import Sequence
from typing import Any

from annotate.db import background
from kappadesk.evaluators.fitted import Features

FOLDS = 5
_STRENGTHS = (0.01, 0.1, 1.0, 10.0)  # scikit-learn's C
_DIGITS = 6  # so that the same labels give the same version
_LEAST_CHANCE = 1e-3  # of a class that a fold never saw


def fit(rows: Sequence[Features], classes: Sequence[str], questions: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The model, and its class for each row when that row's question is held out. It needs two questions."""
    import numpy as np
    from sklearn.model_selection import GroupKFold

    names, known = sorted({name for row in rows for name in row}), sorted(set(classes))
    table = np.array([[row.get(name, 0.0) for name in names] for row in rows], float)
    codes = np.array([known.index(name) for name in classes])
    folds = list(GroupKFold(min(FOLDS, len(set(questions)))).split(table, codes, questions))

    def held_out(strength: float) -> Any:
        chances = np.zeros((len(rows), len(known)))
        for learning, testing in folds:
            background.give_way()
            present = np.unique(codes[learning])
            if len(present) == 1:
                chances[testing, present[0]] = 1
            else:
                model = _pipeline(strength).fit(table[learning], codes[learning])
                chances[np.ix_(testing, present)] = model.predict_proba(table[testing])
        return chances

    tried = {strength: held_out(strength) for strength in _STRENGTHS}
    best = max(tried, key=lambda each: np.log(tried[each][np.arange(len(codes)), codes] + _LEAST_CHANCE).sum())
    scaler, regression = _pipeline(best).fit(table, codes).named_steps.values()
    weights = regression.coef_ / scaler.scale_
    intercepts = regression.intercept_ - weights @ scaler.mean_
    if len(known) == 2:  # scikit-learn gives one row, for the second class against the first
        weights, intercepts = np.vstack([np.zeros(len(names)), weights]), np.append(0, intercepts)
    stored = {
        "classes": known,
        "intercepts": (intercepts.round(_DIGITS) + 0.0).tolist(),
        "weights": dict(zip(names, (weights.T.round(_DIGITS) + 0.0).tolist(), strict=True)),
    }
    return stored, [known[code] for code in tried[best].argmax(axis=1)]


def _pipeline(strength: float) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=1000))
