"""Scenarios for `simulations.measure`: the rate of a failure tag, from the part of the sample that counts for it."""

from functools import partial

import numpy as np

from kappadesk.report.sample import Sample, SystemData, SystemSample
from kappadesk.report.strata import Progress, Response, Stratum
from kappadesk.report.tag_sample import TagSampler
from kappadesk.rubrics.tags import TagRow, gather_tags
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


def rate_by_raters(rng, rate, *, raters, each, silent=0):
    """`each` of the `raters` grade an answer, and 30% are bad. The first `silent` raters never give a tag."""
    place = rng.permutation(SIZE)
    fails, bad, tag = place < rate * SIZE, place < 0.3 * SIZE, frozenset(["tag"])
    responses, system = [Response(pk, pk, "", answers={pk: 1}) for pk in range(SIZE)], SystemData("s", "", False, [])

    def trial(rng, n):
        order = rng.permutation(SIZE)[:n].tolist()
        votes = gather_tags(
            [
                TagRow(pk, rater, tag if fails[pk] and rater >= silent else frozenset(), tag, "", True, (), bad[pk])
                for pk in order
                for rater in rng.permutation(raters)[:each].tolist()
            ]
        )
        whole = SystemSample(system, [Stratum(responses, set(), [responses[pk] for pk in order], [], None)])
        sampler = TagSampler(Sample({}, [whole], progress=Progress(*[set(order)] * 4, {})), votes.in_part)
        shares, labels = votes.shares("tag"), np.full(SIZE, np.nan)
        for response in sampler.narrowed(whole, shares.keys()).labelled:
            labels[response.question_id] = shares[response.question_id]
        return {"people alone": (human_score(labels, (0, 1)).estimate, fails.mean())}

    return trial


TAGS = {
    "tag on 30%": partial(tag_rate, rate=0.3),
    "tag on 5%": partial(tag_rate, rate=0.05),
    "tag on 1%": partial(tag_rate, rate=0.01),
    "tag on 15%, raters miss a third": partial(tag_rate, rate=0.15, missed=1 / 3),
    "tag on 10%, a tenth of those labelled early": partial(tag_rate, rate=0.1, picked=0.1),
    "tag on 25%, one of two raters never tags": partial(rate_by_raters, rate=0.25, raters=2, each=2, silent=1),
    "tag on 2%, five raters share the answers": partial(rate_by_raters, rate=0.02, raters=5, each=1),
}
