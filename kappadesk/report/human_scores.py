"""What people scored, on average, the answers that got each of a judge's verdicts."""

import numpy as np

from kappadesk.formats.judge_file import HumanScore
from kappadesk.report.evidence import Evidence
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats import intervals
from kappadesk.stats.arrays import Mask
from kappadesk.stats.estimate import Estimate, Reason

FEWEST_QUESTIONS = 10
BANDS = (0.0, 0.2, 0.4, 0.6, 0.8)  # the lowest score of each, for a judge that gives numbers


def human_scores(evidence: Evidence, verdicts: Verdicts) -> list[HumanScore]:
    """On the blind labels of the random sample; for a tuned version, on the sealed half of them."""
    usable = evidence.answers_with(verdicts.measurable) & ~verdicts.hindsight & ~np.isnan(evidence.scores)

    def mean(answers: Mask) -> Estimate:
        clusters = evidence.answer_clusters[usable & answers]
        if not evidence.random_sample:
            return Estimate.unknown(Reason.NO_RANDOM_SAMPLE if evidence.has_label.any() else Reason.NO_LABELS)
        if len(set(clusters)) < FEWEST_QUESTIONS:
            return Estimate.unknown(Reason.TOO_FEW_LABELS, len(clusters))
        return intervals.mean(evidence.scores[usable & answers], evidence.scale.bounds, clusters)

    if verdicts.gives == "value":
        return [
            HumanScore(value=name, score=mean(evidence.answers_with(verdicts.item_codes == code)))
            for code, name in enumerate(verdicts.classes)
        ]
    scores = verdicts.numbers["score"]
    bands = np.where(np.isnan(scores), 0, np.digitize(scores, BANDS))
    return [
        HumanScore.model_validate({"from": lowest, "score": mean(bands == band)})
        for band, lowest in enumerate(BANDS, 1)
    ]
