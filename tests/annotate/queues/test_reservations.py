import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotate.labels import labelling
from annotate.labels.criteria import find_criterion
from annotate.labels.gold import pick_agreed
from annotate.labels.labelling import Choice
from annotate.models import Cursor, Gold, Label, Skip, Slot, direct
from annotate.projects.lifecycle import change_project
from annotate.projects.rubric import save_criteria
from annotate.queues import planning
from annotate.queues.annotator import lock_answer
from annotate.queues.reservations import next_slot, release_all
from kappadesk.errors import ConflictError
from kappadesk.rubrics.consensus import gather
from kappadesk.rubrics.presets import FLUENCY
from tests.factories import add_answer, add_answers, add_label, add_user, annotator_of


def take(project, user, **options):
    slot = next_slot(annotator_of(project, user), **options)
    return slot and slot.answer_id


def work(project, user, most=1000, choice=("perfect",)):
    done = []
    while len(done) < most and (answer_id := take(project, user)):
        labelling.submit(annotator_of(project, user), answer_id, [Choice(*choice)])
        done.append(answer_id)
    return done


def ids(answers):
    return [answer.pk for answer in answers]


def progress(project):
    return [(queue.done, queue.wanted) for queue in project.queues.all()]


def test_answers_come_in_the_random_order_with_each_question_together(project, teammate):
    answers = add_answers(project, 20) + add_answers(project, 20, system="system-b", text="Other {}")
    answers.sort(key=lambda answer: (answer.question.rank, answer.position))
    assert work(project, teammate) == ids(answers) != sorted(ids(answers))
    assert progress(project) == [(40, 40)]


def test_a_person_gets_back_what_they_hold_and_can_load_one_more(project, teammate, reviewer):
    first, second, third = ids(add_answers(project, 3))
    assert take(project, teammate) == take(project, teammate) == first
    assert take(project, teammate, besides=[first]) == second
    assert take(project, reviewer) == third


def test_partly_labelled_answers_are_finished_first_and_by_different_people(project, teammate, reviewer, owner):
    answers = ids(add_answers(project, 6))
    change_project(project, labels_wanted=2)
    assert work(project, teammate, 4) == answers[:4]
    assert work(project, reviewer) == answers
    assert work(project, owner) == answers[4:]
    assert work(project, teammate) == []
    assert progress(project) == [(12, 12)]


def test_only_a_share_of_questions_gets_a_second_label(project, teammate, reviewer):
    answers = add_answers(project, 30)
    change_project(project, labels_wanted=2, overlap_share=0.3)
    twice = [answer.pk for answer in answers if answer.overlap_draw < 0.3]
    assert 0 < len(twice) < 30
    assert len(work(project, teammate)) == 30
    assert work(project, reviewer) == twice
    assert progress(project) == [(30 + len(twice),) * 2]


def test_abandoned_work_comes_back_and_the_late_label_is_refused(project, teammate, reviewer):
    (only,) = ids(add_answers(project, 1))
    take(project, teammate)
    assert take(project, reviewer) is None
    Slot.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert take(project, reviewer) == only
    with pytest.raises(ConflictError, match="full"):
        labelling.submit(annotator_of(project, teammate), only, [Choice("perfect")])


def test_a_late_label_is_kept_while_nobody_has_taken_its_place(project, teammate):
    (only,) = ids(add_answers(project, 1))
    take(project, teammate)
    Slot.objects.update(expires=timezone.now() - timedelta(days=1))
    assert labelling.submit(annotator_of(project, teammate), only, [Choice("perfect")])


def test_leaving_gives_reservations_back_at_once(project, teammate, reviewer):
    first, _ = ids(add_answers(project, 2))
    take(project, teammate)
    release_all(annotator_of(project, teammate))
    assert take(project, reviewer) == first


