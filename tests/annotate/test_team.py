import pytest
from sklearn.metrics import cohen_kappa_score

from annotate.models import Gold
from annotate.rubric import find_criterion
from annotate.team import team_figures
from tests.factories import add_answers, add_label

FIRST = ["perfect"] * 4 + ["incorrect"] * 3 + ["missing", "acceptable"]
SECOND = ["perfect"] * 3 + ["incorrect"] * 3 + ["missing", "missing", "perfect"]


def test_each_persons_count_pace_gold_accuracy_and_kappa(project, owner, client_of):
    answers, criterion = add_answers(project, 9), find_criterion(project)
    for seconds, (answer, first, second) in enumerate(zip(answers, FIRST, SECOND, strict=True), 1):
        add_label(answer, "a1", first, seconds=seconds)
        add_label(answer, "a2", second)
    add_label(answers[3], "r1", "perfect", source="adjudication")
    for answer in answers[2:4]:
        Gold.objects.create(answer=answer, criterion=criterion, value="perfect")
    one, two = team_figures(criterion)
    assert (one.name, one.answers, one.seconds.value, one.gold_accuracy.value) == ("a1", 9, 5, 1)
    assert (two.seconds.value, two.gold_accuracy.value) == (None, 0.5)
    assert one.kappa.value == two.kappa.value == pytest.approx(cohen_kappa_score(FIRST, SECOND))
    assert f"{one.kappa.value:.2f}" in client_of(owner).get("/p/trial/team/").text


def test_someone_alone_has_no_kappa(project):
    add_label(add_answers(project, 1)[0], "a1", "perfect")
    (alone,) = team_figures(find_criterion(project))
    assert (alone.kappa.value, alone.gold_accuracy.value) == (None, None)
