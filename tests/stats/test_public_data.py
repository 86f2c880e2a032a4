"""Figures that are known for the NQ301 and MTRAG ratings."""

import json

import numpy as np
import pytest

from kappadesk.site.demos import nq301
from kappadesk.stats.agreement import agreement
from kappadesk.stats.arrays import ABSENT, rating_counts
from kappadesk.stats.comparisons import human_ceiling
from kappadesk.stats.multi_rater import multi_rater_agreement
from kappadesk.stats.ranking import spearman
from tests.stats.populations import nq301_tables

CODES = {"perfect": 0, "missing": 1, "incorrect": 2, None: ABSENT}


def test_nq301(shared):
    rows = nq301.rows(shared / "data" / "nq301")
    scores, verdicts, answers = nq301_tables(rows)
    distinct = np.unique(answers, return_index=True)[1]
    questions, gpt4 = distinct // 12, verdicts[0].ravel()[distinct]
    given = [{label["annotator"]: label["value"] for label in rows[index].get("labels", [])} for index in distinct]
    ratings = np.array([[CODES[labels.get(rater)] for rater in nq301.RATERS] for labels in given])
    reference = np.nan_to_num(1 - scores.ravel()[distinct], nan=ABSENT)

    people, judge = agreement(*ratings.T, 3, questions=questions), agreement(reference, gpt4, 3, questions=questions)
    assert (round(people.kappa.value, 4), people.n) == (0.7404, 1617)
    assert (round(judge.kappa.value, 4), judge.n) == (0.7053, 1622)
    ceiling = human_ceiling(rating_counts(ratings, 3), gpt4, 3, questions=questions)
    assert (ceiling.first.value, ceiling.second.value) == pytest.approx(((0.684 + 0.603) / 2, 0.7404), abs=0.003)
    assert ceiling.difference.high < 0


def test_mtrag_faithfulness(shared):
    path = shared / "data" / "mtrag" / "reference_subset_with_human_evaluations.json"
    rows = [row["annotations"] for row in json.loads(path.read_text(encoding="utf-8"))["evaluations"]]
    counts = np.array(
        [np.bincount([int(one["value"]) - 1 for one in row["faithfulness"].values()], minlength=4) for row in rows]
    )
    found = multi_rater_agreement(counts, 4, scores=range(4))
    assert (round(found.alpha_ordinal.value, 3), round(found.alpha.value, 3)) == (0.470, 0.263)
    ragas = [row["rl_f"]["composite"]["value"] for row in rows]
    assert round(spearman(ragas, counts @ range(4) / counts.sum(axis=1)).value, 3) == 0.582
