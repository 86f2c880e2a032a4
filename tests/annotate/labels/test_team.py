import pytest
from sklearn.metrics import cohen_kappa_score

from annotate.labels import labelling
from annotate.labels.criteria import find_criterion
from annotate.labels.gold import pick_agreed, set_gold
from annotate.labels.team import team_figures
from annotate.models import Batch, Gold, Project
from annotate.projects.lifecycle import change_project
from tests.annotate.queues.test_reservations import work
from tests.factories import add_answers, add_label, annotator_of

FIRST = ["perfect"] * 4 + ["incorrect"] * 3 + ["missing", "acceptable"]
SECOND = ["perfect"] * 3 + ["incorrect"] * 3 + ["missing", "missing", "perfect"]


def test_each_persons_count_pace_gold_accuracy_and_kappa(project, owner, client_of):
    answers, criterion = add_answers(project, 9), find_criterion(project)
    for seconds, (answer, first, second) in enumerate(zip(answers, FIRST, SECOND, strict=True), 1):
        source = "gold" if answer in answers[2:4] else "random"
        add_label(answer, "a1", first, seconds=seconds, source=source)
        add_label(answer, "a2", second, source=source)
    add_label(answers[3], "r1", "perfect", source="adjudication")
    for answer in answers[2:4]:
        Gold.objects.create(answer=answer, criterion=criterion, value="perfect")
    one, two = team_figures(criterion)
    assert (one.name, one.answers, one.seconds.value, one.gold_accuracy.value) == ("a1", 9, 5, 1)
    assert (two.seconds.value, two.gold_accuracy.value) == (None, 0.5)
    assert one.kappa.value == two.kappa.value == pytest.approx(cohen_kappa_score(FIRST, SECOND))
    assert f"{one.kappa.value:.2f}" in client_of(owner).get("/p/trial/team/").text


@pytest.mark.parametrize("source", ["random", "import"])
def test_the_labels_that_made_an_answer_gold_are_no_test_of_their_authors(project, source):
    (answer,), criterion = add_answers(project, 1), find_criterion(project)
    for name in ("a1", "a2"):
        add_label(answer, name, "perfect", source=source)
    pick_agreed(criterion, 1)
    add_label(answer, "a3", "missing", source="gold")
    assert [rater.gold_accuracy.value for rater in team_figures(criterion)] == [None, None, 0]


def test_imported_labels_are_tested_by_imported_gold(project):
    (answer,), criterion = add_answers(project, 1), find_criterion(project)
    batch = Batch.objects.create(project=project, state="complete")
    Gold.objects.create(answer=answer, criterion=criterion, value="perfect", batch=batch)
    add_label(answer, "a1", "perfect", source="import")
    assert team_figures(criterion)[0].gold_accuracy.value == 1


def test_someone_alone_has_no_kappa(project):
    add_label(add_answers(project, 1)[0], "a1", "perfect")
    (alone,) = team_figures(find_criterion(project))
    assert (alone.kappa.value, alone.gold_accuracy.value) == (None, None)


def test_every_blind_label_given_after_an_answer_became_gold_counts(project, teammate, kappadesk, tmp_path):
    answers, criterion = add_answers(project, 7), find_criterion(project)
    change_project(project, gold_share=0)
    work(project, teammate, 1)
    for answer in answers:
        set_gold(answer, criterion, "perfect")
    labelling.submit(
        annotator_of(project, teammate), answers[0].pk, [labelling.Choice("missing")]
    )  # a change is no test
    work(project, teammate, 4)
    work(project, teammate, 2, choice=("incorrect",))
    assert set(criterion.labels.values_list("source", flat=True)) == {"random"}
    (tmp_path / "all.jsonl").write_text(kappadesk("export", "trial")[1])
    kappadesk("import", "copy", tmp_path / "all.jsonl")
    for copy in (project, Project.objects.get(slug="copy")):
        (person,) = team_figures(find_criterion(copy))
        assert (person.gold_accuracy.value, person.gold_accuracy.n) == (pytest.approx(4 / 6), 6)
