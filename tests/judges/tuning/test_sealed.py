import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from judges.models import JudgeVersion, Verdict
from judges.reports.build import build_report
from judges.tuning import jobs, sealed
from judges.tuning.comparison import spearman_difference
from judges.versions.editing import use_version
from kappadesk.errors import ConflictError, InputError
from tests.factories import add_judge
from tests.judges.tuning.worlds import fill, rows, take_test


def right(answer):
    return "accurate" if answer.text.startswith("Marlow") else "incorrect"


def lenient(answer):
    return "incorrect" if answer.text.startswith("Somewhere") else "accurate"


def two_versions(project, old, new, **fields):
    answers = list(fill(project, rows(120)).answers.all())
    judge = add_judge(project, "j", {each: old(each) for each in answers})
    child = JudgeVersion.objects.create(
        judge=judge, number=2, parent=judge.current, evaluator="recorded", tuned=True, **fields
    )
    for answer in answers:
        said = new(answer)
        given = {"status": "failed"} if said is None else {"value" if isinstance(said, str) else "score": said}
        Verdict.objects.create(version=child, answer=answer, **{"status": "scored", **given})
    return child


@pytest.mark.parametrize(
    ("old", "new", "outcome"), [(lenient, right, "better"), (right, lenient, "worse"), (lenient, lenient, "not-shown")]
)
def test_it_says_better_worse_or_not_shown_from_the_sealed_half(project, old, new, outcome):
    test = take_test(two_versions(project, old, new))
    held = list(project.answers.filter(question__sealed=True))
    kappas = [cohen_kappa_score(list(map(right, held)), list(map(side, held))) for side in (new, old)]
    assert (test.outcome, test.difference.n) == (outcome, len(held))
    assert test.difference.value == pytest.approx(kappas[0] - kappas[1])


def test_a_gain_on_the_open_half_alone_shows_nothing(project):
    version = two_versions(project, lenient, lambda each: lenient(each) if each.question.sealed else right(each))
    assert take_test(version).difference.value == 0


def test_failing_on_the_hard_answers_is_no_gain(project):
    test = take_test(two_versions(project, lenient, lambda each: right(each) if right(each) == lenient(each) else None))
    assert test.version.value < 0.7  # on those that it did answer, it is 1
    assert test.unanswered == project.answers.filter(question__sealed=True, text__startswith="Perhaps").count()


def test_a_sealed_question_that_it_learned_from_is_left_out(project):
    version = two_versions(project, lenient, right)
    held = list(project.questions.filter(sealed=True).values_list("digest", flat=True))
    JudgeVersion.objects.filter(pk=version.pk).update(tuned_on=held[:7])
    assert take_test(JudgeVersion.objects.get(pk=version.pk)).difference.n == len(held) - 7


def test_every_test_is_a_look_that_the_report_states(project):
    version = two_versions(project, lenient, right)
    take_test(version)
    take_test(version)
    use_version(version)
    assert len(sealed.tests_of(version)) == build_report(project).judges[0].sealed_tests == 2


def test_an_unfinished_version_is_refused_and_costs_no_look(project):
    version = two_versions(project, lenient, right)
    version.verdicts.filter(answer__text__startswith="Perhaps").delete()
    with pytest.raises(ConflictError, match="has yet to judge"):
        sealed.take_test(version, version.parent)
    with pytest.raises(InputError, match="has no parent"):
        jobs.start_test(version.parent)
    assert not project.sealed_looks.exists()


def test_two_versions_that_give_scores_are_compared_by_rank(project):
    test = take_test(
        two_versions(project, lambda each: len(each.question.key) / 4, lambda each: float(right(each) == "accurate"))
    )
    assert (test.outcome, test.measure, test.version.value) == ("better", "spearman", pytest.approx(1))


def test_a_difference_of_ranks_is_rarely_shown_where_there_is_none():
    draws, questions, shown = np.random.default_rng(0), np.arange(40) // 2, 0
    for _ in range(100):
        labels = draws.integers(0, 3, 40).astype(float)
        first, second = labels + draws.normal(size=(2, 20))[:, questions]
        found = spearman_difference(first, second, labels, questions)
        shown += found.excludes(0)
    assert found.value == pytest.approx(spearmanr(first, labels)[0] - spearmanr(second, labels)[0])
    assert shown <= 9
