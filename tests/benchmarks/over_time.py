"""How well forecasts, periods, unpaired differences and flags hold: python -m tests.benchmarks.over_time --nq301 DIR"""

import argparse
import sys
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np

from kappadesk.report.differences import difference
from kappadesk.report.drift import errors_by_release
from kappadesk.report.forecasts import Forecaster
from kappadesk.report.releases import timeline
from kappadesk.report.scores import Scorer
from kappadesk.report.trend import changes, release_reports
from kappadesk.site.demos import nq301
from kappadesk.stats.correction import Target, corrected_score, unpaired_difference
from kappadesk.stats.forecast import Judged, forecast
from tests.benchmarks.results import add_write_option, header, row, section
from tests.over_time.series import counted, graded, release, sampled
from tests.stats.populations import BOUNDS, judge, keep, nq301_tables

LEAST_COVERAGE, MOST_FALSE_ALARMS = 0.93, 0.1
WEEK = 1000  # questions
FIRST_LABELS, LATER_LABELS = 150, 50


def holds(estimate, truth):
    return estimate.low - 1e-9 <= truth <= estimate.high + 1e-9


def measure(draw, draws):
    """The mean of each figure that `draw` yields, over seeded draws."""
    found = defaultdict(list)
    for seed in range(draws):
        for name, value in draw(np.random.default_rng(seed)):
            found[name].append(value)
    return {name: np.mean(values) for name, values in found.items()}


def end_to_end(releases):
    """Each release's answer ids, and by id people's scores and the judges' verdicts."""
    people, verdicts = (np.hstack(each) for each in zip(*releases, strict=True))
    return np.split(np.arange(len(people)), np.cumsum([len(each) for each, _ in releases])[:-1]), people, verdicts


def forecasts(answers, people, face, sizes, only=None):
    """Forecasts each release before its own labels. Its first `sizes` answers are then labelled."""
    givers, labels = np.zeros(len(people), int), np.full(len(people), np.nan)
    for place, ids in reversed(list(enumerate(answers))):
        givers[ids] = place
    judged = Judged(face, np.unique(face, return_inverse=True)[1], givers, np.zeros(len(people), bool))
    weights = [np.bincount(ids, minlength=len(people)) / len(ids) for ids in answers]
    for place, (ids, size) in enumerate(zip(answers, sizes, strict=True)):
        if place and only in (None, place):
            of = partial(forecast, judged, labels, ~np.isnan(labels), scale=BOUNDS)
            change, score = weights[place] - weights[place - 1], of(weights[place], bounds=(-1, 1))
            yield "estimate", score
            yield "score", holds(score, weights[place] @ people)
            yield "difference", holds(of(change, bounds=(-2, 2)), change @ people)
            yield from [("half-width", score.width / 2)] * (place >= 4)
        labels[ids[:size]] = people[ids[:size]]


def in_series(answers, people, face, only=None):
    sizes = [FIRST_LABELS] + [LATER_LABELS] * (len(answers) - 1)
    return (each for each in forecasts(answers, people, face, sizes, only) if each[0] != "estimate")


def nq301_series(tables, rng):
    """Its twelve systems in a random order, on the questions for which people rated every answer."""
    scores, (verdicts, *_others), ids = tables
    people, face = np.zeros((2, ids.max() + 1))
    people[ids], face[ids] = np.nan_to_num(scores), np.array([1, 0, -1, 0])[verdicts]
    rated = rng.permutation(ids[~np.isnan(scores).any(axis=1)])
    return in_series(list(rng.permutation(rated.T)), people, face)


def synthetic_series(rng, drifts=False):
    """Eight releases. The judge's error rates vary by a quarter, or it lets 35% through on the last release."""
    rates = np.array([0.12, 0.05]) * rng.normal(1, 0.25, (8, 2)).clip(0)
    if drifts:
        rates[-1, 0] = 0.35
    answers, people, verdicts = end_to_end([release(rng, WEEK, rng.uniform(0.4, 0.7), *each) for each in rates])
    return in_series(answers, people, verdicts[0], 7 if drifts else None)


