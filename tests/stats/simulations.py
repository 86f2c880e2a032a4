"""Seeded simulations, run briefly by the tests and in full by the coverage benchmark.

A scenario takes a generator and returns a trial. A trial takes a generator and a sample size, and returns
{figure: (estimate, truth)}.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import kendalltau, spearmanr
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from kappadesk.identity import is_sealed, rank
from kappadesk.stats.agreement import agreement, class_figures
from kappadesk.stats.arrays import ABSENT, group_means, rating_counts
from kappadesk.stats.bias import length_bias, self_preference
from kappadesk.stats.comparisons import accuracy_difference, human_ceiling, kappa_difference
from kappadesk.stats.confidence import reliability
from kappadesk.stats.correction import Target, corrected_score, human_score, score_difference, skips_at_ends
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Estimate
from kappadesk.stats.multi_rater import multi_rater_agreement
from kappadesk.stats.predictors import number_predictor, verdict_predictor
from kappadesk.stats.ranking import kendall, roc, spearman
from tests.stats.populations import (
    BOUNDS,
    NO_HALVES,
    STRONG,
    TYPICAL,
    VERDICT_SCORES,
    graded,
    judge,
    keep,
    lenient,
    noisy,
    rated,
    sampled,
)

BALANCED, SKEWED = (0.55, 0.15, 0.3), (0.88, 0.04, 0.08)
LARGE = 100_000  # questions in the population that stands for the truth


def measure(scenario, n, draws, seed=0):
    """{figure: (coverage, mean width, draws that gave an estimate)}"""
    trial = scenario(np.random.default_rng(seed))
    rng = np.random.default_rng([seed, n])
    results = defaultdict(list)
    for _ in range(draws):
        for figure, (estimate, truth) in trial(rng, n).items():
            if estimate.value is not None:
                results[figure].append((estimate.low - 1e-9 <= truth <= estimate.high + 1e-9, estimate.width))
    return {figure: (*np.mean(rows, axis=0), len(rows)) for figure, rows in results.items()}


def both_targets(scores, predictors, bounds=BOUNDS):
    def trial(rng, n):
        labels = sampled(rng, scores, n)
        fresh = rng.integers(len(scores), size=len(scores))
        redrawn = keep(scores[fresh], slice(n)), [predictor.take(fresh) for predictor in predictors]
        found = {
            "people alone": human_score(labels, bounds),
            "this set": corrected_score(labels, predictors, bounds),
            "questions like these": corrected_score(*redrawn, bounds, target=Target.QUESTIONS_LIKE_THESE),
        }
        return {figure: (score.estimate, scores.mean()) for figure, score in found.items()}

    return trial


def one_judge(rng, population=graded, **options):
    scores, verdicts = population(rng, **options)
    return both_targets(scores, [judge(verdicts)])


def three_judges(rng):
    scores, verdicts = graded(rng, error=0.08)
    return both_targets(scores, [judge(noisy(rng, verdicts, error)) for error in (0.03, 0.1, 0.3)])


def failures_on_bad_answers(rng):
    scores, verdicts = graded(rng)
    verdicts[rng.random(len(scores)) < np.where(scores < 0, 0.4, 0.03)] = ABSENT
    return both_targets(scores, [judge(verdicts)])


def numeric_judge(rng):
    scores, _ = graded(rng)
    numbers = (0.5 + 0.35 * scores + rng.normal(0, 0.2, len(scores))).clip(0, 1) ** 2
    return both_targets(scores, [number_predictor(numbers, BOUNDS)])


def rate(rng, shares=TYPICAL):
    scores, verdicts = graded(rng, shares, 0.05)
    return both_targets(1.0 * (scores == -1), [verdict_predictor(verdicts, (0, 0, 1), (0, 1))], (0, 1))


def pooled_systems(rng):
    truth, verdicts, questions = rated(rng, 1000, 4, BALANCED, [0.15])
    return both_targets(group_means(VERDICT_SCORES[truth], questions), [judge(verdicts[:, 0]).by_question(questions)])


def slice_of_a_sample(rng):
    """The slice is a quarter of the questions, with worse answers and a worse judge. It gets about n labels."""
    hard, easy = graded(rng, (0.3, 0.1, 0.2, 0.4), 0.3, 500), graded(rng, STRONG, 0.05, 1500)
    scores, predictor = np.append(hard[0], easy[0]), judge(np.append(hard[1], easy[1]))
    inside = np.arange(2000) < 500

    def trial(rng, n):
        found = corrected_score(sampled(rng, scores, 4 * n)[inside], [predictor.take(inside)], BOUNDS)
        return {"this set": (found.estimate, hard[0].mean())}

    return trial


def paired_systems(rng):
    truth, verdicts, _ = rated(rng, 1000, 2, BALANCED, [0.1])
    a, b = VERDICT_SCORES[truth].reshape(-1, 2).T
    judges = [tuple(judge(column) for column in verdicts.reshape(-1, 2).T)]

    def trial(rng, n):
        labels = sampled(rng, a, n)
        return {
            "people alone": (score_difference(labels, b, BOUNDS).estimate, (a - b).mean()),
            "this set": (score_difference(labels, b, BOUNDS, judges).estimate, (a - b).mean()),
        }

    return trial


def tuned_judge(rng, labelled_share=1.0, declared=True):
    """A lenient judge learns the open half of 2n questions by heart. The system has labels on a share of those."""
    scores, _ = graded(rng, NO_HALVES)
    truth = (1 - scores).astype(int)
    verdicts = np.where(rng.random(len(scores)) < 0.7, 0, truth)

    def trial(rng, n):
        prefix = rng.permutation(len(scores))[: min(len(scores), int(2 * n / labelled_share))]
        tuned = np.isin(np.arange(len(scores)), prefix[rng.random(len(prefix)) < 0.5])
        judges = [judge(np.where(tuned, truth, verdicts))]
        found = corrected_score(keep(scores, prefix[: 2 * n]), judges, BOUNDS, tuned=tuned if declared else None)
        return {"this set": (found.estimate, scores.mean())}

    return trial


def skipped_bad_answers(rng):
    scores, verdicts = graded(rng)
    skips = (scores < 0) & (rng.random(len(scores)) < 0.5)

    def trial(rng, n):
        labels = sampled(rng, scores, n)
        skipped = skips & ~np.isnan(labels)
        worst, best = skips_at_ends(np.where(skips, np.nan, labels), skipped, BOUNDS, [judge(verdicts)])
        return {"from worst to best": (Estimate(worst.value, worst.low, best.high, n), scores.mean())}

    return trial


def added_questions(rng):
    """Harder questions join a labelled set, and people label those that fall inside its prefix."""
    old, new = graded(rng, STRONG, size=400), graded(rng, (0.2, 0.1, 0.2, 0.5), size=200)
    scores, predictor = np.append(old[0], new[0]), judge(np.append(old[1], new[1]))

    def trial(rng, n):
        seed = str(rng.integers(2**62))
        ranks = np.array([rank(seed, str(question)) for question in range(len(scores))])
        prefix = ranks <= np.sort(ranks[:400])[n - 1]
        return {"this set": (corrected_score(keep(scores, prefix), [predictor], BOUNDS).estimate, scores.mean())}

    return trial


def next_release(rng):
    """2% of answers turn incorrect. The inherited labels end at the first changed answer."""
    scores, _ = graded(rng, error=0.05)
    changed = np.isin(np.arange(len(scores)), np.flatnonzero(scores == 1)[:20])
    scores[changed] = -1

    def trial(rng, n):
        order = rng.permutation(len(scores))[:n]
        labels = keep(scores, order[changed[order].cumsum() == 0])
        return {"people alone": (human_score(labels, BOUNDS).estimate, scores.mean())}

    return trial


def nothing_to_score(rng):
    """A third of the answers have nothing to score, and the judge mostly says so."""
    scores, verdicts = graded(rng)
    empty = rng.random(len(scores)) < 1 / 3
    verdicts[empty & (rng.random(len(scores)) < 0.8)] = ABSENT

    def trial(rng, n):
        labels = sampled(rng, scores, n * 3 // 2)
        design = replace(Design.simple(len(scores)), unscored=empty & ~np.isnan(labels))
        given = {"labels": np.where(empty, np.nan, labels), "bounds": BOUNDS, "design": design}
        found = {"people alone": human_score(**given), "this set": corrected_score(judges=[judge(verdicts)], **given)}
        return {figure: (score.estimate, scores[~empty].mean()) for figure, score in found.items()}

    return trial


def uneven_strata(rng):
    """Four fifths of the labels go to the better half of the questions."""
    good, bad = graded(rng, STRONG, size=500), graded(rng, (0.2, 0.1, 0.2, 0.5), size=500)
    scores, predictor = np.append(good[0], bad[0]), judge(np.append(good[1], bad[1]))
    design = Design.simple(1000).split(np.arange(1000) >= 500)

    def trial(rng, n):
        labels = np.append(sampled(rng, good[0], n * 4 // 5), sampled(rng, bad[0], n // 5))
        return {
            "people alone": (human_score(labels, BOUNDS, design=design).estimate, scores.mean()),
            "this set": (corrected_score(labels, [predictor], BOUNDS, design=design).estimate, scores.mean()),
        }

    return trial


def changed_answers(rng):
    """A release changes a fifth of the answers, for the worse."""
    (old, before), (new, after) = graded(rng), graded(rng, (0.3, 0.1, 0.2, 0.4))
    same = rng.random(len(old)) < 0.8
    new, after = np.where(same, old, new), np.where(same, before, after)

    def trial(rng, n):
        labels = sampled(rng, new, n)
        found = score_difference(labels, old, BOUNDS, same=same)
        corrected = score_difference(labels, old, BOUNDS, [(judge(after), judge(before))], same=same)
        return {
            "people alone": (found.estimate, (new - old).mean()),
            "this set": (corrected.estimate, (new - old).mean()),
        }

    return trial


def two_sides(rng, shares=BALANCED, error=0.15, systems=1):
    truth, verdicts, _ = rated(rng, LARGE, systems, shares, [error])
    cells = np.bincount(3 * truth + verdicts[:, 0]).reshape(3, 3) / len(truth)
    gaps = np.subtract.outer(VERDICT_SCORES, VERDICT_SCORES) ** 2
    margins = (cells.sum(axis=0) + cells.sum(axis=1)) / 2
    chance = (margins * (1 - margins)).sum() / 2
    kappa = cohen_kappa_score(truth, verdicts[:, 0])
    weighted = 1 - (cells * gaps).sum() / (np.outer(cells.sum(axis=1), cells.sum(axis=0)) * gaps).sum()

    def trial(rng, n):
        people, said, questions = rated(rng, n, systems, shares, [error])
        found = agreement(people, said[:, 0], 3, questions=questions, scores=VERDICT_SCORES)
        return {
            "kappa": (found.kappa, kappa),
            "weighted kappa": (found.weighted_kappa, weighted),
            "AC1": (found.ac1, (cells.trace() - chance) / (1 - chance)),
            "raw agreement": (found.raw, cells.trace()),
        }

    return trial


def one_class_of_a_judge(rng):
    def figures(rng, n):
        truth, verdicts, questions = rated(rng, n, 4, BALANCED, [0.1])
        found = class_figures(truth, verdicts[:, 0], 3, questions=questions)[2]
        return {"recall": found.recall, "F1": found.f1, "let through": found.called[0]}

    return _against_a_large_sample(rng, figures)


def panel(rng, shares=BALANCED, error=0.1, systems=1):
    def figures(rng, n):
        _, ratings, questions = rated(rng, n, systems, shares, [error] * 3)
        ratings[rng.random(len(ratings)) < 0.5, 2] = ABSENT
        found = multi_rater_agreement(rating_counts(ratings, 3), 3, questions=questions, scores=VERDICT_SCORES)
        return {name: getattr(found, name) for name in ("alpha", "alpha_ordinal", "alpha_interval", "fleiss", "ac1")}

    return _against_a_large_sample(rng, figures)


def differences(rng, errors=(0.08, 0.08, 0.15), systems=1):
    def figures(rng, n):
        truth, ratings, questions = rated(rng, n, systems, BALANCED, errors)
        counts, pair = rating_counts(ratings[:, :2], 3), (truth, ratings[:, 0], ratings[:, 2], 3)
        return {
            "human ceiling": human_ceiling(counts, ratings[:, 2], 3, questions=questions).difference,
            "kappa difference": kappa_difference(*pair, questions=questions).difference,
            "accuracy difference": accuracy_difference(*pair, questions=questions).difference,
        }

    return _against_a_large_sample(rng, figures)


def sealed_half(rng):
    """A judge that has learnt the open questions by heart, measured on about n sealed ones."""
    truth, verdicts, _ = rated(rng, LARGE, 3, BALANCED, [0.25])
    kappa = cohen_kappa_score(truth, verdicts[:, 0])

    def trial(rng, n):
        people, said, questions = rated(rng, 2 * n, 3, BALANCED, [0.25])
        seed = str(rng.integers(2**62))
        sealed = np.array([is_sealed(seed, str(question)) for question in range(2 * n)])[questions]
        tuned = np.where(sealed, said[:, 0], people)
        return {"kappa": (agreement(people[sealed], tuned[sealed], 3, questions=questions[sealed]).kappa, kappa)}

    return trial


def ranks(rng, shares=BALANCED, noise=1.0, outliers=0.0, systems=1):
    def sample(rng, n):
        truth, _, questions = rated(rng, n, systems, shares, [])
        labels = VERDICT_SCORES[truth]
        scores = labels + noise * (rng.normal(size=n)[questions] + rng.normal(size=len(labels))) / np.sqrt(2)
        return np.where(rng.random(len(labels)) < outliers, -2 * scores, scores), labels, questions

    scores, labels, _ = sample(rng, LARGE)
    truths = spearmanr(scores, labels)[0], kendalltau(scores, labels)[0], roc_auc_score(labels == 1, scores)

    def trial(rng, n):
        scores, labels, questions = sample(rng, n)
        return {
            "Spearman": (spearman(scores, labels, questions=questions), truths[0]),
            "Kendall": (kendall(scores, labels, questions=questions), truths[1]),
            "AUC": (roc(scores, labels == 1, questions=questions).auc, truths[2]),
        }

    return trial


def biases(rng, favour=0.0, error=0.15):
    """Better answers are longer, and more often the first system's. `favour` is how often that sways the judge."""

    def figures(rng, n):
        truth, verdicts, questions = rated(rng, n, 2, BALANCED, [error, error])
        human, (first, other) = VERDICT_SCORES[truth], VERDICT_SCORES[verdicts.T]
        own = rng.random(2 * n) < 0.4 + 0.2 * human
        lengths = 2 ** (7 + human / 2 + own + rng.normal(size=n)[questions] + rng.normal(size=2 * n) / 2)
        first = np.where(rng.random(2 * n) < favour * (own + (lengths > 200)), 1, first)
        return {
            "length bias": length_bias(first, human, lengths, BOUNDS, systems=own, questions=questions),
            "self-preference": self_preference(first, other, human, own, BOUNDS, questions=questions),
        }

    return _against_a_large_sample(rng, figures, truth=None if favour else 0.0)


