"""A skip belongs to one pass, and can be changed or taken back."""

import re

import pytest

from annotate.labels.criteria import find_criterion
from annotate.labels.gold import set_gold
from annotate.labels.labelling import Choice, skip, submit
from annotate.labels.sample import draw_sample
from annotate.labels.team import team_figures
from annotate.models import Label, Project, Skip
from annotate.projects.rubric import change_rubric, set_retired
from annotate.queues.progress import progress_of
from annotate.queues.reservations import next_slot
from kappadesk import calibrate
from kappadesk.rubrics.presets import FLUENCY
from tests.factories import add_answers, add_label, annotator_of

PAGE, SAVE = "/p/trial/label/", "/p/trial/label/save/"


@pytest.fixture
def answers(project, owner):
    """Three answers in two passes. Someone else has labelled the first on `grade`."""
    made = add_answers(project, 3)
    add_label(made[0], "a1", "perfect")
    change_rubric(project, [FLUENCY], by=owner)
    return made


def served(project, user, criterion, **options):
    return next_slot(annotator_of(project, user), criterion=criterion, **options).answer


def test_a_skip_holds_in_its_own_pass_alone_also_after_an_export(project, teammate, answers, kappadesk, tmp_path):
    first, second, third = answers
    assert served(project, teammate, "grade") == second
    for reason in ("unclear", "too long"):
        skip(annotator_of(project, teammate), second.pk, reason)
    assert served(project, teammate, "grade") == third
    submit(annotator_of(project, teammate), first.pk, [Choice("5", "fluency")])
    assert served(project, teammate, "fluency") == second

    path = tmp_path / "all.jsonl"
    path.write_text(kappadesk("export", "trial")[1])
    for _ in range(2):
        kappadesk("import", "copy", path)
    for each in (project, Project.objects.get(slug="copy")):
        skips = Skip.objects.filter(answer__project=each)
        assert list(skips.values_list("criterion__name", "reason")) == [("grade", "too long")]
        criteria = [find_criterion(each, name) for name in ("grade", "fluency")]
        assert [len(draw_sample(criterion).systems[0].skipped) for criterion in criteria] == [1, 0]
        assert [sum(person.skips for person in team_figures(criterion)) for criterion in criteria] == [1, 0]
    reports = [calibrate(path, criterion=name).to_dict() for name in ("grade", "fluency")]
    assert [report["systems"][0]["skipped"] for report in reports] == [1, 0]


def test_a_skip_that_names_no_criterion_holds_in_every_pass(project, teammate, answers):
    first, second, third = answers
    Skip.objects.create(answer=second, rater=annotator_of(project, teammate).rater)
    assert [served(project, teammate, name, besides=[first.pk]) for name in ("grade", "fluency")] == [third, third]


def test_a_label_takes_back_the_skip_in_its_pass(project, teammate, answers):
    skip(annotator_of(project, teammate), answers[1].pk, "unclear", criteria=["grade", "fluency"])
    submit(annotator_of(project, teammate), answers[1].pk, [Choice("missing")])
    assert Skip.objects.get().criterion.name == "fluency"


def test_a_skipped_practice_answer_is_still_practice(project, teammate, answers):
    set_gold(answers[0], find_criterion(project), "perfect", practice=True)
    skip(annotator_of(project, teammate), served(project, teammate, "grade").pk, "later")
    [label] = submit(annotator_of(project, teammate), answers[0].pk, [Choice("missing")])
    assert label.source == "practice"


def test_back_keeps_to_the_chosen_pass_and_finds_skips(project, teammate, answers, client_of):
    first, second, third = answers
    client = client_of(teammate)
    client.post(SAVE, {"answer": second.pk, "value": "missing"})
    client.post(SAVE, {"answer": third.pk, "action": "skip", "criterion": "grade", "note": "Unclear\nWhich year?"})
    client.post(SAVE, {"answer": first.pk, "criterion": "fluency", "value": "4"})

    def back(**asked):
        sheet = client.get(f"{PAGE}earlier/", asked).json().get("sheet", "")
        return dict(re.findall(r'data-(answer|criterion|skipped|note)="([^"]+)"', sheet))

    assert back() == back(criterion="fluency") == {"answer": str(first.pk), "criterion": "fluency"}
    skipped = {"answer": str(third.pk), "criterion": "grade", "skipped": "Unclear", "note": "Which year?"}
    assert back(criterion="grade") == skipped
    assert back(criterion="grade", besides=third.pk) == {"answer": str(second.pk), "criterion": "grade"}
    assert back(criterion="fluency", besides=first.pk) == {}