def falling_series(rng):
    """The judge's error rates never change. Five releases score 0.84, and the sixth 0.2."""
    answers, people, verdicts = end_to_end([release(rng, WEEK, score) for score in [0.84] * 5 + [0.2]])
    return in_series(answers, people, verdicts[0], 5)


@cache
def six_samples(labels, traffic):
    """Answers are drawn independently of their places, so one random order serves every draw."""
    rng, answers = np.random.default_rng(0), np.split(np.arange(6 * WEEK), 6)
    questions = rng.permutation(6 * WEEK) if traffic else np.tile(rng.permutation(WEEK), 6)
    starts = [ids[np.argsort(questions[ids])[:n]] for ids, n in zip(answers, labels, strict=True)]
    return sampled(answers, questions, np.concatenate(starts), traffic=traffic)


def six_weeks(rng, labels, *, changed, traffic=True, judges=1):
    """From the fifth week on, if `changed`, the score is 0.71 and not 0.84, and the judge lets through 35%, not 12%."""
    truths = [(0.71, 0.35) if changed and week >= 4 else (0.84, 0.12) for week in range(6)]
    answers, people, verdicts = end_to_end([release(rng, WEEK, *each, judges=judges) for each in truths])
    evidence, said = graded(six_samples(tuple(labels), traffic), people, verdicts)
    scorer = Scorer(evidence, said, Target.THIS_SET)
    releases = release_reports(Forecaster(scorer))
    trend, since_first = changes(scorer, releases)
    flags = [errors_by_release(evidence, each, timeline(evidence)) for each in said]
    real = [each.real for each in (*trend, since_first)]
    yield "regression", real[3] or real[5] if changed else any(real)
    yield "drift", any(each.flagged for own in flags for each in own[4 if changed else 0 :])
    yield "either", any(real) or any(each.flagged for own in flags for each in own)
    yield from (("weeks", holds(each.score, people[ids].mean())) for each, ids in zip(releases, answers, strict=True))
    yield from (("changes", holds(step.difference, truths[at + 1][0] - truths[at][0])) for at, step in enumerate(trend))
    if traffic:
        yield "whole", holds(scorer.score(evidence.systems[0]).best.estimate, people.mean())


def two_weeks(rng, labels):
    """The step at which both change, on arrays alone, which allows many more draws."""
    weeks = (release(rng, WEEK, *truth) for truth in ((0.71, 0.35), (0.84, 0.12)))
    scores = (
        corrected_score(keep(people, range(labels)), [judge(1 - said[0])], BOUNDS, target=Target.QUESTIONS_LIKE_THESE)
        for people, said in weeks
    )
    found = unpaired_difference(*scores, BOUNDS).estimate
    yield "coverage", holds(found, 0.71 - 0.84)
    yield "half-width", found.width / 2


def separate_samples(rng, share_changed, labels=100):
    """Two systems on the same questions, each with an imported sample of its own."""
    answers, people, verdicts = end_to_end([release(rng, WEEK, score) for score in (0.84, 0.71)])
    answers[1] = np.where(rng.random(WEEK) < share_changed, answers[1], answers[0])
    sample = np.concatenate([rng.choice(ids, labels, replace=False) for ids in answers])
    evidence, said = graded(sampled(answers, np.tile(np.arange(WEEK), 2), sample, declared=True), people, verdicts)
    found = difference(Scorer(evidence, said, Target.THIS_SET), *evidence.systems)
    yield "unpaired", not found.paired
    yield "coverage", holds(found.best.estimate, people[answers[0]].mean() - people[answers[1]].mean())
    yield "half-width", found.best.estimate.width / 2


def percent(found, *names):
    return [f"{found[name]:.1%}" if name in found else "" for name in names]


