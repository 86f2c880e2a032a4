import json
import re

import pytest

from annotate.models import Skip
from annotate.web.access import rater_for
from kappadesk.rubrics.presets import PRESETS
from tests.factories import add_judge
from tests.judges.reports.cases import load
from tests.judges.tuning.worlds import fill, rows


def right(answer):
    return "accurate" if answer.text.startswith("Marlow") else "incorrect"


def lenient(answer):
    return "incorrect" if answer.text.startswith("Somewhere") else "accurate"


def judge(project, says=lenient, **fields):
    """The lenient one agrees on 3 answers in 4, and by chance on 1 in 2: its kappa is 0.5."""
    add_judge(project, "j", {answer: says(answer) for answer in project.answers.all()}, **fields)


@pytest.mark.parametrize(
    ("limit", "status", "why"),
    [
        (0.2, 0, "is at or above 0.2"),
        (0.8, 1, "is below 0.8"),
        (0.45, 1, r"Too little evidence.*About [\d,]+ more labels"),
    ],
)
def test_a_kappa_is_decided_on_its_interval(project, kappadesk, limit, status, why):
    judge(fill(project, rows(80)))
    result, out, _ = kappadesk("gate", "trial", "--judge", "j", "--min-kappa", limit)
    assert (result, out.split()[0]) == (status, "FAIL" if status else "PASS")
    assert "kappa 0.50" in out
    assert re.search(why, out)


def test_hand_picked_labels_pass_nothing(project, kappadesk):
    judge(fill(project, rows(80, labelled=60)), right)
    assert kappadesk("gate", "trial", "--judge", "j", "--min-kappa", 0.2)[0] == 1
    status, out, _ = kappadesk("gate", "trial", "--system", "v1", "--min-score", -0.9)
    assert (status, "no random sample" in out, "at least 30 questions" in out) == (1, True, True)


def test_a_judge_cannot_pass_by_failing_on_the_hard_answers(project, kappadesk):
    judge(fill(project, rows(80)), lambda each: None if each.text.startswith("Perhaps") else right(each))
    status, out, _ = kappadesk("gate", "trial", "--judge", "j", "--min-kappa", 0.7)
    assert (status, "20 failed verdicts counted as wrong" in out) == (1, True)


def test_a_tuned_judge_is_gated_on_the_sealed_half(project, kappadesk):
    judge(fill(project, rows(80)), lambda each: "accurate" if each.question.sealed else right(each), tuned=True)
    status, out, _ = kappadesk("gate", "trial", "--judge", "j", "--min-kappa", 0.2)
    assert (status, "kappa 0.00" in out, "on the sealed half" in out) == (1, True, True)


@pytest.mark.parametrize(
    ("limit", "status", "why"), [(-0.5, 0, "at or above"), (0.5, 1, "is below"), (-0.1, 1, r"about \d+ more questions")]
)
def test_a_score_is_decided_on_its_interval(project, kappadesk, limit, status, why):
    fill(project, rows(200, labelled=40), random_sample=True)  # half are perfect and half incorrect: 0
    result, out, _ = kappadesk("gate", "trial", "--system", "v1", "--min-score", limit)
    assert (result, "is 0.00" in out) == (status, True)
    assert re.search(why, out)


def test_a_release_is_compared_question_by_question(project, kappadesk):
    worse = rows(40, system="v2")
    for row in worse[:8:4]:  # two of forty fall from 1 to -1: -0.1
        row.update(answer="Wrong", labels=[{"annotator": "a1", "value": "incorrect"}])
    fill(project, rows(40) + worse)
    gate = ("gate", "trial", "--system", "v2", "--not-worse-than", "v1", "--margin")
    # Either fall may be noise, of variance 4 each: 1.96 × √8 / 40 = 0.139 further down.
    assert [kappadesk(*gate, margin)[0] for margin in (0.05, 0.23, 0.24)] == [1, 1, 0]
    assert "v2 minus v1 is −0.10" in kappadesk(*gate, 0)[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Say what to check"),
        ("--judge j", "go together"),
        ("--min-score 0", "--system goes with"),
        ("--system v1 --min-score 0 --margin 1", "--margin goes with"),
        ("--system v1 --min-score 80", "from -1 to 1"),
        ("--judge j --min-kappa nan", "from -1 to 1"),
        ("--system v9 --min-score 0", "Its systems are: v1"),
        ("--judge x --min-kappa 0", "Its judges are: j"),
        ("--system v1 --not-worse-than v1", "another system"),
    ],
)
def test_bad_input_is_status_2(project, kappadesk, flags, message):
    judge(fill(project, rows(4)))
    status, _, err = kappadesk("gate", "trial", *flags.split())
    assert (status, message in err) == (2, True)


