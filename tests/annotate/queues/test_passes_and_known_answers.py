"""A queue says that it is finished when it is, and keeps no pass or gold answer back."""

import pytest

from annotate.labels.criteria import find_criterion
from annotate.labels.gold import remove_gold, set_gold
from annotate.labels.labelling import Choice, submit
from annotate.projects.lifecycle import change_project
from annotate.projects.rubric import change_rubric
from annotate.queues import planning
from annotate.queues.progress import progress_of, why_empty
from annotate.queues.reservations import next_slot, release_all
from kappadesk.errors import InputError
from kappadesk.rubrics.presets import FLUENCY
from tests.factories import add_answer, add_answers, add_label, annotator_of, work_through

VALUES = {"grade": "perfect", "fluency": "5"}


def work(project, user, most=100):
    """The (criteria, answer) of each task."""
    served = []
    while len(served) < most and (slot := next_slot(annotator := annotator_of(project, user))):
        submit(annotator, slot.answer_id, [Choice(VALUES[name], name) for name in slot.queue.criteria])
        served.append(("+".join(slot.queue.criteria), slot.answer))
    return served


def test_passes_take_turns_between_whole_questions(project, teammate, owner, monkeypatch):
    monkeypatch.setattr("annotate.queues.candidates.TURN", 3)
    for system in "ab":
        add_answers(project, 6, system=system, text=system + " {}")
    work(project, teammate, 1)
    change_rubric(project, [FLUENCY], by=owner)
    served = work(project, teammate)
    assert "".join(criteria[0] for criteria, _ in served[:11]) == "gggffggggff"
    assert len(set(served)) == len(served) == 23


@pytest.mark.parametrize(("is_open", "passes"), [(True, ["grade", "fluency"]), (False, ["grade+fluency"])])
def test_a_criterion_added_under_an_open_screen_asks_nothing_twice(project, teammate, owner, is_open, passes):
    add_answers(project, 1)
    next_slot(annotator_of(project, teammate))
    if not is_open:
        release_all(annotator_of(project, teammate))
    change_rubric(project, [FLUENCY], by=owner)
    assert [criteria for criteria, _ in work(project, teammate)] == passes


@pytest.mark.parametrize(("share", "seen"), [(1e-9, 3), (0, 0)])
def test_gold_is_served_before_everything_is_called_labelled(project, teammate, share, seen):
    change_project(project, gold_share=share)
    for answer in add_answers(project, 3):
        add_label(answer, "a1", "perfect")
        set_gold(answer, find_criterion(project), "perfect")
    planning.recount(project)
    assert len(work_through(project, teammate)) == seen
    assert why_empty(annotator_of(project, teammate)) == "finished"


def test_a_practice_answer_keeps_no_queue_from_finishing(project, teammate, reviewer):
    change_project(project, labels_wanted=2)
    practice, other = add_answer(project, "q", "One", system="a"), add_answer(project, "q", "Two", system="b")
    grade = find_criterion(project)
    add_label(practice, "a1", "perfect")
    planning.recount(project)
    planning.create_targeted(project, "doubts", [practice.pk, other.pk], criteria=["grade"])
    planning.create_comparison(project, *project.systems.all(), grade)
    set_gold(practice, grade, "perfect", practice=True)
    with pytest.raises(InputError, match="all practice answers"):
        planning.create_targeted(project, "again", [practice.pk], criteria=["grade"])
    for user in (teammate, reviewer):
        assert work_through(project, user) == [practice, other]
    assert why_empty(annotator_of(project, teammate)) == "finished"

    finished = progress_of(annotator_of(project, teammate))
    assert finished.done == finished.wanted
    remove_gold(practice, grade)
    assert project.queues.values_list("done", "wanted").get(kind="random") == (3, 4)