def test_skipped_answers_go_to_someone_else(project, teammate, reviewer):
    answers = ids(add_answers(project, 12))
    for _ in range(10):
        labelling.skip(annotator_of(project, teammate), take(project, teammate), "not my field")
    assert work(project, teammate) == answers[10:]
    assert work(project, reviewer) == answers[:10]


def test_imported_labels_count_towards_those_wanted(project, teammate):
    answers = add_answers(project, 3)
    add_label(answers[0], "a1", "perfect", source="import")
    planning.recount(project)
    assert progress(project) == [(1, 3)]
    assert work(project, teammate) == ids(answers[1:])


def test_added_answers_and_more_overlap_reach_someone_who_had_finished(project, teammate, reviewer):
    answers = add_answers(project, 3)
    work(project, teammate)
    assert take(project, reviewer) is None
    added = add_answer(project, "late", "A late answer")
    planning.recount(project)
    assert work(project, teammate) == [added.pk]
    change_project(project, labels_wanted=2)
    assert sorted(work(project, reviewer)) == sorted([*ids(answers), added.pk])


def test_a_criterion_added_later_gets_its_own_pass(project, teammate):
    answers = ids(add_answers(project, 3))
    work(project, teammate)
    save_criteria(project, [FLUENCY])
    planning.recount(project)
    assert work(project, teammate, choice=("4", "fluency")) == answers
    assert progress(project) == [(3, 3), (3, 3)]


def test_whoever_settled_an_answer_is_not_asked_to_label_it_blind(project, reviewer):
    first, second = add_answers(project, 2)
    add_label(first, "reviewer", "perfect", source="adjudication")
    assert work(project, reviewer) == [second.pk]


def test_a_managers_queue_comes_first_for_its_people_and_marks_its_labels(project, teammate, reviewer):
    answers = ids(add_answers(project, 5))
    planning.create_targeted(project, "late ones", answers[3:], criteria=["grade"], people=["teammate"])
    assert work(project, reviewer, 1) == answers[:1]
    assert work(project, teammate) == answers[3:] + answers[1:3]
    assert set(Label.objects.filter(source="queue").values_list("answer_id", flat=True)) == set(answers[3:])
    assert progress(project) == [(5, 5), (2, 2)]


def test_practice_comes_first_and_gold_is_mixed_in_for_everyone(project, monkeypatch):
    answers = add_answers(project, 4)
    for answer, practice in ((answers[3], True), (answers[2], False)):
        add_label(answer, "a1", "perfect")
        Gold.objects.create(answer=answer, criterion=find_criterion(project), value="perfect", practice=practice)
    planning.sync(project)
    monkeypatch.setattr("random.random", lambda: 0.0)
    for name, own in (("first", answers[0]), ("second", answers[1])):
        assert work(project, add_user(name, project), 3) == ids([answers[3], answers[2], own])
        sources = Label.objects.filter(rater__name=name).order_by("id").values_list("source", flat=True)
        assert list(sources) == ["practice", "gold", "random"]


def known(project, answer, practice=False):
    add_label(answer, "a1", "perfect")
    Gold.objects.create(answer=answer, criterion=find_criterion(project), value="perfect", practice=practice)
    planning.sync(project)


def source_of(project, user, answer_id):
    (label,) = labelling.submit(annotator_of(project, user), answer_id, [Choice("perfect")])
    return label.source


@pytest.mark.parametrize("kind", ["gold", "practice"])
def test_a_late_label_on_a_known_answer_stays_what_it_was(project, teammate, reviewer, monkeypatch, kind):
    (answer,) = add_answers(project, 1)
    known(project, answer, practice=kind == "practice")
    monkeypatch.setattr("random.random", lambda: 0.0)
    take(project, teammate)
    Slot.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert take(project, reviewer) == answer.pk
    assert source_of(project, teammate, answer.pk) == kind