def test_a_screen_that_has_not_shown_a_skip_does_not_replace_its_note(project, teammate, client_of):
    [answer] = add_answers(project, 1)
    client, sent = client_of(teammate), {"answer": answer.pk, "action": "skip", "replaces": 0}
    assert [client.post(SAVE, sent | {"note": note}).status_code for note in ("One", "One", "Two")] == [200, 200, 409]
    assert Skip.objects.get().reason == "One"


def test_a_restored_criterion_is_asked_alone_of_what_was_on_the_screen(project, teammate, owner, client_of):
    [fluency] = change_rubric(project, [FLUENCY], by=owner)
    set_retired(fluency, True)
    [answer], client = add_answers(project, 1), client_of(teammate)
    client.get(PAGE)
    set_retired(fluency, False)
    sheet = client.post(SAVE, {"answer": answer.pk, "value": "perfect", "next": 1}).json()["sheet"]
    assert set(re.findall(r'data-criterion="(\w+)"', sheet)) == {"fluency"}
    reply = client.post(SAVE, {"answer": answer.pk, "criterion": "fluency", "value": "4", "replaces": 0, "next": 1})
    assert "Everything is labelled" in reply.json()["nothing"]
    assert Label.objects.count() == 2


@pytest.mark.parametrize("labels_it", [False, True])
def test_a_criterion_that_joins_a_pass_is_not_held_up_by_an_earlier_skip(project, teammate, owner, labels_it):
    first, *others = add_answers(project, 3)
    skip(annotator_of(project, teammate), first.pk, "unclear")
    [fluency] = change_rubric(project, [FLUENCY], by=owner)
    assert served(project, teammate, "") == first
    if not labels_it:
        skip(annotator_of(project, teammate), first.pk, "garbled", criteria=["grade", "fluency"], is_first=True)
    for answer in [first] * labels_it + others:
        assert served(project, teammate, "") == answer
        submit(annotator_of(project, teammate), answer.pk, [Choice("perfect"), Choice("5", "fluency")])
    [sample] = draw_sample(fluency).systems
    assert (len(sample.labelled), len(sample.skipped)) == ((3, 0) if labels_it else (2, 1))
    assert sorted(Skip.objects.values_list("reason", flat=True)) == ([] if labels_it else ["garbled", "unclear"])


def test_a_skip_of_what_is_left_of_a_pass_moves_on(project, teammate, owner):
    change_rubric(project, [FLUENCY], by=owner)
    first, second = add_answers(project, 2)
    submit(annotator_of(project, teammate), first.pk, [Choice("perfect")])
    skip(annotator_of(project, teammate), first.pk, "garbled")
    assert served(project, teammate, "") == second


def test_back_finds_a_skip_that_names_no_criterion(project, teammate, client_of):
    [answer], client = add_answers(project, 1), client_of(teammate)
    Skip.objects.create(answer=answer, rater=annotator_of(project, teammate).rater, reason="Unclear")
    assert 'data-skipped="Unclear"' in client.get(f"{PAGE}earlier/").json()["sheet"]
    client.post(SAVE, {"answer": answer.pk, "value": "perfect"})
    assert not Skip.objects.exists()


def test_an_answer_counts_and_is_found_once_in_each_pass(project, teammate, answers, client_of):
    client, answer = client_of(teammate), answers[1]
    client.post(SAVE, {"answer": answer.pk, "value": "missing"})
    client.post(SAVE, {"answer": answer.pk, "criterion": "fluency", "value": "4"})
    sheet = client.get(f"{PAGE}earlier/", {"besides": answer.pk, "asking": "fluency"}).json()["sheet"]
    assert set(re.findall(r'data-criterion="(\w+)"', sheet)) == {"grade"}
    assert client.get(f"{PAGE}earlier/", {"besides": [answer.pk] * 2, "asking": ["fluency", "grade"]}).json() == {}
    assert [progress_of(annotator_of(project, teammate), name).own for name in ("", "grade")] == [2, 1]
