"""Skips, added questions and sealed halves leave gaps in the evidence, which no figure or sentence may paper over."""

import pytest

from annotate.models import Skip
from judges.reports.build import build_report
from kappadesk.report.formats import render_report
from kappadesk.stats.trust import trust
from tests.judges.reports.cases import VERDICT, add_answers, commonest, judge, label, lenient, load, opening, truth


def skip(answers):
    Skip.objects.bulk_create(Skip(answer=answer) for answer in answers)


@pytest.mark.parametrize("status", ["not_applicable", "failed"])
@pytest.mark.parametrize("says", [lenient, lambda place: place % 7 / 7])
def test_answers_that_people_skip_and_no_judge_grades_are_taken_to_be_like_the_rest(project, status, says):
    answers = add_answers(project, 100)
    label(answers, 80)
    skip(answers[80:])
    judge(project, answers, says=lambda place: says(place) if place < 80 else {"status": status})
    (system,) = build_report(project).systems
    assert system.corrected.value == pytest.approx(0.4)
    assert system.corrected.width > 0
    rates = [system.rates[name].corrected.value for name in ("accurate", "missing", "incorrect")]
    assert rates == pytest.approx([0.7, 0.1, 0.2])


def test_one_labelled_failure_does_not_speak_for_many_skipped_ones(project):
    answers = add_answers(project, 100)
    label(answers, 80)
    skip(answers[80:])
    judge(project, answers, says=lambda place: lenient(place) if place < 79 else None)
    assert build_report(project).systems[0].corrected.value == pytest.approx(0.4, abs=0.005)


def test_failures_that_people_do_label_stay_a_category(project):
    answers = add_answers(project, 400)
    label(answers, 200)
    skip(answers[200:201])
    failing = {200, *(place for place in range(400) if truth(place) == "incorrect")}
    judge(project, answers, says=lambda place: None if place in failing else truth(place))
    (system,) = build_report(project).systems
    assert system.corrected.width < system.human.width / 2


def test_a_verdict_still_speaks_for_a_skipped_answer(project):
    answers = add_answers(project, 100)
    label(answers, 80)
    skip(answers[80:])
    judge(project, answers, says=lambda place: VERDICT[truth(place)] if place < 80 else "incorrect")
    assert build_report(project).systems[0].corrected.value == pytest.approx(0.8 * 0.4 - 0.2, abs=0.01)


@pytest.mark.parametrize(("skipped", "in_doubt"), [(1, False), (10, True)])
def test_a_lead_that_the_skips_could_undo_is_said_to_rest_on_them(project, skipped, in_doubt):
    ahead, behind = (add_answers(project, 100, name, name + " {}") for name in ("ahead", "behind"))
    label(ahead, 100 - skipped, says=lambda place: "perfect")
    skip(ahead[100 - skipped :])
    label(behind, 100, says=lambda place: "missing" if place < 15 else "perfect")
    (difference,) = build_report(project).system_differences
    # With ten skips at the worst, "ahead" scores 0.80 against 0.85.
    assert (difference.real, difference.rests_on_skips) == (not in_doubt, in_doubt)
    assert ("could undo the lead of ahead" in opening(project, "differences")) == in_doubt


def test_a_skipped_answer_that_both_systems_gave_cannot_undo_a_lead(project):
    rows = [
        {"id": f"q{n}", "question": f"{n}?", "system": system}
        | (
            {"answer": "The same.", "skips": [{"reason": "unclear"}]}
            if n < 30
            else {"answer": system, "labels": [{"annotator": "a1", "value": value}]}
        )
        for n in range(60)
        for system, value in (("ahead", "perfect"), ("behind", "missing"))
    ]
    load(project, rows)
    (difference,) = build_report(project).system_differences
    assert (difference.real, difference.rests_on_skips) == (True, False)


def test_added_questions_are_named_in_the_opening(project):
    commonest(project, 40, 40)
    load(
        project, [{"id": f"new{n}", "question": f"New {n}?", "answer": "So.", "system": "system-a"} for n in range(60)]
    )
    assert build_report(project).systems[0].added_later == 60
    assert "labelled all that it answered" not in opening(project)
    assert "added later have no labels yet: 60 of the 100 questions of system-a" in opening(project, "scores")
    assert "On the other questions alone it scores 0.40" in opening(project, "scores")
    assert "Label the added questions" in opening(project, "next")


@pytest.mark.parametrize("target", ["this-set", "questions-like-these"])
def test_under_30_labels_nothing_is_called_corrected(project, target):
    commonest(project, 10, 10)
    report = build_report(project, target=target)
    (system,) = report.systems
    assert (system.human.value, system.corrected.reason, system.corrected_by) == (0.4, "too_few_labels", ())
    assert ("not needed" in render_report(report, "md").decode()) == (target == "this-set")


def test_a_tuned_judge_needs_twice_the_labels_since_half_are_open(project):
    answers = add_answers(project, 120)
    label(answers, 80)
    judge(project, answers, says=lambda place: "missing" if place % 6 == 0 else VERDICT[truth(place)], tuned=True)
    project.questions.update(sealed=False)
    project.questions.filter(answers__in=answers[:30]).update(sealed=True)
    (tuned,) = build_report(project).judges
    assert tuned.kappa.n == 30
    assert tuned.trust.more_labels == 2 * trust(tuned.kappa).more_labels


def test_labels_saved_count_a_shared_answer_once(project):
    answers = commonest(project)
    saved = build_report(project).systems[0].labels_saved
    assert add_answers(project, 200, "twin") == answers
    assert saved > 0
    assert f"about {saved} more answers" in render_report(build_report(project), "md").decode()


def test_no_more_labels_are_asked_for_than_there_are_questions_left(project):
    answers = add_answers(project, 60)
    label(answers, 35)
    skip(answers[35:55])
    assert "Label about 5 more questions" in opening(project, "next")


@pytest.mark.parametrize(("evaluator", "step"), [("recorded", "Import"), ("crag", "Run lenient")])
def test_imported_verdicts_are_finished_by_importing_more(project, evaluator, step):
    answers = add_answers(project, 10)
    label(answers, 10)
    judge(project, answers[:5], evaluator=evaluator)
    assert step in opening(project, "next")


def test_no_judge_leads_where_people_gave_one_class(project):
    answers = add_answers(project, 20)
    label(answers, 20, says=lambda place: "perfect")
    judge(project, answers, "one")
    judge(project, answers, "two", truth)
    assert "leads" not in opening(project, "judges")


def test_praise_from_hand_picked_labels_is_qualified_at_once(project):
    answers = add_answers(project, 100)
    label(answers[20:], 80, source="import")
    judge(project, answers)
    assert "agrees well" in opening(project, "judges")
    assert "these labels only" in opening(project, "judges")