def test_a_skipped_gold_answer_can_be_labelled_after_all_like_any_other(project, teammate, monkeypatch):
    (answer,) = add_answers(project, 1)
    known(project, answer)
    monkeypatch.setattr("random.random", lambda: 0.0)
    labelling.skip(annotator_of(project, teammate), take(project, teammate), "unsure")
    assert source_of(project, teammate, answer.pk) == "gold"


@pytest.mark.parametrize("taken_over", [False, True])
def test_a_label_from_a_managers_queue_never_passes_for_a_random_one(project, teammate, reviewer, taken_over):
    chosen = add_answers(project, 3)[2]
    add_label(chosen, "a1", "incorrect")
    change_project(project, labels_wanted=3)
    planning.create_targeted(project, "doubts", [chosen.pk], criteria=["grade"])
    assert take(project, teammate) == chosen.pk
    release_all(annotator_of(project, teammate))
    if taken_over:
        assert take(project, reviewer) == chosen.pk
    assert source_of(project, teammate, chosen.pk) == "queue"


def test_an_answer_that_someone_may_not_label_does_not_pin_their_bookmark(project, teammate):
    first, second, _ = add_answers(project, 3)
    change_project(project, labels_wanted=2)
    known(project, first, practice=True)
    assert work(project, teammate, 2) == ids([first, second])
    assert Cursor.objects.get().position == second.position


def test_a_repeated_skip_in_a_second_pass_is_no_refusal(project, teammate):
    add_answers(project, 1)
    work(project, teammate)
    save_criteria(project, [FLUENCY])
    planning.recount(project)
    answer_id = take(project, teammate)
    for _ in range(2):
        labelling.skip(annotator_of(project, teammate), answer_id, "unsure")
    assert Skip.objects.count() == 1


def test_retiring_a_criterion_loses_no_other_choice_on_an_open_screen(project, teammate):
    save_criteria(project, [FLUENCY])
    add_answers(project, 1)
    answer_id = take(project, teammate)
    project.criteria.filter(name="fluency").update(retired=True)
    labelling.submit(annotator_of(project, teammate), answer_id, [Choice("perfect", "grade"), Choice("4", "fluency")])
    assert list(Label.objects.values_list("value", flat=True)) == ["perfect"]
    assert Slot.objects.get().done


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL chooses by its statistics")
def test_finding_work_reads_labels_and_skips_by_their_answer_only(project, teammate, monkeypatch):
    """Without statistics, SQLite would as soon read all of a criterion's labels for each answer."""
    first, second, _ = add_answers(project, 3)
    known(project, first)
    for rater in ("a1", "a2"):
        add_label(second, rater, "perfect")
    monkeypatch.setattr("random.random", lambda: 0.0)
    with CaptureQueriesContext(connection) as queries:
        pick_agreed(find_criterion(project), 1)
        assert len(work(project, teammate)) == 3
    nested = [
        query["sql"] for query in queries if re.search(r'FROM (annotate_label l|"annotate_label" U0)', query["sql"])
    ]
    steps = [row[3] for sql in nested for row in direct.execute(f"EXPLAIN QUERY PLAN {sql}")]
    assert set(re.findall(r"annotate_(?:label|skip)_([a-z]+)_id", " ".join(steps))) == {"answer"}


@pytest.mark.parametrize("blind", [True, False])
def test_counts_locks_and_votes_agree_on_what_a_rating_is(project, teammate, blind):
    (answer,) = add_answers(project, 1)
    change_project(project, labels_wanted=50)
    for source in Label.Source.values:
        add_label(answer, source, "perfect", source=source, blind=blind)
    planning.recount(project)
    names = ["random", "queue", "gold", "manual", "import", "comparison", "tag"] if blind else []
    raters = set(project.raters.filter(name__in=names).values_list("pk", flat=True))
    queue, locked = project.queues.get(), lock_answer(annotator_of(project, teammate), answer.pk)
    assert queue.done == len(names)
    assert locked.finished_raters(queue) == raters
    assert gather(locked.labels)[answer.pk, find_criterion(project).pk, ""].ratings.keys() == raters
