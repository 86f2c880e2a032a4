"""Criteria that ask about an answer's statements or citations."""

from dataclasses import replace

import numpy as np
import pytest

from judges.reports.build import build_report
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS
from kappadesk.stats.correction import corrected_score
from kappadesk.stats.design import Design
from kappadesk.stats.predictors import verdict_predictor
from tests.judges.reports.cases import load


def cited(key, people, judge):
    """Each side is a list of (statement's value, its citations' values)."""

    def parts(said):
        statements = {str(n): value for n, (value, _) in enumerate(said, 1)}
        citations = {f"{n}:{m}": value for n, (_, own) in enumerate(said, 1) for m, value in enumerate(own, 1)}
        return {"citations": statements, "citation-support": citations}

    return {
        "id": key,
        "question": "Why?",
        "answer": "Because.",
        "contexts": ["One", "Two"],
        "statements": [{"text": "Because.", "citations": list(range(1, len(own) + 1))} for _, own in people],
        "labels": [
            {"annotator": "a1", "criterion": criterion, "part": part, "value": value}
            for criterion, values in parts(people).items()
            for part, value in values.items()
        ],
        "verdicts": [{"judge": "checker", "score": 1, "detail": {"parts": parts(judge)}}],
    }


def test_parts_are_compared_one_by_one_and_give_citation_recall_and_precision(db):
    together, wrong, right = ("supported", ["partial", "partial"]), ("unsupported", ["none"]), ("supported", ["full"])
    greeting = ("not-worth-verifying", ["none"])
    rows = [
        cited("q1", [together, wrong, greeting], [together, right, greeting]),
        cited("q2", [right], [right]),
        cited("q3", [greeting], [greeting]),
    ]
    report = build_report(load("cited", rows, rubric=[CITATIONS, CITATION_SUPPORT]))
    (judge,), (system,) = report.judges, report.systems
    assert judge.confusion == ((2, 0, 0), (1, 0, 0), (0, 0, 2))
    recall, precision = system.citations["recall"], system.citations["precision"]
    assert (recall.human.value, recall.human.n, recall.human.width) == ((1 / 2 + 1) / 2, 2, 0)
    assert precision.human.value == pytest.approx((2 / 3 + 1) / 2)
    assert recall.uncorrected == precision.uncorrected == {"checker": 1}
    assert (system.best.value, system.unscored) == (0.75, 1)


def test_an_answer_without_citations_is_no_settled_disagreement(db):
    right, bare = ("supported", ["full"]), ("unsupported", [])
    project = load(
        "cited", [cited("q1", [right], [right]), cited("q2", [bare], [bare])], rubric=[CITATIONS, CITATION_SUPPORT]
    )
    report = build_report(project, "citation-support")
    assert (report.systems[0].labelled, report.method.labels_used, report.method.adjudicated) == (2, 1, 0)


def test_the_interval_holds_when_many_answers_have_nothing_to_score():
    random = np.random.default_rng(1)
    scores = (random.random(600) < 0.85).astype(float)
    verdicts = np.where(random.random(600) < 0.9, scores, 1 - scores).astype(int)
    nothing = random.random(600) < 0.4
    scores[nothing] = np.nan
    verdicts[nothing & (random.random(600) < 0.8)] = -1
    judge, true = verdict_predictor(verdicts, [0, 1], (0, 1)), np.nanmean(scores)

    def nothing_in(used):
        return replace(Design.simple(600), unscored=used & np.isnan(scores))

    found = [
        corrected_score(np.where(used, scores, np.nan), [judge], (0, 1), design=nothing_in(used)).estimate
        for used in (random.permutation(600) < 120 for _ in range(300))
    ]
    assert np.mean([each.value for each in found]) == pytest.approx(true, abs=0.006)
    assert np.mean([not each.excludes(true) for each in found]) >= 0.935
