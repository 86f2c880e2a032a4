"""What a comparison costs, and how often a watched gate errs: python -m tests.benchmarks.comparisons PART DIR"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from kappadesk.formats.native import row_from_dict
from kappadesk.report.dataset import Settings
from kappadesk.report.differences import difference
from kappadesk.report.rows import evidence_from_rows
from kappadesk.report.scores import Scorer
from kappadesk.site.demos import nq301
from kappadesk.stats.agreement import agreement
from kappadesk.stats.coefficients import mismatch, squared_gaps
from kappadesk.stats.correction import Target, corrected_score, human_score, score_difference
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Estimate
from kappadesk.stats.raters import difference_noise
from kappadesk.stats.sequential import sequential_z, watched
from tests.benchmarks.results import add_write_option, header, row, section
from tests.stats.populations import BOUNDS, judge, nq301_tables

GOAL = 0.1
KAPPA_LABELS = 300
GRADES = {1: "perfect", 0: "missing", -1: "incorrect"}
VERDICTS = {0: {"value": "accurate"}, 1: {"value": "missing"}, 2: {"value": "incorrect"}, -1: {"status": "failed"}}


def release(rng, tables, share):
    """Rows for one of NQ301's systems, and for a copy in which this share of the answers are other systems'.

    One person has labelled the changed answers as NQ301's people did. Also gives the true difference.
    """
    scores, (verdicts, *_), answers = tables
    old, *others = rng.permutation(scores.shape[1])
    rated, rows, gaps = np.flatnonzero(~np.isnan(scores[:, old])), [], []
    for place in rng.permutation(rated):
        differing = (s for s in others if answers[place, s] != answers[place, old] and not np.isnan(scores[place, s]))
        new = next(differing, old) if len(gaps) < round(share * len(rated)) else old
        gaps += [scores[place, new] - scores[place, old]] if new != old else []
        for name, system in (("v1", old), ("v2", new)):
            label = {"annotator": "a1", "value": GRADES[scores[place, system]], "source": "comparison"}
            rows.append(
                {
                    "question": f"q{place}",
                    "system": name,
                    "answer": f"a{answers[place, system]}",
                    "labels": [label] if new != old else [],
                    "verdicts": [{"judge": "gpt-4", **VERDICTS[verdicts[place, system]]}],
                }
            )
    return rows, sum(gaps) / len(rated)


def until_narrow(rng, tables, share):
    """Decisions in the whole order and on changed answers, until the interval is within the goal; and if it holds."""
    rows, truth = release(rng, tables, share)
    evidence, judges = evidence_from_rows(map(row_from_dict, rows), settings=Settings(seed=str(rng.integers(2**62))))
    scorer, (old, new) = Scorer(evidence, judges, Target.THIS_SET), evidence.systems
    changed = difference(scorer, new, old).changes.questions
    cuts = [*changed.tolist(), len(evidence.question_ids)]
    step = 10 if len(changed) > 100 else 1
    for n in [*range(max(step, len(changed) // 5), len(changed), step), len(changed)]:
        found = difference(scorer, new, old, before=cuts[n]).best.estimate
        if found.value is not None and found.width <= 2 * GOAL:
            break
    return cuts[n - 1] + 1 + n, 2 * n, found.low - 1e-9 <= truth <= found.high + 1e-9


def ever_passes(estimate_at, most, limit, bounds, span=None):
    """Whether some look, after each of the labels, passes: with the plain interval, and with the sequential one."""
    plain, n = False, 2
    while n <= most:
        found = estimate_at(n)
        slack = limit - watched(found, bounds).low
        if slack <= 0:
            return True, True
        plain = plain or found.low >= limit
        # One label moves the figure by less than span / n, so the looks that are passed over cannot pass.
        n += max(1, int((slack if plain else limit - found.low) * n / (span or bounds[1] - bounds[0])))
    return plain, False


def score_run(rng, scores, most, verdicts=None):
    order = rng.permutation(len(scores))
    scores, judges = scores[order], [] if verdicts is None else [judge(verdicts[order])]

    def estimate_at(n):
        labels = np.where(np.arange(len(scores)) < n, scores, np.nan)
        fitted = corrected_score(labels, judges, BOUNDS) if judges and n >= 30 else human_score(labels, BOUNDS)
        return fitted.estimate

    return ever_passes(estimate_at, most, scores.mean() + 1e-9, BOUNDS)


def equal_systems(rng, changed=60, size=301):
    """The estimate after n changed questions, where all that differs between two systems is people's noise."""
    gaps, same = np.subtract(*rng.choice([1.0, -1.0], (2, size), p=[0.75, 0.25])), np.arange(size) >= changed

    def estimate_at(n):
        design = replace(Design.simple(size), noise=difference_noise(gaps[:n], 2, None) * ~same)
        labels = np.where(np.arange(size) < n, gaps, np.nan)
        return score_difference(labels, np.zeros(size), BOUNDS, design=design, same=same).estimate

    return estimate_at


