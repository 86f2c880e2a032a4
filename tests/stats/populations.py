"""Synthetic systems, people and judges whose true figures are known."""

import numpy as np

from kappadesk.stats.predictors import verdict_predictor

BOUNDS = (-1, 1)
GRADE_SCORES = np.array([1, 0.5, 0, -1])
MERGED = np.array([0, 0, 1, 2])
VERDICT_SCORES = np.array([1.0, 0, -1])

TYPICAL = (0.5, 0.15, 0.15, 0.2)
STRONG = (0.92, 0.03, 0.02, 0.03)  # scores 0.905
NO_HALVES = (0.65, 0, 0.15, 0.2)


def shares_exactly(rng, shares, size):
    return rng.permutation(np.repeat(np.arange(len(shares)), np.round(np.array(shares) * size).astype(int)))


def noisy(rng, codes, error, classes=3):
    """Each code becomes one of the others with probability `error`."""
    return np.where(rng.random(codes.shape) < error, (codes + rng.integers(1, classes, codes.shape)) % classes, codes)


def graded(rng, shares=TYPICAL, error=0.15, size=1000):
    """People's scores and a judge's verdicts."""
    grades = shares_exactly(rng, shares, size)
    return GRADE_SCORES[grades], noisy(rng, MERGED[grades], error)


def lenient(rng, size=1000):
    """The judge is right, but for passing incorrect answers that are 2% of all."""
    scores, verdicts = graded(rng, NO_HALVES, 0, size)
    verdicts[np.flatnonzero(scores == -1)[: size // 50]] = 0
    return scores, verdicts


def judge(verdicts):
    return verdict_predictor(verdicts, VERDICT_SCORES, BOUNDS)


def keep(scores, rows):
    labels = np.full(len(scores), np.nan)
    labels[rows] = scores[rows]
    return labels


def sampled(rng, scores, n):
    return keep(scores, rng.choice(len(scores), n, replace=False))


def rated(rng, questions, systems, shares, errors):
    """True classes, one column of ratings per error rate, and question ids.

    Half of a question's answers repeat its first one, with the same ratings, as near-identical answers would.
    """
    truth = rng.choice(len(shares), (questions, systems), p=shares)
    columns = np.stack([truth, *(noisy(rng, truth, error, len(shares)) for error in errors)], axis=2)
    columns = np.where(rng.random((questions, systems, 1)) < 0.5, columns[:, :1], columns).reshape(
        questions * systems, -1
    )
    return columns[:, 0], columns[:, 1:], np.repeat(np.arange(questions), systems)


def nq301_tables(rows, judges=("gpt-4", "text-davinci-003", "bem")):
    """Question by system: scores (NaN where unrated), verdict codes for each judge, and an id per distinct answer."""
    grades = {"perfect": 1, "missing": 0, "incorrect": -1}
    codes = {"accurate": 0, "missing": 1, "incorrect": 2, None: -1}
    shape = (-1, len({row["system"] for row in rows}))
    scores, verdicts, answers, ids = [], [], [], {}
    for row in rows:
        labels = row.get("labels", [])
        settled = [label for label in labels if label.get("source") == "adjudication"] or labels
        scores.append(np.mean([grades[label["value"]] for label in settled]) if settled else np.nan)
        given = {verdict["judge"]: verdict.get("value") for verdict in row.get("verdicts", [])}
        verdicts.append([codes[given.get(name)] for name in judges])
        answers.append(ids.setdefault((row["question"], row["answer"].strip()), len(ids)))
    return (
        np.reshape(scores, shape),
        [column.reshape(shape) for column in np.array(verdicts).T],
        np.reshape(answers, shape),
    )
