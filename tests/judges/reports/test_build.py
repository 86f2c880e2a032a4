import pytest
from django.utils import timezone
from sklearn.metrics import cohen_kappa_score

from annotate.models import Rater, Skip
from judges.models import SealedAccess, Verdict
from judges.reports.build import build_report
from kappadesk.errors import InputError
from kappadesk.rubrics.scale import GRADE
from tests.factories import add_answer, add_judge, add_label
from tests.judges.reports.cases import VERDICT, add_answers, commonest, judge, label, lenient, opening, truth


def test_the_commonest_case_has_its_worked_figures(project):
    commonest(project)
    report = build_report(project)
    (found,), (system,) = report.judges, report.systems
    people, said = [VERDICT[truth(place)] for place in range(60)], [lenient(place) for place in range(60)]
    assert found.kappa.value == pytest.approx(cohen_kappa_score(people, said))
    assert (found.classes, found.confusion) == (
        ("accurate", "missing", "incorrect"),
        ((42, 0, 0), (0, 6, 0), (3, 0, 9)),
    )
    assert found.lets_through.value == 0.25
    assert (system.answers, system.labelled, system.uncorrected, system.raw) == (
        200,
        60,
        {"lenient": 0.6},
        {"lenient": 0.75},
    )
    assert system.human.value == pytest.approx(0.4)
    assert system.corrected.value == pytest.approx(0.4)
    assert system.corrected.high < 0.6
    assert system.corrected.width < system.human.width
    assert not system.provisional
    rates = {name: rate.corrected.value for name, rate in system.rates.items()}
    assert rates == pytest.approx(
        {"accurate": 0.7, "perfect": 0.5, "acceptable": 0.2, "missing": 0.1, "incorrect": 0.2}
    )
    assert system.rates["incorrect"].uncorrected == {"lenient": 0.15}
    assert system.rates["perfect"].uncorrected == {"lenient": None}
    assert report.humans.alpha.reason == "no_pairs"


@pytest.mark.parametrize(("labels", "given", "provisional"), [(29, False, False), (30, True, True), (50, True, False)])
def test_a_corrected_score_needs_30_labels_and_is_provisional_below_50(project, labels, given, provisional):
    commonest(project, 60, labels)
    (system,) = build_report(project).systems
    assert (system.corrected.value is not None, system.provisional) == (given, provisional)
    assert system.human.n == labels


def test_a_fully_labelled_system_has_its_exact_score(project):
    commonest(project, 10, 10)
    (system,) = build_report(project).systems
    assert (system.best.low, system.best.value, system.best.high) == (0.4, 0.4, 0.4)
    assert build_report(project, target="questions-like-these").systems[0].best.width > 0.5


def test_labels_beyond_the_sample_and_assisted_labels_change_no_estimate(project):
    answers = commonest(project, 60, 35)
    before = build_report(project)
    for answer in answers[36:50]:
        add_label(answer, "a1", "incorrect", source="queue")
    add_label(answers[35], "a2", "incorrect", source="manual", blind=False)
    add_label(answers[0], "a2", "incorrect", source="queue")
    after = build_report(project)
    assert after.judges[0].after_review.changed == 1
    for key in ("kappa", "confusion", "length_bias", "ceiling"):
        assert getattr(after.judges[0], key) == getattr(before.judges[0], key)
    assert (after.systems, after.humans) == (before.systems, before.humans)
    assert (after.method.labels_given, after.method.labels_used, after.method.labels_outside_sample) == (51, 35, 14)
    assert after.links.held_up_by == {"system-a": answers[35].pk}


def test_without_a_random_sample_there_is_agreement_but_no_score(project):
    answers = add_answers(project, 60)
    label(answers, 40, source="import")
    judge(project, answers)
    report = build_report(project)
    assert not report.random_sample
    assert report.judges[0].kappa.n == 40
    assert report.systems[0].human.reason == report.systems[0].corrected.reason == "no_random_sample"


def test_a_tie_is_split_for_agreement_and_averaged_for_the_score(project):
    answers = commonest(project, 4, 4)
    add_label(answers[0], "a2", "incorrect")
    report = build_report(project)
    assert report.judges[0].confusion == ((2.5, 0, 0), (0, 0, 0), (1.5, 0, 0))
    assert report.systems[0].human.value == (0 + 1 + 1 - 1) / 4
    assert report.method.ties == 1