def kappa_run(rng, shares, most, scores=None):
    """A judge whose true kappa is the limit. `shares` is its true confusion matrix; with `scores` kappa is weighted."""
    classes = len(shares)
    apart = mismatch(classes) if scores is None else squared_gaps(np.array(scores, float))
    shares = np.array(shares) / np.sum(shares)
    chance = shares.sum(axis=1) @ apart @ shares.sum(axis=0)
    people, said = np.divmod(rng.choice(classes**2, most, p=shares.ravel()), classes)

    def estimate_at(n):
        found = agreement(people[:n], said[:n], classes, scores=scores)
        kappa = found.kappa if scores is None else found.weighted_kappa
        return kappa if kappa.value is not None else Estimate(0, -1, 1, n)

    errors = (shares * apart).sum() / chance
    rise = errors * (2 * apart.max() / chance - 1)  # at most, from an agreement in the rarest class
    return ever_passes(estimate_at, most, 1 - errors, (-1, 1), rise)


def changed_answers(options, rng, tables, show):
    show(f"Human decisions until a difference is within ±{GOAL}, in {options.draws} draws each.", "")
    show(header("Answers changed", "Whole order", "Changed only", "9 draws in 10 take at most", "Coverage"))
    for share in (0.68, 0.2, 0.05):
        whole, changed, held = np.transpose([until_narrow(rng, tables, share) for _ in range(options.draws)])
        counts = (f"{each:.0f}" for each in (whole.mean(), changed.mean(), np.quantile(changed, 0.9)))
        show(row(f"{share:.0%}", *counts, f"{held.mean():.1%}"))


def sequential(options, rng, tables, show):
    looks = [[at(n) for n in (15, 22, 30, 60)] for at in (equal_systems(rng) for _ in range(2 * options.runs))]
    rates = ", ".join(
        f"{each:.1%}" for each in np.mean([[found.excludes(0) for found in own] for own in looks], axis=0)
    )
    show(f"Two equal systems and noisy people, {len(looks):,} draws. At one look, after 15, 22, 30 and all 60")
    show(f"changed questions, the interval excluded zero in {rates}.", "")

    rated = ~np.isnan(tables[0][:, 0])
    scores, verdicts = tables[0][rated, 0], tables[1][0][rated, 0]
    large, rare = rng.choice(scores, 5000), rng.choice([1.0, -1.0], 1000, p=[0.95, 0.05])
    cases = (
        ("NQ301, people alone", len(scores), lambda: score_run(rng, scores, len(scores))),
        ("NQ301, with GPT-4", len(scores), lambda: score_run(rng, scores, len(scores), verdicts)),
        ("Two equal systems, 60 changed answers", 60, lambda: ever_passes(equal_systems(rng), 60, 0, (-2, 2))),
        ("1,000 questions, 95% right", 1000, lambda: score_run(rng, rare, 1000)),
        ("5,000 questions", 3000, lambda: score_run(rng, large, 3000)),
    )
    show(f"A system at the limit, checked after every label, in {options.runs} runs each.", "")
    show(header("Data", "Labels up to", "Passes", "With `--sequential`", "Its last z"))
    for name, most, one_run in cases:
        plain, widened = np.mean([one_run() for _ in range(options.runs)], axis=0)
        show(row(name, f"{most:,}", f"{plain:.1%}", f"{widened:.1%}", f"{sequential_z(most):.2f}"))


def sequential_kappa(options, rng, _tables, show):
    cases = (
        ("Kappa 0.6, half of the answers right", [[40, 10], [10, 40]], None),
        ("Kappa 0.8, half right", [[45, 5], [5, 45]], None),
        ("Kappa 0.6, 90% right", [[864, 36], [36, 64]], None),
        ("Weighted kappa 0.7, three grades", [[42, 5, 3], [4, 13, 3], [2, 4, 24]], (1, 0, -1)),
    )
    show(f"A judge at the limit, checked after each of {KAPPA_LABELS} labels, in {options.runs} runs each.", "")
    show(header("Judge", "Passes", "With `--sequential`"))
    for name, shares, scores in cases:
        plain, widened = np.mean([kappa_run(rng, shares, KAPPA_LABELS, scores) for _ in range(options.runs)], axis=0)
        show(row(name, f"{plain:.1%}", f"{widened:.1%}"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"changed-answers": changed_answers, "sequential": sequential, "sequential-kappa": sequential_kappa}
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=150)
    parser.add_argument("--runs", type=int, default=400)
    add_write_option(parser)
    options = parser.parse_args()
    sections = {
        changed_answers: section("changed-answers", options.write),
        sequential: section("sequential", options.write),
        sequential_kappa: section("sequential-kappa", options.write),
    }
    with sections[parts[options.part]] as show:
        parts[options.part](options, np.random.default_rng(0), nq301_tables(nq301.rows(options.folder)), show)


if __name__ == "__main__":
    main()
