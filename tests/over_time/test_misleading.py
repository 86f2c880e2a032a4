"""Releases that could make a forecast, a flag or a change confidently wrong. The truth of each is counted out."""

from dataclasses import replace

import numpy as np

from kappadesk.report.gate import Checks, decide
from kappadesk.stats.correction import Target
from tests.over_time.series import counted, graded, rows, sampled
from tests.over_time.test_report import DRIFTED, STEADY, calibrated, gate

GOOD = counted(175, 2, 9, 14)  # scores 0.84. The judge lets through 12% and rejects 5%
BAD = counted(95, 12, 5, 88)  # scores 0, and the judge errs at the same rates


def last_forecast(data, releases):
    return calibrated(data, releases).figures.releases[-1].forecast


def test_a_forecast_holds_where_the_score_falls_and_the_judge_stays_the_same():
    data = rows([GOOD] * 4 + [BAD], [200] * 4 + [0])
    found = last_forecast(data, 5)
    assert -0.3 < found.low < 0 < found.high
    assert gate(data, 5, system="v5", min_score=0.1, forecast=True).outcome == "undecided"
    assert gate(data, 5, system="v5", min_score=0.75, forecast=True).outcome == "fail"


def test_answers_without_a_verdict_are_not_forecast_from_earlier_releases():
    data = rows([GOOD] * 3 + [BAD], [200] * 3 + [0])
    for place, row in enumerate(data):
        if bool(place % 5) == (row["system"] == "v4"):  # it fails on a fifth, and then on four fifths
            row["verdicts"] = [{"judge": "j0", "status": "failed"}]
    assert last_forecast(data, 4).low < 0
    found = gate(data, 4, system="v4", min_score=0.2, forecast=True)
    assert found.outcome == "undecided" and "no verdict on 160 answers" in found.why


def test_a_new_model_is_not_forecast_from_the_errors_of_the_old_one():
    data = rows([GOOD] * 3 + [counted(28, 1, 0, 1), counted(140, 48, 0, 12)], [200] * 3 + [30, 0])
    for row in data:
        row["verdicts"][0]["usage"] = {"reported_model": "new" if row["system"] > "v3" else "old"}
    found = last_forecast(data, 5)
    assert found.low < 0.4 and found.n == 30


def test_a_forecast_of_a_difference_is_on_the_questions_that_both_answered():
    """v2 scores 0.2 lower on those, and adds 180 easy ones."""
    data = rows([STEADY] * 3 + [counted(323, 9, 4, 64)], [220] * 3 + [0], same_questions=True)
    for place, row in enumerate(data[660:][::-1]):
        row["question"] = f" {place}?"
    found = gate(data, 4, system="v4", not_worse_than="v3", margin=0.15, forecast=True)
    assert found.outcome == "undecided" and "on the 220 questions that both answered, is −0.1" in found.why


def changed_answers_labelled(count):
    """v2 gives wrong answers to every fifth question, which the judge lets through. It scores 0.32 lower."""
    people, verdicts = (np.hstack([each] * 5) for each in counted(150, 5, 5, 40))
    order = np.random.default_rng(0).permutation(1000)
    changed = np.arange(4, 1000, 5)
    people, verdicts = np.append(people[order], [-1] * 200), np.append(verdicts[0, order], [1] * 200)
    answers = [np.arange(1000), np.arange(1000)]
    answers[1][changed] = np.arange(1000, 1200)
    labelled = np.append(np.arange(300), answers[1][changed[:count]])
    labelled = np.setdiff1d(labelled, [0])  # so that only the comparison's own order reaches v2's labels
    evidence = sampled([np.arange(1, 1000), answers[1]], np.append(np.arange(1000), changed), labelled)
    return graded(evidence, people, verdicts[None])


def test_a_forecast_does_not_pass_over_the_labels_of_a_comparison():
    checks = Checks(system="v2", not_worse_than="v1", margin=0.2, forecast=True)
    evidence, judges = changed_answers_labelled(0)
    assert decide(evidence, checks, None, judges, Target.THIS_SET).passed
    evidence, judges = changed_answers_labelled(8)
    assert not decide(evidence, checks, None, judges, Target.THIS_SET).passed
    evidence, judges = changed_answers_labelled(40)
    (found,) = decide(evidence, replace(checks, margin=0.3), None, judges, Target.THIS_SET).checks
    assert (found.outcome, found.forecast) == ("undecided", False)


def test_a_forecast_allows_for_hand_picked_labels():
    """People have called 100 of the 220 answers wrong, so the score is at most 0.09."""
    people, verdicts = (np.hstack(each) for each in zip(STEADY, STEADY, counted(120, 100, 0, 0), strict=True))
    answers, questions = np.split(np.arange(660), 3), np.arange(660)
    evidence, judges = graded(sampled(answers, questions, np.r_[:440, 560:660]), people, verdicts)
    (found,) = decide(evidence, Checks(system="v3", min_score=0.5, forecast=True), None, judges, Target.THIS_SET).checks
    assert found.outcome == "undecided"


def test_the_reader_learns_that_a_judge_of_numbers_is_not_tested_for_drift():
    data = rows([STEADY] * 2, [220, 0])
    for row in data:
        row["verdicts"] = [{"judge": "j0", "score": 0.9 if row["verdicts"][0]["value"] == "accurate" else 0.1}]
    assert "Not tested for drift, as they give only numbers" in calibrated(data, 2).to_markdown()
    assert "is not tested for drift" in gate(data, 2, system="v2", min_score=0, forecast=True).why


def test_a_lenient_person_who_labels_part_of_a_release_makes_no_real_change():
    data = rows([counted(240, 0, 0, 160)] * 2, [400, 400])
    for place, row in enumerate(data[400:]):
        if place % 5 < 2:
            row["labels"] = [{"annotator": "ben", "value": "perfect"}]
    (step,) = calibrated(data, 2).figures.trend
    assert step.difference.low > 0 and step.different_raters and not step.real
    assert gate(data, 2, system="v2", not_worse_than="v1").outcome == "undecided"


def test_a_drift_that_came_with_other_people_says_so():
    for annotators in (("ana",), ("ana", "ben")):
        data = rows([STEADY, DRIFTED], [220, 220], annotators=annotators)
        for text in (calibrated(data, 2).to_markdown(), gate(data, 2, judge="j0", min_kappa=0.1).why):
            assert "has drifted" in text and ("the change may be theirs" in text) == ("ben" in annotators)
