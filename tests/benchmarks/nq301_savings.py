"""Hide all but a random 100 questions of NQ301, many times over: python -m tests.benchmarks.nq301_savings DIR"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from scipy.stats import t

from kappadesk.site.demos import nq301
from kappadesk.stats.correction import Target, corrected_score, human_score
from tests.benchmarks.results import add_write_option, header, row, section
from tests.stats.populations import BOUNDS, judge, nq301_tables

STUDENT = "People alone, t interval for this set"
PEOPLE = "People alone, Kappadesk's interval"
OURS = "Kappadesk, GPT-4, this set"
THREE = "Kappadesk, three judges, this set"


class System:
    """One system's rated answers. The truth is people's mean over them."""

    def __init__(self, scores, verdicts):
        self.rated = ~np.isnan(scores)
        self.scores = scores[self.rated]
        self.judges = [judge(column[self.rated]) for column in verdicts]

    def labels(self, chosen):
        return np.where(chosen[self.rated], self.scores, np.nan)

    def people_alone(self, chosen):
        given = self.scores[chosen[self.rated]]
        n = len(given)
        half = t.ppf(0.975, n - 1) * given.std(ddof=1) * np.sqrt((1 - n / len(self.scores)) / n)
        return {
            STUDENT: (given.mean(), given.mean() - half, given.mean() + half),
            PEOPLE: ends(human_score(self.labels(chosen), BOUNDS)),
        }

    def with_judges(self, chosen):
        labels, seen, face = self.labels(chosen), chosen[self.rated], self.judges[0].face
        half = 1.96 * face.std(ddof=1) / np.sqrt(len(face))
        ppi = self.scores[seen], face[seen], face[~seen]
        return {
            "GPT-4 uncorrected, normal interval": (face.mean(), face.mean() - half, face.mean() + half),
            "ppi_py, GPT-4": np.ravel([ppi_mean_pointestimate(*ppi), *ppi_mean_ci(*ppi, alpha=0.05)]),
            "Kappadesk, GPT-4, questions like these": ends(
                corrected_score(labels, self.judges[:1], BOUNDS, target=Target.QUESTIONS_LIKE_THESE)
            ),
            OURS: ends(corrected_score(labels, self.judges[:1], BOUNDS)),
            THREE: ends(corrected_score(labels, self.judges, BOUNDS)),
        }


def ends(score):
    return score.estimate.value, score.estimate.low, score.estimate.high


def choose(rng, total, questions):
    return rng.permutation(total) < questions


def questions_for(width, method, systems, draws):
    """How many questions people alone must label for this mean width."""

    def mean_width(questions):
        rng = np.random.default_rng(1)
        samples = [choose(rng, len(systems[0].rated), questions) for _ in range(draws)]
        return np.mean([np.ptp(system.people_alone(chosen)[method]) for chosen in samples for system in systems])

    low, high = 10, len(systems[0].rated)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if mean_width(middle) <= width else (middle, high)
    return high


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=int, default=100)
    parser.add_argument("--draws", type=int, default=1000)
    add_write_option(parser)
    options = parser.parse_args()
    with section("savings", options.write) as show:
        run(options, show)


def run(options, show):
    scores, verdicts, answers = nq301_tables(nq301.rows(options.folder))
    rated = ~np.isnan(scores)
    systems = [System(column, [table[:, index] for table in verdicts]) for index, column in enumerate(scores.T)]
    rng = np.random.default_rng(0)
    results, decisions = defaultdict(list), []
    for _ in range(options.draws):
        chosen = choose(rng, len(scores), options.questions)
        decisions.append(len(np.unique(answers[chosen][rated[chosen]])))
        for system in systems:
            truth = system.scores.mean()
            for method, (value, low, high) in (system.people_alone(chosen) | system.with_judges(chosen)).items():
                results[method].append((low <= truth <= high, high - low, (value - truth) ** 2))

    show(f"{options.questions} of {len(scores)} questions, {len(systems)} systems, {options.draws:,} draws.", "")
    show(header("Method", "Coverage %", "Worst system %", "Mean width", "Root mean squared error"))
    widths = {}
    for method, rows in results.items():
        coverage, widths[method], error = np.mean(rows, axis=0)
        worst = np.reshape(rows, (-1, len(systems), 3))[:, :, 0].mean(axis=0).min()
        show(row(method, f"{100 * coverage:.1f}", f"{100 * worst:.1f}", f"{widths[method]:.3f}", f"{error**0.5:.3f}"))

    made, per_question = np.mean(decisions), rated.sum(axis=1).mean()
    submissions = per_question * options.questions
    show(
        "",
        f"{made:.0f} distinct answers stand for {submissions:.0f} submissions: {submissions / made:.2f} times fewer.",
    )
    show("", header("To be as narrow as", "Labelling every submission", "Questions", "Decisions", "Times as many"))
    for method in (OURS, THREE):
        for baseline in (STUDENT, PEOPLE):
            needed = questions_for(widths[method], baseline, systems, 30)
            decided = needed * per_question
            show(row(method, baseline, needed, f"{decided:.0f}", f"{decided / made:.2f}"))


if __name__ == "__main__":
    main()
