"""Scenarios for `simulations.measure`: the rate of a failure tag, from the part of the sample that counts for it."""

from functools import partial

import numpy as np

from kappadesk.report.sample import Sample, SystemData, SystemSample
from kappadesk.report.strata import Progress, Response, Stratum
from kappadesk.report.tag_sample import TagSampler
from kappadesk.stats.correction import corrected_score, human_score
from kappadesk.stats.predictors import verdict_predictor

SIZE = 2000
EARLIER = 80  # answers that were labelled before the tag existed


def tag_rate(rng, rate, *, missed=0.0, picked=0.0):
    """Each rater has `missed` that share of the failures, and a third of the answers have two raters.

    A manager's queue had `picked` that share of the failures for labelling before the tag existed.
    """
    fails = rng.permutation(SIZE) < rate * SIZE
    first, second = (1.0 * (fails & (rng.random(SIZE) >= missed)) for _ in range(2))
    shares = np.where(rng.random(SIZE) < 1 / 3, (first + second) / 2, first)
    judge = verdict_predictor((fails ^ (rng.random(SIZE) < 0.05)).astype(int), (0, 1), (0, 1))
    early = set(np.flatnonzero(fails & (rng.random(SIZE) < picked)).tolist())
    responses, system = [Response(pk, pk, "", answers={pk: 1}) for pk in range(SIZE)], SystemData("s", "", False, [])

    def trial(rng, n):
        order = rng.permutation(SIZE)[: EARLIER + n].tolist()
        whole = SystemSample(system, [Stratum(responses, set(), [responses[pk] for pk in order], [], None)])
        sampler = TagSampler(Sample({}, [whole], progress=Progress(*[set(order)] * 4, {})))
        counted = [each.question_id for each in sampler.narrowed(whole, set(order[EARLIER:]) - early).labelled]
        labels = np.full(SIZE, np.nan)
        labels[counted] = shares[counted]
        found = {"people alone": human_score(labels, (0, 1)), "corrected": corrected_score(labels, [judge], (0, 1))}
        return {figure: (score.estimate, shares.mean()) for figure, score in found.items()}

    return trial


TAGS = {
    "tag on 30%": partial(tag_rate, rate=0.3),
    "tag on 5%": partial(tag_rate, rate=0.05),
    "tag on 1%": partial(tag_rate, rate=0.01),
    "tag on 15%, raters miss a third": partial(tag_rate, rate=0.15, missed=1 / 3),
    "tag on 10%, a tenth of those labelled early": partial(tag_rate, rate=0.1, picked=0.1),
}