def show_forecasts(options, show):
    answers, people, verdicts = end_to_end([counted(70, 6, 4, 20), counted(36, 3, 2, 9), counted(160, 0, 0, 40)])
    worked = dict(forecasts(answers, people, verdicts[0], [100, 50, 0], only=2))["estimate"]
    show(f"The worked forecast is {worked.value:.3f} ({worked.low:.2f} to {worked.high:.2f}).", "")
    show(header("Forecast", "Coverage of the score", "Of the change", "Half-width, fifth release on"))
    series = {
        "Synthetic, with error rates that vary by a quarter": synthetic_series,
        "The one release that falls from 0.84 to 0.2, with a steady judge": falling_series,
    }
    if options.nq301:
        tables = nq301_tables(nq301.rows(options.nq301))
        series = {"NQ301's 12 systems in random order, GPT-4": partial(nq301_series, tables)} | series
    drifted = {"The one release on which the judge lets through 35%, not 12%": partial(synthetic_series, drifts=True)}
    for name, draw in (series | drifted).items():
        found = measure(draw, 2 * options.draws)
        show(row(name, *percent(found, "score", "difference"), f"{found['half-width']:.2f}"))
        yield name in drifted or min(found["score"], found["difference"]) >= LEAST_COVERAGE


def show_weeks(options, show):
    figures = "Flags a change", "Flags a drift", "Either", "Coverage of a week", "Of a change", "Of all weeks"
    show("", header("Six weeks", "Labels a week", *figures))
    cases = [
        ("Neither", "600", partial(six_weeks, labels=[600] * 6, changed=False)),
        ("Neither, three judges", "150, then 50", partial(six_weeks, labels=[150] + [50] * 5, changed=False, judges=3)),
        ("Neither, one test set", "300", partial(six_weeks, labels=[300] * 6, changed=False, traffic=False)),
        *(("Both", n, partial(six_weeks, labels=[n] * 6, changed=True)) for n in (100, 300, 600)),
    ]
    draws_of_both = {100: options.draws // 2, 300: 2 * options.draws, 600: 2 * options.draws}
    for name, labels, draw in cases:
        found = measure(draw, draws_of_both[labels] if name == "Both" else options.draws)
        show(row(name, labels, *percent(found, "regression", "drift", "either", "weeks", "changes", "whole")))
        yield min(found["weeks"], found["changes"]) >= LEAST_COVERAGE
        yield name == "Both" or found["either"] <= MOST_FALSE_ALARMS


def show_two_weeks(options, show):
    show("", header(f"The fall alone, in {15 * options.draws:,} draws: labels a week", "Coverage", "Half-width"))
    for labels in (100, 600):
        found = measure(partial(two_weeks, labels=labels), 15 * options.draws)
        show(row(labels, *percent(found, "coverage"), f"{found['half-width']:.2f}"))
        yield found["coverage"] >= LEAST_COVERAGE


def show_separate_samples(options, show):
    show("", header("Separate samples of 100", "Compared unpaired", "Coverage", "Half-width"))
    for share in (1, 0.5):
        found = measure(partial(separate_samples, share_changed=share), options.draws)
        show(
            row(f"{share:.0%} of answers differ", *percent(found, "unpaired", "coverage"), f"{found['half-width']:.2f}")
        )
        yield found["coverage"] >= LEAST_COVERAGE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--nq301", type=Path, help="the folder of NQ301's files")
    add_write_option(parser)
    options = parser.parse_args()
    with section("over-time", options.write) as show:
        parts = show_forecasts, show_weeks, show_separate_samples, show_two_weeks
        met = [each for part in parts for each in part(options, show)]
        draws = options.draws
        most = f"The forecasts and “both” have {2 * draws:,} draws"
        show("", f"{most}, “both” with 100 labels {draws // 2:,}, and the rest {draws:,}.")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