def test_an_adjudicator_settles_the_reference_but_is_no_rater(project):
    answers = commonest(project, 4, 4)
    label(answers, 3, "a2")
    add_label(answers[3], "a2", "missing")
    add_label(answers[3], "a3", "perfect", source="adjudication")
    report = build_report(project)
    assert report.humans.raters == ("a1", "a2")
    assert report.systems[0].human.value == 1


def test_review_with_a_verdict_in_view_is_shown_beside_the_blind_kappa(project):
    answers = commonest(project, 20, 20)
    blind = build_report(project)
    add_label(answers[3], "a2", "perfect", source="adjudication", blind=False)
    report = build_report(project)
    assert (report.judges[0].kappa, report.systems) == (blind.judges[0].kappa, blind.systems)
    after = report.judges[0].after_review
    assert (after.kappa.value, after.reviewed, after.changed) == (1, 1, 1)


def test_skips_are_left_out_and_shown_at_both_ends(project):
    answers = add_answers(project, 10)
    label(answers, 8)
    Skip.objects.bulk_create(Skip(answer=answer) for answer in answers[8:])
    (system,) = build_report(project).systems
    assert (system.labelled, system.skipped, system.human.value) == (8, 2, 4.5 / 8)
    assert (system.skips.worst.value, system.skips.best.value) == (0.25, 0.65)
    assert "at the worst its score is 0.25, and at the best 0.65" in opening(project, "cautions")


@pytest.mark.parametrize("status", ["pending", "stale"])
def test_a_judge_corrects_nothing_until_it_has_attempted_every_answer(project, status):
    answers = commonest(project, 50, 40)
    Verdict.objects.filter(answer=answers[-1]).update(status=status)
    (system,) = build_report(project).systems
    assert (system.corrected.reason, system.unjudged) == ("judge_incomplete", {"lenient": 1})
    Verdict.objects.filter(answer=answers[-1]).update(status="failed")
    report = build_report(project)
    assert report.systems[0].corrected_by == ("lenient",)
    assert report.judges[0].failed == 1


def test_a_correction_never_reaches_a_system_without_labels(project):
    old, new = add_answers(project, 50), add_answers(project, 50, system="system-b", text="New {}")
    label(old, 40)
    add_judge(project, "judge", dict.fromkeys(old + new, "accurate"))
    report = build_report(project)
    assert report.systems[0].corrected.value is not None
    assert (report.systems[1].corrected.reason, report.systems[1].uncorrected) == ("no_labels", {"judge": 1})
    assert report.system_differences[0].best.value is None


def test_a_tuned_judge_is_measured_on_the_sealed_half_and_not_trusted_on_what_it_learned(project):
    answers = add_answers(project, 150)
    label(answers, 100)
    learned = [answer for answer in answers[:100] if not answer.question.sealed]
    said = {answer: VERDICT[truth(place)] if answer in learned else "accurate" for place, answer in enumerate(answers)}
    tuned = add_judge(project, "tuned", said, tuned=True, tuned_on=[answer.question.digest for answer in learned])
    SealedAccess.objects.create(project=project, judge=tuned, version=tuned.current)
    SealedAccess.objects.bulk_create(SealedAccess(project=project, judge=tuned, answer=each) for each in answers[:2])
    report = build_report(project)
    (found,) = report.judges
    assert (found.kappa.value, found.kappa.n) == (0, 100 - len(learned))
    assert (found.sealed_tests, found.sealed_answers_seen) == (1, 2)
    scores = {answer: GRADE.scores[truth(place)] for place, answer in enumerate(answers[:100])}
    known = sum(scores[answer] for answer in learned)
    rest = (sum(scores.values()) - known) / (100 - len(learned))
    assert report.systems[0].corrected.value == pytest.approx((known + rest * (150 - len(learned))) / 150)


def test_a_judge_that_speaks_in_values_is_compared_on_values(project):
    answers = add_answers(project, 20)
    label(answers, 20)
    judge(project, answers, says=lambda place: truth(place).replace("acceptable", "perfect"))
    (found,) = build_report(project).judges
    assert found.classes == ("perfect", "acceptable", "missing", "incorrect")
    assert (found.agreement.value, found.merged_kappa.value) == (0.8, 1)


def test_a_numeric_judge_gets_rank_figures_and_no_kappa(project):
    answers = add_answers(project, 40)
    label(answers, 40)
    numbers = {"perfect": 0.9, "acceptable": 0.6, "missing": 0.2, "incorrect": 0.0}
    judge(project, answers, "metric", lambda place: numbers[truth(place)])
    report = build_report(project)
    (found,) = report.judges
    assert (found.spearman.value, found.kendall.value, found.auc.value) == (1, 1, 1)
    assert found.kappa.reason == "not_applicable"
    assert report.systems[0].raw["metric"] == pytest.approx(0.59)
    assert report.systems[0].uncorrected["metric"] == pytest.approx(0.18)