@pytest.mark.parametrize("check", ["--min-score 0.5", "--not-worse-than v1 --margin 0.4"])
def test_a_system_cannot_pass_because_people_skipped_its_bad_answers(project, teammate, kappadesk, check):
    perfect = [{"annotator": "a1", "value": "perfect"}]
    first = [{**row, "labels": perfect} for row in rows(80)]
    second = [
        {**row, "system": "v2"} | ({"answer": "Garbled", "labels": []} if n % 2 else {}) for n, row in enumerate(first)
    ]
    fill(project, first + second)
    rater = rater_for(project, teammate)
    for answer in project.answers.filter(text="Garbled"):
        Skip.objects.create(answer=answer, rater=rater)
    status, out, _ = kappadesk("gate", "trial", "--system", "v2", *check.split())
    assert (status, "skipped" in out) == (1, True), out
    assert kappadesk("gate", "trial", "--system", "v2", "--min-score", -0.1)[0] == 0  # at worst it is 0
    assert kappadesk("gate", "trial", "--system", "v1", "--not-worse-than", "v2", "--margin", 0.4)[0] == 0


def test_a_comparison_says_which_questions_the_release_left_out(project, kappadesk):
    fill(project, rows(50) + rows(40, system="v2"))
    assert "v2 did not answer 10 of v1's" in kappadesk("gate", "trial", "--system", "v2", "--not-worse-than", "v1")[1]


def test_it_asks_for_no_more_labels_than_there_are_answers(project, kappadesk):
    gate = ("gate", "trial", "--judge", "j", "--min-kappa", 0.45)
    judge(fill(project, rows(90, labelled=80), random_sample=True))
    assert "Only 10 answers have no label, so more questions are needed" in kappadesk(*gate)[1]


def test_a_kappa_says_what_it_leaves_out(project, kappadesk):
    passes_over = {"status": "not_applicable"}
    judge(fill(project, rows(80)), lambda each: passes_over if each.text.startswith("Perhaps") else right(each))
    assert "20 verdicts of not applicable" in kappadesk("gate", "trial", "--judge", "j", "--min-kappa", 0.5)[1]


@pytest.mark.parametrize("target", ["questions-like-these", "questions_like_these"])
def test_both_spellings_of_a_target_are_taken(project, kappadesk, target):
    fill(project, rows(40))  # scores 0, and no label is left to give
    gate = ("gate", "trial", "--system", "v1", "--min-score", -0.1)
    assert (kappadesk(*gate)[0], kappadesk(*gate, "--target", target)[0]) == (0, 1)


@pytest.mark.parametrize(("limit", "outcome", "status"), [(-0.5, "pass", 0), (0.5, "fail", 1), (-0.1, "undecided", 7)])
def test_thin_evidence_has_an_outcome_and_a_status_of_its_own(project, kappadesk, limit, outcome, status):
    fill(project, rows(200, labelled=40), random_sample=True)
    found, out, _ = kappadesk(
        "gate", "trial", "--system", "v1", "--min-score", limit, "--undecided-status", 7, "--json"
    )
    printed = json.loads(out)
    assert (found, printed["outcome"], printed["checks"][0]["outcome"]) == (status, outcome, outcome)


@pytest.mark.parametrize("check", ["--min-score 0.9", "--not-worse-than v1 --margin 0.01"])
def test_questions_that_it_was_never_asked_are_left_out_only_on_request(kappadesk, check):
    perfect = [{**row, "labels": [{"annotator": "a1", "value": "pass"}]} for row in rows(60)]
    load("subset", perfect + [{**row, "system": "v2"} for row in perfect[:30]], rubric=PRESETS["pass-fail"])
    gate = ("gate", "subset", "--system", "v2", *check.split())
    assert (kappadesk(*gate)[0], kappadesk(*gate, "--answered-only")[0]) == (1, 0)
