import pytest

from judges.reports.build import build_report
from kappadesk.report.formats import render_report
from tests.factories import add_label
from tests.judges.reports.cases import VERDICT, add_answers, commonest, judge, label, opening, truth


def right(place):
    return VERDICT[truth(place)]


def test_the_commonest_case_opens_with_its_three_answers(project):
    commonest(project)
    assert opening(project, "judges").startswith("lenient agrees well with people: kappa 0.89 (")
    assert "It lets through 25% (" in opening(project, "judges")
    assert opening(project, "scores").startswith("system-a scores 0.40 (")
    assert "on 60 of its 200 questions. Of its answers, 20% (" in opening(project)
    assert "Uncorrected, lenient says 0.60: the judge overestimates." in opening(project)
    assert "more questions for a score within ±0.05" in opening(project, "next")
    assert not opening(project, "cautions")


@pytest.mark.parametrize(
    ("labels", "says", "words"),
    [
        (200, lambda place: "accurate", "agrees poorly with people, no better than chance"),
        (200, lambda place: right(place) if place % 30 < 10 else "incorrect", "agrees poorly with people: kappa"),
        (10, lambda place: "accurate" if place % 2 else "missing", "no better than chance"),
        (60, lambda place: right(place) if place < 20 else "accurate" if place < 50 else "incorrect", "seems poor"),
        (100, lambda place: place % 7 / 7, "orders answers no better than chance"),
    ],
)
def test_a_bad_judge_is_called_so_in_the_first_line(project, labels, says, words):
    answers = add_answers(project, labels)
    label(answers, labels)
    judge(project, answers, "weak", says)
    first = render_report(build_report(project), "md").decode().split("\n- ")[1]
    assert words in first
    assert "Do not rely on it." in first


def test_a_good_start_on_few_labels_is_not_called_chance(project):
    commonest(project, 10, 10)
    assert "not yet known" in opening(project, "judges")
    assert "Do not rely" not in opening(project, "judges")


def test_the_better_judge_is_recommended_and_could_replace_a_person(project):
    answers = add_answers(project, 100)
    for rater in ("a1", "a2", "a3"):
        label(answers, 100, rater)
    judge(project, answers, "careless", lambda place: right(place) if place < 30 else "missing")
    judge(project, answers, "sound", right)
    assert opening(project).startswith("Use sound: it agrees with people more often than careless")
    report = build_report(project)
    assert [each.alt_test.passed for each in report.judges] == [False, True]
    assert [each.latent_accuracy for each in report.judges] == pytest.approx([0.37, 1], abs=0.01)
    assert report.judge_differences[0].agreement.value == pytest.approx(-0.63)
    assert "it could replace one of the people" in render_report(report, "md").decode()


def test_review_and_a_changed_model_and_a_held_up_sample_are_all_told(project):
    answers = add_answers(project, 20)
    label(answers, 10)
    add_label(answers[12], "a1", "perfect")
    add_label(answers[3], "a1", "perfect", source="adjudication", blind=False)
    judge(project, answers, says=lambda place: {"value": "accurate", "reported_model": f"model-{place // 10}"})
    assert "After review, which flatters a judge" in opening(project, "judges")
    assert "its endpoint reported model-0, model-1" in opening(project, "cautions")
    assert f"stops at question “{answers[10].question.key}”" in opening(project, "next")
