import pytest

from annotate.labels.criteria import find_criterion
from annotate.labels.gold import pick_agreed, practice_feedback, remove_gold, set_gold
from annotate.labels.labelling import Choice, submit
from annotate.models import Gold
from annotate.projects.lifecycle import create_project
from annotate.projects.rubric import save_criteria
from annotate.queues import planning
from annotate.queues.reservations import next_slot
from kappadesk.errors import InputError
from kappadesk.rubrics.presets import PASSAGE_RELEVANCE
from tests.factories import add_answer, add_answers, add_label, annotator_of


def label_twice(answer, first, second):
    add_label(answer, "a1", first)
    add_label(answer, "a2", second)


def test_a_practice_answer_comes_first_and_explains_itself_only_afterwards(project, teammate):
    last = add_answers(project, 3)[-1]
    add_label(last, "a1", "missing")
    set_gold(last, find_criterion(project), " Missing ", explanation="It declines.", practice=True)
    assert next_slot(annotator_of(project, teammate)).answer == last
    assert practice_feedback(annotator_of(project, teammate), last.pk) == []
    submit(annotator_of(project, teammate), last.pk, [Choice("perfect")])
    [feedback] = practice_feedback(annotator_of(project, teammate), last.pk)
    assert feedback[1:] == ("perfect", "missing", "It declines.")


def test_a_removed_practice_answer_is_no_longer_offered(project, teammate):
    first, _, last = add_answers(project, 3)
    add_label(last, "a1", "missing")
    set_gold(last, find_criterion(project), "missing", practice=True)
    remove_gold(last, find_criterion(project))
    assert next_slot(annotator_of(project, teammate)).answer == first


def test_what_cannot_be_a_known_answer_is_refused(project):
    [answer], grade = add_answers(project, 1), find_criterion(project)
    [by_passage] = save_criteria(project, [PASSAGE_RELEVANCE])
    with pytest.raises(InputError, match="must already have a label"):
        set_gold(answer, grade, "perfect", practice=True)
    with pytest.raises(InputError, match="is not a value of grade"):
        set_gold(answer, grade, "splendid")
    with pytest.raises(InputError, match="whole answer"):
        set_gold(answer, by_passage, "relevant")
    with pytest.raises(InputError, match="has no answer"):
        set_gold(answer, find_criterion(create_project("Other")), "perfect")
    assert not Gold.objects.exists()


def test_picking_takes_only_answers_that_people_agree_on_and_spreads_the_values(project):
    disputed, alone, overruled, *perfect, incorrect = add_answers(project, 7)
    label_twice(disputed, "perfect", "acceptable")
    add_label(alone, "a1", "missing")
    add_label(alone, "a1", "missing", note="The same person again.")
    label_twice(overruled, "missing", "missing")
    add_label(overruled, "a3", "incorrect", source="adjudication")
    for answer in perfect:
        label_twice(answer, "perfect", "perfect")
    label_twice(incorrect, "incorrect", "incorrect")
    planning.recount(project)
    grade = find_criterion(project)

    assert pick_agreed(grade, 2) == 2
    assert dict(Gold.objects.values_list("answer", "value")) == {perfect[0].pk: "perfect", incorrect.pk: "incorrect"}
    assert pick_agreed(grade, 10, practice=True) == 2
    assert {gold.answer for gold in Gold.objects.filter(practice=True)} == set(perfect[1:])
    with pytest.raises(InputError, match="no further answer"):
        pick_agreed(grade, 1)


def test_one_pick_takes_one_answer_to_a_question(project):
    for value in ("perfect", "incorrect"):
        label_twice(add_answer(project, "q1", f"An answer that is {value}"), value, value)
    assert pick_agreed(find_criterion(project), 2) == 1