def test_a_question_counts_once_however_often_a_system_answered_it(project):
    for text, value in (("One", "perfect"), ("Two", "perfect"), ("Three", "incorrect")):
        add_label(add_answer(project, "q0", text), "a1", value)
    add_label(add_answer(project, "q1", "Four"), "a1", "incorrect")
    (system,) = build_report(project).systems
    assert (system.questions, system.answers) == (2, 4)
    assert system.human.value == pytest.approx((1 / 3 - 1) / 2)


def test_a_judge_that_reverses_a_real_difference_is_shown(project):
    honest, smooth = add_answers(project, 80), add_answers(project, 80, system="system-b", text="Smooth {}")
    label(honest, 50)
    label(smooth, 50, says=lambda place: "incorrect")
    said = {answer: VERDICT[truth(place)] for place, answer in enumerate(honest)}
    add_judge(project, "charmed", said | dict.fromkeys(smooth, "accurate"))
    report = build_report(project)
    (difference,), (reversal,) = report.system_differences, report.reversals
    assert difference.corrected.value == pytest.approx(1.4)
    assert difference.real
    assert (reversal.judge, reversal.prefers, reversal.over, reversal.real) == ("charmed", "system-b", "system-a", True)


def test_slices_have_their_own_scores_and_show_where_a_judge_is_weak(project):
    answers = [add_answer(project, f"q{n}", "Yes", meta={"domain": "sport" if n < 40 else "law"}) for n in range(80)]
    answers.append(add_answer(project, "bare", "Yes"))
    label(answers, 81)
    judge(project, answers, says=lambda place: "accurate" if place < 40 else VERDICT[truth(place)])
    (slicing,) = build_report(project).slices
    seen = [(each.value, each.labelled, each.thin, each.judges[0].estimate.value) for each in slicing.slices]
    assert seen == [("law", 40, False, 1), ("sport", 40, False, 0), (None, 1, True, None)]
    assert [each.judges[0].weak for each in slicing.slices] == [False, True, False]
    assert [each.systems[0].human.value for each in slicing.slices] == [0.4, 0.4, 1]


def test_a_judge_that_rewards_length_is_found_out(project):
    answers = [add_answer(project, f"q{n}", "字" * (40 if n % 2 else 10)) for n in range(40)]
    label(answers, 40, says=lambda place: "incorrect")
    judge(project, answers, says=lambda place: "accurate" if place % 2 else "incorrect")
    bias = build_report(project).judges[0].length_bias
    assert bias.value == pytest.approx(1)  # two points over two doublings
    assert bias.excludes(0)


def test_the_record_of_a_judge_and_of_who_saw_its_verdicts(project):
    answers = add_answers(project, 10)
    label(answers, 2)
    Rater.objects.update(saw_verdicts_at=timezone.now())
    add_label(answers[2], "a1", "perfect")
    usage = {"value": "accurate", "cost": 0.5, "latency_ms": 100}
    made = judge(project, answers, says=lambda place: usage | {"reported_model": "old" if place < 4 else "new"})
    for answer, value in zip(answers, ("accurate", "incorrect", "accurate", "accurate"), strict=False):
        Verdict.objects.create(version=made.current, answer=answer, repeat=1, status="scored", value=value)
    report = build_report(project)
    (found,) = report.judges
    assert [(each.name, each.verdicts, each.measured) for each in found.reported_models] == [
        ("new", 6, 0),
        ("old", 4, 3),
    ]
    assert (found.usage.cost, found.usage.latency_ms.value, found.usage.input_tokens) == (5, 100, None)
    assert found.consistency.unanimous.value == 0.75
    assert report.method.labelled_after_verdicts == {"a1": 1}


@pytest.mark.parametrize(
    ("choice", "named"),
    [
        ({"criterion": "tone"}, "grade"),
        ({"judges": ["other"]}, "lenient"),
        ({"slices": ["domain"]}, "domain"),
        ({"target": "all"}, "this-set"),
    ],
)
def test_a_wrong_choice_is_named(project, choice, named):
    commonest(project, 2, 2)
    with pytest.raises(InputError, match=named):
        build_report(project, **choice)