def calibrated_confidence(rng):
    """Confidence is uniform from 0.8 to 1 and true, so the Brier score is the mean of c(1 - c)."""

    def trial(rng, n):
        confidence = rng.uniform(0.8, 1, n)
        found = reliability(confidence, rng.random(n) < confidence)
        return {"Brier": (found.brier, 0.13 / 1.5), "top bin": (found.bins[-1].accuracy, found.bins[-1].confidence)}

    return trial


def _against_a_large_sample(rng, figures, truth=None):
    truths = {name: found.value if truth is None else truth for name, found in figures(rng, LARGE).items()}
    return lambda rng, n: {name: (found, truths[name]) for name, found in figures(rng, n).items()}


SCORES = {
    "judge wrong on 15%": one_judge,
    "judge lenient on 2%": partial(one_judge, population=lenient),
    "judge wrong on 1%": partial(one_judge, error=0.01),
    "judge guessing": partial(one_judge, error=2 / 3),
    "system scoring 0.9": partial(one_judge, shares=STRONG, error=0.05),
    "three judges": three_judges,
    "failures on bad answers": failures_on_bad_answers,
    "numeric judge": numeric_judge,
    "rate of 20%": rate,
    "rate of 3%": partial(rate, shares=STRONG),
    "pooled systems": pooled_systems,
    "slice": slice_of_a_sample,
    "paired systems": paired_systems,
    "tuned judge": tuned_judge,
    "tuned part half labelled": partial(tuned_judge, labelled_share=0.5),
    "skipped bad answers": skipped_bad_answers,
    "added questions": added_questions,
    "next release": next_release,
    "nothing to score": nothing_to_score,
    "uneven strata": uneven_strata,
    "changed answers": changed_answers,
}
KAPPAS = {
    "judge wrong on 15%": two_sides,
    "judge wrong on 2%": partial(two_sides, error=0.02),
    "one class 88%": partial(two_sides, shares=SKEWED, error=0.05),
    "four systems": partial(two_sides, systems=4),
    "four systems, judge wrong on 2%": partial(two_sides, error=0.02, systems=4),
}
AGREEMENT = {
    "sealed half": sealed_half,
    "per class, four systems": one_class_of_a_judge,
    "people": panel,
    "people wrong on 1%": partial(panel, error=0.01),
    "people, four systems": partial(panel, systems=4),
    "differences": differences,
    "differences, near-perfect": partial(differences, errors=(0.002, 0.002, 0.03)),
    "differences, four systems": partial(differences, systems=4),
}
DIAGNOSTICS = {
    "numeric judge": ranks,
    "near-perfect numeric judge": partial(ranks, noise=0.2, outliers=0.02),
    "numeric judge, one class 88%": partial(ranks, shares=SKEWED, noise=0.7),
    "numeric judge, four systems": partial(ranks, systems=4),
    "no bias": biases,
    "bias": partial(biases, favour=0.25),
    "rare bias": partial(biases, favour=0.04, error=0.0),
    "confidence": calibrated_confidence,
}
