"""Seeded simulations of marked words, in the form of tests/stats/simulations.py."""

from functools import partial

import numpy as np

from kappadesk.stats.characters import character_agreement
from kappadesk.stats.predictors import verdict_predictor
from tests.stats.simulations import both_targets


def marked_answers(rng, size, marked=0.35, missed=0.25, false_alarms=0.1, spread=0.9, systems=1, whole=(0, 0)):
    """Each answer's four counts. Lengths are skewed, and a question's answers share how hard it is.

    `whole` has the chances that people, and that the judge, mark all of an answer.
    """
    hard = np.repeat(rng.gamma(2, 0.5, size), systems) if systems > 1 else np.ones(size)
    count = len(hard)
    length = rng.lognormal(5.8, 0.6, count).round() + 20

    def stretch(chance):
        return (rng.random(count) < chance * hard) * np.minimum(rng.lognormal(3.5, spread, count), length / 2).round()

    people = stretch(marked)
    overlap = np.where(rng.random(count) < 2 * missed, rng.beta(4, 1, count), 1)
    both = (people * overlap * (rng.random(count) > missed * hard)).round()
    extra = stretch(false_alarms)
    if any(whole):
        by_people, by_judge = rng.random((2, count)) < np.array(whole)[:, None]
        people = np.where(by_people, length - extra, people)
        both, extra = np.where(by_judge, people, both), np.where(by_judge, length - people, extra)
    return np.column_stack([length - people - extra, extra, people - both, both])


def characters(rng, systems=1, **judge):
    neither, extra, missed, both = marked_answers(rng, 200_000, systems=systems, **judge).sum(axis=0)
    truth = {
        "kappa": 2
        * (both * neither - extra * missed)
        / ((both + extra) * (extra + neither) + (both + missed) * (missed + neither)),
        "precision": both / (both + extra),
        "recall": both / (both + missed),
        "f1": 2 * both / (2 * both + extra + missed),
    }

    def trial(rng, n):
        tables = marked_answers(rng, n // systems, systems=systems, **judge)
        found = character_agreement(tables, np.arange(len(tables)) // systems)
        return {name: (getattr(found, name), value) for name, value in truth.items()}

    return trial


def share_of_answers(rng, **judge):
    _neither, extra, missed, both = marked_answers(rng, 2000, **judge).T
    said = verdict_predictor((extra + both > 0).astype(int), (0, 1), (0, 1))
    return both_targets((missed + both > 0).astype(float), [said], (0, 1))


SPANS = {
    "a fair judge": characters,
    "a near-perfect judge": partial(characters, missed=0.02, false_alarms=0.01),
    "a poor judge": partial(characters, missed=0.6, false_alarms=0.5),
    "marks in 8% of answers": partial(characters, marked=0.08, false_alarms=0.03),
    "a few very long marks": partial(characters, spread=1.6),
    "the judge marks 2% of answers whole": partial(characters, missed=0.05, false_alarms=0.02, whole=(0, 0.02)),
    "people mark 2% of answers whole": partial(characters, missed=0.05, false_alarms=0.02, whole=(0.02, 0)),
    "five systems": partial(characters, systems=5),
    "share of answers marked": share_of_answers,
    "share of answers, 8% marked": partial(share_of_answers, marked=0.08, false_alarms=0.03),
}
